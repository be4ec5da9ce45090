-- The strongest link from each item to each other item that it points to.
-- $main is the path that the payloads give the project that the user named $name.
WITH projects AS (
    SELECT lower(project) AS folded, max(project) AS project FROM items WHERE folded <> lower($main) GROUP BY 1
    UNION ALL SELECT lower($main), $name
), merged AS (
    SELECT sha, arg_max(id, (project, iid)) AS id
    FROM (
        SELECT id, project, iid, unnest([merge_commit] || [each.sha FOR each IN commits]) AS sha
        FROM items WHERE state = 'merged'
    )
    GROUP BY sha
), located AS (
    SELECT
        p.*, own.entity_type AS own_type, own.state AS own_state,
        if(p.project = '', own.project, known.project) AS known_project
    FROM pointers AS p
    JOIN items AS own ON own.id = p.item_id
    LEFT JOIN projects AS known ON known.folded = lower(p.project)
), resolved AS (
    -- In a known project, a number that no item has is a version or a colour.
    SELECT
        p.*,
        CASE
            WHEN p.sha IS NOT NULL THEN merged.id
            WHEN p.known_project IS NOT NULL THEN coalesce(issue.id, mr.id)
            WHEN p.basis <> 'jira_key' THEN p.project || if(p.entity_type = 'mr', '!', '#') || p.iid
        END AS other_id,
        -- Only a merge request closes an item, and "fixed by #7" counts once the item is closed and #7 merged.
        p.basis = 'record' OR p.relation <> 'closes' OR if(
            p.inward, p.own_state = 'closed' AND coalesce(issue.state, mr.state, '') = 'merged', p.own_type = 'mr'
        ) AS is_certain
    FROM located AS p
    LEFT JOIN merged USING (sha)
    LEFT JOIN items AS issue
        ON issue.id = if(p.shares_numbers OR p.entity_type = 'issue', p.known_project || '#' || p.iid, NULL)
    LEFT JOIN items AS mr
        ON mr.id = if(p.shares_numbers OR p.entity_type = 'mr', p.known_project || '!' || p.iid, NULL)
), directed AS (
    SELECT
        if(is_certain AND inward, other_id, item_id) AS item_id,
        if(is_certain, relation, 'mentions') AS relation,
        if(is_certain AND inward, item_id, other_id) AS target_id
    FROM resolved
    WHERE other_id <> resolved.item_id
)
SELECT item_id, arg_min(relation, list_position($strongest_first, relation)) AS relation, target_id
FROM directed
GROUP BY item_id, target_id
ORDER BY item_id, target_id
