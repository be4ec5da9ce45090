-- One row per issue or merge request, open or closed: what it needs, its priority, the reasons, and the next step.
WITH items AS (
    FROM lake.triage_items UNION ALL BY NAME (SELECT NULL AS upkeep, NULL AS upkeep_evidence LIMIT 0)
)
SELECT COLUMNS(lambda name: name NOT IN ('change', 'coded_reasons', 'upkeep', 'upkeep_evidence')),
    unnest(change), upkeep, upkeep_evidence
FROM items
