-- One row per decision of each repository, with the same fields as in decision-graph.json.
SELECT repository, decision.* FROM lake.decisions
