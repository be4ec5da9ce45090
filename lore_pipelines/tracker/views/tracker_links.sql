-- One row per link: `item_id` closes, duplicates, blocks, relates to or mentions `target_id`.
FROM lake.tracker_links
