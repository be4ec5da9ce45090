-- The footprints, each gone one with the later decision that replaced at least half of its lines, if one did.
WITH changes AS (SELECT imprints.*, position FROM imprints JOIN commits ON sha = commit WHERE key NOT LIKE 'file:%'),
written AS (
    SELECT key, position, mark.digest, count(*) OVER (PARTITION BY key) AS total
    FROM (SELECT key, position, unnest(marks) AS mark FROM changes SEMI JOIN (FROM footprints WHERE is_gone) USING (key))
    WHERE mark.is_telling
),
replacements AS (
    SELECT written.key, later.key AS successor, later.position, count(*) AS replaced
    FROM written JOIN (SELECT key, position, unnest(replaced) AS digest FROM changes) AS later USING (digest)
    WHERE later.position > written.position
    GROUP BY written.key, later.key, later.position HAVING 2 * count(*) >= any_value(total)
),
chosen AS (SELECT key, arg_min(successor, (-replaced, position, successor)) AS successor FROM replacements GROUP BY key)
SELECT footprints.* REPLACE (chosen.successor AS successor) FROM footprints LEFT JOIN chosen USING (key) ORDER BY key
