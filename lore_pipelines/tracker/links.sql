-- The strongest link from each item to each other item that it points to, and the merge that ended each item.
-- $main is the path that the payloads give the project that the user named $name.
WITH projects AS (
    SELECT lower(project) AS folded, max(project) AS project FROM items WHERE folded <> lower($main) GROUP BY 1
    UNION ALL SELECT lower($main), $name
), merged AS (
    -- A comment may abbreviate a hash.
    SELECT sha[:7] AS short_sha, sha AS full_sha, arg_max(id, (project, iid)) AS id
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
        CASE
            WHEN p.basis = 'record' OR p.sha IS NOT NULL THEN true
            WHEN p.relation = 'closes' THEN if(
                p.inward, p.own_state = 'closed' AND coalesce(issue.state, mr.state, '') = 'merged', p.own_type = 'mr'
            )
            WHEN p.relation = 'supersedes' THEN p.inward OR coalesce(issue.state, mr.state, '') = 'closed'
            ELSE true
        END AS is_certain
    FROM located AS p
    LEFT JOIN merged ON short_sha = p.sha[:7] AND starts_with(full_sha, p.sha)
    LEFT JOIN items AS issue
        ON issue.id = if(p.shares_numbers OR p.entity_type = 'issue', p.known_project || '#' || p.iid, NULL)
    LEFT JOIN items AS mr
        ON mr.id = if(p.shares_numbers OR p.entity_type = 'mr', p.known_project || '!' || p.iid, NULL)
), directed AS (
    SELECT
        if(is_certain AND inward, other_id, item_id) AS item_id,
        if(is_certain, relation, 'mentions') AS relation,
        if(is_certain AND inward, item_id, other_id) AS target_id,
        if(in_closing_note, resolved.item_id, NULL) AS cited_by,
        sha
    FROM resolved
    WHERE other_id <> resolved.item_id
), requests AS (
    SELECT id AS request, project, iid, closed_at AS merged_at FROM items WHERE state = 'merged'
), clues AS (
    -- Each sign that a request may have closed an item. A link counts in either direction.
    SELECT target_id AS id, item_id AS request, relation = 'closes' AS claims, true AS linked, cited_by, sha FROM directed
    UNION ALL SELECT item_id, target_id, false, true, cited_by, NULL FROM directed
    -- Many exports leave out a request's commits, and so the "Fixes #7" in them. Its time gives it away.
    UNION ALL SELECT id, request, false, false, NULL, NULL
    FROM (
        SELECT id, project, epoch(closings.closed_at)::BIGINT - unnest([0, 1, 2, 3]) AS second
        FROM closings JOIN items ON id = item_id WHERE entity_type = 'issue'
    ) AS issues
    JOIN requests ON requests.project = issues.project AND epoch(merged_at)::BIGINT = second
), candidates AS (
    SELECT
        id, request, any_value(iid) AS iid, any_value(is_declined) AS is_declined,
        any_value(has_own_reason) AS has_own_reason,
        any_value(epoch(closed_at) - epoch(merged_at)) AS lag,
        bool_or(sha = commit) AS has_commit, bool_or(claims) AS claims, bool_or(linked) AS linked,
        bool_or(cited_by = id) AS cited, bool_or(claims AND cited_by = id) AS named,
        any_value(is_at_close) AS has_comment, any_value(merged_at < reopened_at) AS was_undone,
        any_value(commit IS NOT NULL) AS by_commit
    FROM clues JOIN requests USING (request)
    JOIN closings ON closings.item_id = id
    GROUP BY id, request
), ranked AS (
    -- `lag` is the seconds from the merge to the close. The weaker the sign, the shorter it has to be.
    SELECT id, request, iid, lag, CASE
        WHEN has_commit THEN 1
        WHEN claims AND lag BETWEEN -60 AND 60 THEN 2
        WHEN entity_type = 'mr' AND NOT claims THEN NULL
        WHEN linked AND lag BETWEEN -5 AND 5 THEN 3
        WHEN is_declined OR was_undone THEN NULL
        -- Someone who closes an item with "Fixed by #7" may be catching up after years.
        WHEN named AND lag >= -3600 AND (has_comment OR lag <= 90 * 86400) THEN 4
        WHEN NOT linked AND NOT has_comment THEN 5
        WHEN linked AND lag BETWEEN -300 AND 600 THEN 6
        WHEN by_commit THEN NULL
        WHEN claims AND (lag IS NULL OR lag BETWEEN 0 AND 30 * 86400) THEN 7
        WHEN cited AND lag BETWEEN 0 AND 30 * 86400 THEN 8
        WHEN linked AND lag BETWEEN 0 AND 86400 AND NOT has_own_reason THEN 9
    END AS rank
    FROM candidates JOIN (SELECT id, entity_type FROM items) USING (id)
), endings AS (
    SELECT arg_min(request, (rank, coalesce(abs(lag), 0), -iid)) AS item_id, id AS target_id
    FROM ranked WHERE rank IS NOT NULL GROUP BY id
)
SELECT item_id, arg_min(relation, list_position($strongest_first, relation)) AS relation, target_id, bool_or(ended) AS ended
FROM (
    SELECT item_id, relation, target_id, false AS ended FROM directed
    UNION ALL SELECT item_id, 'closes', target_id, true FROM endings
)
GROUP BY item_id, target_id
ORDER BY item_id, target_id
