-- One row per link: `item_id` closes, duplicates, supersedes, blocks, relates to or mentions `target_id`.
-- ended: Whether `item_id` is the merged request that did close `target_id`. `closes` alone is an intent.
SELECT links.*, merges.item_id IS NOT NULL AS ended
FROM lake.tracker_links AS links
LEFT JOIN lake.closing_merges AS merges ON merges.item_id = links.item_id AND merges.target_id = links.target_id
