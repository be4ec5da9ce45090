-- One row per file of a Document.
-- id: The Document's ID, which all its files share.
-- title: The Document's title.
-- filename: The file's name.
-- sha256: The hash that identifies the Stored File.
-- communication_id: The mail that the file came with, if any.
-- added_at: When the file was added to the Document.
SELECT id, title, filename, sha256, communication_id, added_at
FROM ledger.documents JOIN ledger.document_files ON document_id = id
