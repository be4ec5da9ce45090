-- One row per Project.
-- code: The Project's code.
-- title: The Project's title, or its code if it has none.
-- responsibility: `owned`, `observed` or `delegated`.
-- delegated_from: The first day of a delegation. Null leaves it open.
-- delegated_until: The last day of a delegation. Null leaves it open.
-- company: The name of the Project's Company.
SELECT code, title, responsibility, delegated_from, delegated_until, company FROM ledger.projects
