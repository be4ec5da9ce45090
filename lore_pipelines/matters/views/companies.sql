-- One row per Company.
-- name: The Company's name, which identifies it.
-- notes: A person's notes on the Company.
SELECT * FROM ledger.companies
