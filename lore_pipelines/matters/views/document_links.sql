-- One row per Company, Project or Matter that a Document is filed under.
-- document_id: The Document.
-- company: The Company that it is filed under; null in a row for a Project or a Matter.
-- project_code: The Project that it is filed under; null in a row for a Company or a Matter.
-- matter_code: The Matter that it is filed under; null in a row for a Company or a Project.
SELECT * EXCLUDE (id) FROM ledger.document_links
