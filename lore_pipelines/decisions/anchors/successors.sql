-- The footprints, each gone one with the later decision that replaced at least half of its lines, if one did.
WITH changes AS (SELECT imprints.*, position FROM imprints JOIN commits ON sha = commit WHERE key NOT LIKE 'file:%'),
written AS (
    SELECT key, position, mark.digest, count(*) OVER (PARTITION BY key) AS total
    FROM (SELECT key, position, unnest(marks) AS mark FROM changes SEMI JOIN (FROM footprints WHERE is_gone) USING (key))
    WHERE mark.is_telling
),
replacements AS (
    SELECT written.key, later.key AS successor, count(*) AS overlap
    FROM written JOIN (SELECT key, position, unnest(replaced) AS digest FROM changes) AS later USING (digest)
    WHERE later.position > written.position
    GROUP BY written.key, later.key HAVING 2 * count(*) >= any_value(total)
),
chosen AS (
    SELECT own.key, arg_min(successor, (-overlap, later.position, successor)) AS successor
    FROM replacements JOIN changes AS own USING (key) JOIN changes AS later ON later.key = successor
    -- A large rewrite replaces many decisions' lines and keeps their behaviour, so it must name what it ends.
    WHERE len(later.replaced) <= 4 * overlap + 8 OR list_has_any(own.names, later.words)
    GROUP BY own.key
)
SELECT footprints.* REPLACE (chosen.successor AS successor) FROM footprints LEFT JOIN chosen USING (key) ORDER BY key
