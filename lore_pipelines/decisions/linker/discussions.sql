-- One row per merged pull request and per item of the tracker, with all that its rows are made from.
WITH tracked AS (SELECT *, if(entity_type = 'mr', 'pr:', 'issue:') || iid AS ref FROM items),
named AS (
    SELECT source.ref, target.ref AS issue, relation = 'closes' AS closes, links.place
    FROM links JOIN tracked AS source ON item_id = source.id JOIN tracked AS target ON target_id = target.id
    WHERE target.entity_type = 'issue' AND source.ref IN (SELECT ref FROM pulls)
),
issues AS (
    SELECT ref, list_sort(list({'place': place, 'issue': issue, 'closes': closes})) AS links FROM named GROUP BY ref
),
closers AS (
    SELECT target.ref, max(pulls.place) AS closer
    FROM merges JOIN tracked AS source ON item_id = source.id JOIN tracked AS target ON target_id = target.id
    JOIN pulls ON pulls.ref = source.ref
    WHERE target.entity_type = 'issue' GROUP BY target.ref
),
-- An analysis of a thread that has changed since is left out.
settled AS (
    SELECT analyses.item_id AS id, list_sort(list({'analysis': analyses, 'kind': kind})) AS settled
    FROM analyses JOIN threads ON discussion_id = threads.id SEMI JOIN hashes USING (discussion_id, notes_hash)
    WHERE analysis_type IN ('decision', 'consensus')
    GROUP BY 1
),
spoken AS (
    SELECT item_id AS id, sum(speech_count)::BIGINT AS notes FROM threads JOIN hashes ON discussion_id = id GROUP BY 1
),
-- A request that another took over, or that was merged some other way, was not turned down.
replaced AS (
    SELECT target_id AS id FROM links WHERE relation = 'supersedes'
    UNION ALL SELECT target_id FROM merges JOIN items ON target_id = id WHERE entity_type = 'mr'
),
closed AS (SELECT item_id AS id, closings AS closing FROM closings),
cases AS (
    SELECT
        ref AS key,
        if(own.ref IS NOT NULL, own.pull, closer_pull.pull) AS merged,
        if(tracked.id IS NULL, NULL, struct_pack(
            id, project, entity_type, iid, title, state, author, url, created_at, body := ''
        )) AS item,
        [link.issue FOR link IN coalesce(links, []) IF link.closes] AS closes,
        [link.issue FOR link IN coalesce(links, []) IF NOT link.closes] AS mentions,
        coalesce(settled, []) AS settled,
        coalesce(notes, 0) AS notes,
        closing,
        coalesce(id IN (FROM replaced), false) AS is_replaced
    FROM pulls AS own FULL JOIN tracked USING (ref)
    LEFT JOIN issues USING (ref) LEFT JOIN closers USING (ref) LEFT JOIN settled USING (id)
    LEFT JOIN spoken USING (id) LEFT JOIN closed USING (id)
    LEFT JOIN (SELECT place AS closer, pull FROM pulls) AS closer_pull USING (closer)
)
SELECT *, hash(merged, item, closes, mentions, settled, notes, closing, is_replaced) AS digest FROM cases
