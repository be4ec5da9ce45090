-- One row per change to a Project, a Matter or anything else that people decide.
-- id: The event's number. A later event has a higher one.
-- occurred_at: When the change was made.
-- actor: Who made the change.
-- action: What was done, such as `project_created` or `project_merged`.
-- entity_type: The kind of thing that changed, such as `project` or `matter`.
-- entity_id: The code or ID of the thing that changed.
-- details: JSON: the values that the change concerned.
SELECT id, occurred_at, actor, action, entity_type, entity_id, details FROM ledger.events
