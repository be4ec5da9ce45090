-- One row per Task. A Task that belongs to a Project alone has no Matter.
SELECT * FROM ledger.tasks
