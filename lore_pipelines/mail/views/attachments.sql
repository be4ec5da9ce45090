-- One row per attachment, inline image or nested message of a Communication.
-- inline: Whether the part is shown inside the message, as a picture in a signature is.
SELECT communication_id, position, filename, content_type, size, sha256, role = 'inline' AS inline, content_id
FROM lake.file_references
WHERE role IN ('attachment', 'inline')
