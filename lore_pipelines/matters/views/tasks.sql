-- One row per Task. A Task that belongs to a Project alone has no Matter.
-- id: The Task's ID.
-- project_code: The Project that it belongs to.
-- matter_code: The Matter that it belongs to, if any.
-- title: What has to be done.
-- status: `open`, `done` or `cancelled`.
-- due: The day on which it is due, if any.
-- created_at: When it was created.
SELECT * FROM ledger.tasks
