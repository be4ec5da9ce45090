-- One row per Proposed Change, in every set that was ever proposed.
-- review_item: The Review Item that the set belongs to, such as `R-12`.
-- change_set_id: The set. An item gets a new one whenever its mail changes what is proposed.
-- change_set_status: `pending`, `executed`, `rejected`, or `superseded` by a newer set.
-- matter_code: The Matter that the set changes; null if the set creates it.
-- number: The change's number in its set, from 1.
-- status: `pending`, `executed`, `rejected`, `blocked` by a rejected change, or `outrun` by a person's edit.
-- operation: What the change does, such as `create_project_matter` or `set_matter_deadline`.
-- arguments: The operation's arguments, as JSON.
-- depends_on: The numbers of the changes in its set without which it cannot be approved.
-- reason: Why it is proposed, in English.
-- evidence: The mail's words that support it, if any.
-- communication_id: The mail that it comes from.
SELECT
    'R-' || parent.review_item_id AS review_item, parent.id AS change_set_id,
    parent.status AS change_set_status, parent.matter_code,
    row_number() OVER (PARTITION BY parent.id ORDER BY position) AS number,
    operation, arguments::JSON AS arguments, depends_on::JSON::INTEGER[] AS depends_on,
    reason, evidence, communication_id, if(parent.id < decided_in, 'pending', change.status) AS status
FROM ledger.proposed_changes AS change
JOIN ledger.change_sets AS first_set ON first_set.id = change.change_set_id
JOIN ledger.change_sets AS parent
    ON parent.review_item_id = first_set.review_item_id AND parent.id BETWEEN first_set.id AND last_set_id
