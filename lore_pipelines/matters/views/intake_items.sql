-- One row per Intake Item, open or closed.
-- id: The Intake Item's ID, such as `I-3`.
-- status: `needs_project`, `needs_responsibility`, `needs_matter`, `deferred`, `archived` or `resolved`.
-- title: The sender and subject of its first mail.
-- reason: Why the mail could not be placed, in English.
-- project_code: The mail's Project, if that is known.
-- last_mail_at: When its latest mail was sent.
-- created_at: When routing made the item.
-- closed_at: When it was archived or resolved; null while it is open.
-- communication_ids: The mail that waits in it.
SELECT
    'I-' || id AS id,
    if(closed_at IS NULL AND deferred_until > current_date, 'deferred', status) AS status,
    title, reason, project_code, deferred_until, last_mail_at, created_at, closed_at,
    (SELECT list(communication_id ORDER BY communication_id) FROM ledger.intake_mail WHERE intake_item_id = item.id)
        AS communication_ids
FROM ledger.intake_items AS item
