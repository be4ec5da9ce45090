-- One row per mail address.
-- address: The mail address, in lower case.
-- name: The person's name.
-- company: The Company that the person belongs to, if known.
-- is_placeholder: True if the address was only seen in mail, and nobody has edited the Contact.
SELECT * FROM ledger.contacts
