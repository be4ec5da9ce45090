-- One row per Project Alias. Only a strong one can give a message its Project.
-- project_code: The Project's code.
-- alias: Another name for the Project.
-- is_strong: Whether a person trusts the name to identify the Project.
SELECT project_code, alias, is_strong FROM ledger.project_aliases
