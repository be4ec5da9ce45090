-- One row per entry on a Matter's Timeline.
-- id: The entry's ID, which grows with time.
-- matter_code: The Matter.
-- occurred_at: When it happened.
-- kind: What happened, such as `matter_created`, `mail_linked` or `deadline_changed`.
-- description: What happened, in English.
-- coded_description: The description's code and parameters as JSON, from which it is translated.
SELECT * FROM ledger.matter_events
