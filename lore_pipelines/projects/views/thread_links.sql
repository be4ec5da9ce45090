-- One row per message that is linked to an earlier one of its thread. No Project is inherited over a weak link.
-- communication_id: The later of the two messages.
-- strength: `strong` or `weak`.
-- drift: Why the link is weak: `new_project_code`, `long_gap` or `split`.
SELECT
    communication_id, parent_id, thread_id, method,
    CASE WHEN hint.drift IS NULL THEN strength ELSE 'weak' END AS strength,
    coalesce(member.drift, hint.drift) AS drift
FROM lake.thread_members AS member
LEFT JOIN lake.project_hints AS hint USING (communication_id)
WHERE parent_id IS NOT NULL
