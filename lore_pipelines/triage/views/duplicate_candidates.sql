-- One row per issue and each of its ten nearest issues. `is_duplicate` is true if both have the same canonical issue.
-- is_duplicate: Whether both issues have the same canonical issue.
SELECT
    c.project, c.iid, c.other_iid, c.score, c.rank, c.similarity, c.signature,
    coalesce(coalesce(one.duplicate_of, one.id) = coalesce(other.duplicate_of, other.id), c.is_alike) AS is_duplicate
FROM lake.duplicate_candidates AS c
LEFT JOIN lake.triage_items AS one ON (one.project, one.entity_type, one.iid) = (c.project, c.entity_type, c.iid)
LEFT JOIN lake.triage_items AS other
    ON (other.project, other.entity_type, other.iid) = (c.project, c.entity_type, c.other_iid)
WHERE c.entity_type = 'issue'
