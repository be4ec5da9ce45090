-- One row per message, however many copies of it were found.
-- to_addresses: The addresses in the To header.
-- cc_addresses: The addresses in the Cc header.
SELECT
    id, message_id, mail.sent_at, sender, sender_name, subject, text, new_text,
    list_transform("to", lambda recipient: recipient.address) AS to_addresses,
    list_transform(cc, lambda recipient: recipient.address) AS cc_addresses,
    automated, member.thread_id, hint.project_code
FROM lake.communications AS mail
LEFT JOIN lake.thread_members AS member ON member.communication_id = id
LEFT JOIN lake.project_hints AS hint ON hint.communication_id = id
