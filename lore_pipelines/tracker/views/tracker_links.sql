-- One row per link: `item_id` closes, duplicates, supersedes, blocks, relates to or mentions `target_id`.
FROM lake.tracker_links
