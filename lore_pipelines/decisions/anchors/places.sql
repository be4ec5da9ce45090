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
touched AS (
    SELECT change.path, max(position) AS position
    FROM (SELECT position, unnest(changes) AS change FROM commits) GROUP BY change.path
),
rare AS (
    SELECT digest, path, rank FROM (SELECT path, rank, unnest(digests) AS digest FROM lines)
    WHERE digest IN (SELECT digest FROM marks) QUALIFY count(*) OVER (PARTITION BY digest) <= 2
),
others AS (
    SELECT key, NULL AS former, rare.path
    FROM marks JOIN rare USING (digest) JOIN touched ON touched.path = rare.path
    -- Lines move in a later commit, or in the one that deletes their file. A copy in a test is no move.
    WHERE is_telling AND touched.position >= marks.position + (key NOT LIKE 'file:%')::INTEGER AND rare.rank <= marks.rank
    GROUP BY key, rare.path QUALIFY row_number() OVER (PARTITION BY key ORDER BY count(*) DESC, rare.path) <= 12
),
found AS (
    SELECT key, list_sort(list({'path': path, 'former': former, 'blob': blob})) AS places
    FROM (FROM homes UNION ALL FROM others) JOIN lines USING (path) GROUP BY key
)
SELECT key, coalesce(places, []) AS places, md5(basis || coalesce(places::TEXT, '')) AS basis
FROM imprints LEFT JOIN found USING (key) WHERE len(marks) + len(deletions) > 0
-- Neighbours in this order read the same files.
ORDER BY places
