-- One row per Project Identifier Variant.
-- project_code: The Project's code.
-- variant: Another written form of the code.
SELECT project_code, variant FROM ledger.project_variants
