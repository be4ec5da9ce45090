-- One row per Milestone of a Matter.
-- id: The Milestone's ID.
-- matter_code: The Matter.
-- title: The event.
-- due: The day of the event.
-- is_reached: Whether a person has marked it as reached.
SELECT * FROM ledger.matter_milestones
