-- One row per message with any sign of a Project.
SELECT communication_id, project_code, signal, evidence, ambiguous_codes, candidates, unknown_codes, drift
FROM lake.project_hints
