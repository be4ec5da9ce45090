-- One row per relation between two decisions. It points from the later one to the earlier.
-- from_id: The ID of the later decision.
-- to_id: The ID of the earlier decision.
SELECT repository, edge.from_ AS from_id, edge.to AS to_id, edge.relation, edge.partial, edge.evidence
FROM lake.decision_edges
