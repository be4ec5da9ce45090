-- One row per finding: a digest of all that linking reads of it, and the earlier rows that it may be tied to.
-- `findings` ends with one row for people's corrections. The names cover every way in which merge.py,
-- relations.py and successions.py can tie two findings. A name too many only makes a cluster larger.
WITH names AS (
    SELECT place, true AS is_own, unnest(
        [key] || names || ['commit:' || sha FOR sha IN commits]
        || ['DEC-' || left(sha256(name), 10) FOR name IN [key] || names IF name = key OR name LIKE 'doc:%']
        || if(regexp_matches(source, '^(commit|pr|discussion):'), [title], []) || if(subject IS NULL, [], [subject])
    ) AS name
    FROM findings
    UNION ALL
    SELECT place, false, unnest(flatten([[claim.later, claim.earlier] FOR claim IN claims])) FROM findings
    UNION ALL
    SELECT place, false, successor FROM bearings WHERE successor IS NOT NULL
),
shared AS (
    SELECT place, min(place) OVER (PARTITION BY name) AS first
    FROM names QUALIFY bool_or(is_own) OVER (PARTITION BY name)
),
ties AS (SELECT place, list(DISTINCT first) AS ties FROM shared WHERE first < place GROUP BY place),
positions AS (
    SELECT place, sum(hash(sha, position)) AS positions
    FROM (SELECT place, unnest(commits) AS sha FROM findings) JOIN commits USING (sha) GROUP BY place
),
moves AS (
    SELECT place, sum(hash(path, current)) AS moves
    FROM (SELECT place, unnest(files) AS path FROM findings) JOIN paths USING (path) GROUP BY place
)
SELECT key, hash(*COLUMNS(* EXCLUDE (place, ties))) AS digest, coalesce(ties, []) AS ties
FROM findings LEFT JOIN ties USING (place) LEFT JOIN positions USING (place) LEFT JOIN moves USING (place)
LEFT JOIN bearings USING (place)
ORDER BY place
