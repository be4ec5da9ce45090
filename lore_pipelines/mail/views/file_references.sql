-- One row per Stored File of a Communication: raw copies, HTML, parts, and text derived from them.
-- original: Whether the file is from the message itself, and not derived from one that is.
SELECT communication_id, role, derived_from IS NULL AS original, derived_from, filename, content_type, size, sha256
FROM lake.file_references
