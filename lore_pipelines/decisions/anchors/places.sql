-- One row per imprint that has lines, with the files to look for them in: those that it wrote to, under
-- today's names, and those that have changed since and have one of its lines that few other files have.
WITH marks AS (
    SELECT key, rank, position, mark.path, mark.digest, mark.is_telling AND is_written AS is_telling
    FROM (
        SELECT key, rank, commit AS sha, unnest(marks) AS mark, true AS is_written FROM imprints
        UNION ALL SELECT key, rank, commit, unnest(deletions), false FROM imprints
    ) JOIN commits USING (sha)
),
names AS (
    SELECT former, arg_max(path, (former = path, path)) AS path
    FROM (SELECT path, unnest(former_paths || [path]) AS former FROM paths) GROUP BY former
),
homes AS (SELECT DISTINCT key, former, names.path FROM marks JOIN names ON marks.path = former),
edits AS (
    SELECT position, coalesce(names.path, change.path) AS path
    FROM (SELECT position, unnest(changes) AS change FROM commits) LEFT JOIN names ON former = change.path
),
touched AS (SELECT path, max(position) AS position FROM edits GROUP BY path),
rare AS (
    SELECT digest, path, rank FROM (SELECT path, rank, unnest(digests) AS digest FROM lines)
    WHERE digest IN (SELECT digest FROM marks) QUALIFY count(*) OVER (PARTITION BY digest) <= 2
),
copies AS (
    SELECT key, coalesce(names.path, marks.path) AS home, rare.path, any_value(since) AS since, count(*) AS shared
    -- Lines move in a later commit, or in the one that deletes their file. A copy in a test is no move.
    FROM (SELECT *, position + (key NOT LIKE 'file:%')::INTEGER AS since FROM marks WHERE is_telling) AS marks
    JOIN rare USING (digest) JOIN touched ON touched.path = rare.path LEFT JOIN names ON former = marks.path
    WHERE touched.position >= since AND rare.rank <= marks.rank AND rare.path != home
    GROUP BY key, home, rare.path
),
-- A line or two may be there by chance, unless some commit changed both files.
joint AS (
    SELECT home, pairs.path, max(here.position) AS position
    FROM (SELECT DISTINCT home, path FROM copies WHERE shared < 3) AS pairs
    JOIN edits AS here ON here.path = home
    JOIN edits AS there ON there.path = pairs.path AND there.position = here.position
    GROUP BY home, pairs.path
),
others AS (
    SELECT key, NULL AS former, path FROM copies LEFT JOIN joint USING (home, path)
    WHERE shared >= 3 OR joint.position >= since
    GROUP BY key, path QUALIFY row_number() OVER (PARTITION BY key ORDER BY sum(shared) DESC, path) <= 12
),
found AS (
    SELECT key, list_sort(list({'path': path, 'former': former, 'blob': blob})) AS places
    FROM (FROM homes UNION ALL FROM others) JOIN lines USING (path) GROUP BY key
)
SELECT key, coalesce(places, []) AS places, md5(basis || coalesce(places::TEXT, '')) AS basis
FROM imprints LEFT JOIN found USING (key) WHERE len(marks) + len(deletions) > 0 OR is_unread
-- Neighbours in this order read the same files.
ORDER BY places
