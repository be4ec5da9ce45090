-- One row per place where an original was found. An unreadable original has no communication_id.
-- communication_id: The ID of the message that the original holds.
SELECT raw.communication_id, source, folder, location, seen.sha256
FROM ledger.mail_sightings AS seen
LEFT JOIN lake.file_references AS raw ON raw.sha256 = seen.sha256 AND raw.role = 'raw'
