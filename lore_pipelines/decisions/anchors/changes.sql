-- One row per change to take an imprint of: that of each mined finding, and the deletion of each file that a
-- finding names. `base` is the commit before the change, and `tip` its last commit.
WITH mined AS (
    SELECT source AS key, min(title) AS title, max(commits) AS shas FROM findings
    WHERE regexp_matches(source, '^(commit|pr|discussion):') AND len(commits) > 0
    GROUP BY source
),
kept AS (
    SELECT source AS key, list(sha ORDER BY position) AS keepers
    FROM (SELECT DISTINCT source, sha, position FROM findings JOIN keepers ON id = 'DEC-' || left(sha256(key), 10))
    GROUP BY source
),
ranges AS (
    -- A merge, compared with its first parent, gives all that its pull request did.
    SELECT key, title, tip.sha AS tip, CASE
        WHEN len(tip.parents) = 1 AND tip.position - first.position < len(shas) THEN first.parents[1]
        ELSE tip.parents[1]
    END AS base
    FROM mined JOIN commits AS tip ON tip.sha = shas[-1] JOIN commits AS first ON first.sha = shas[1]
),
deletions AS (
    SELECT 'file:' || change.path AS key, '' AS title, arg_max(sha, position) AS tip, arg_max(parents[1], position) AS base
    FROM (SELECT sha, parents, position, unnest(changes) AS change FROM commits)
    WHERE change.status = 'D'
        AND change.path IN (SELECT unnest(files) FROM findings)
        AND change.path NOT IN (SELECT path FROM paths)
    GROUP BY change.path
)
SELECT key, title, base, tip, coalesce(keepers, []) AS keepers, md5(concat_ws(' ', key, base, tip, title, keepers)) AS basis
FROM (FROM ranges UNION ALL BY NAME FROM deletions) LEFT JOIN kept USING (key)
-- The first commit of a shallow clone seems to write every file.
WHERE base IS NOT NULL OR NOT $is_shallow
ORDER BY key
