-- One row per issue or merge request, open or closed: what it needs, its priority, the reasons, and the next step.
SELECT COLUMNS(lambda name: name NOT IN ('change', 'coded_reasons')), unnest(change) FROM lake.triage_items
