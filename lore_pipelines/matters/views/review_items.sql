-- One row per Review Item, open or closed.
-- id: The Review Item's ID, such as `R-12`.
-- type: `proposed_change_set`, or a question: `visual_review`, `ambiguous_project` or `needs_matter`.
-- priority: `high`, `normal` or `low`.
-- status: `pending`, `deferred`, `approved`, `rejected`, `resolved`, or `withdrawn` by routing.
-- title: The Matter's title, or the sender and subject of a question's first mail.
-- project_code: The Project, if that is known.
-- matter_code: The Matter that it changes, or that its approval created.
-- matter_type: The type of its Matter, or of a question's mail.
-- deadline: The deadline that the Matter would have, or the earliest that is owed in a question's mail.
-- intake_item: The Intake Item that a question is about, such as `I-3`.
-- last_mail_at: When its latest mail was sent.
-- created_at: When it was first proposed.
-- closed_at: When it was decided or withdrawn; null while it is open.
-- communication_ids: The mail that it holds; null for an agent's item.
SELECT
    'R-' || id AS id, type, priority,
    if(closed_at IS NULL AND deferred_until > current_date, 'deferred', status) AS status,
    title, project_code, matter_code, matter_type, deadline, 'I-' || intake_item_id AS intake_item,
    deferred_until, proposed_by, last_mail_at, created_at, closed_at,
    (SELECT list(communication_id ORDER BY communication_id) FROM ledger.review_mail WHERE review_item_id = item.id)
        AS communication_ids
FROM ledger.review_items AS item
