-- One row per member of a thread, with digests of all that routing reads of it in the lake.
WITH first_seen AS (
    SELECT image, min((coalesce(sent_at, $undated), communication_id)) AS mail
    FROM (SELECT unnest(images) AS image, communication_id FROM readings) JOIN members USING (communication_id)
    GROUP BY image
),
-- A picture that earlier mail had is a signature or a quotation.
pictured AS (
    SELECT DISTINCT communication_id
    FROM (SELECT unnest(pictures) AS image, communication_id FROM readings) JOIN first_seen USING (image)
    WHERE mail[2] = communication_id
)
SELECT
    communication_id, thread_id, month, reading_digest, has_topics, images, pictures,
    pictured.communication_id IS NOT NULL AS has_new_picture,
    (hash(parent_id, strength, drift, hint_digest) >> 1)::BIGINT AS thread_digest
FROM members
FULL JOIN readings USING (communication_id)
LEFT JOIN (SELECT communication_id, hash(hints) AS hint_digest FROM hints) USING (communication_id)
LEFT JOIN pictured USING (communication_id)
ORDER BY communication_id
