-- One row per thread: an item's own conversation, an inline review thread, a GitLab thread or a chat thread.
-- note_count: The number of notes, with those of bots and of the tracker itself.
-- first_note_at: When the first note was written.
-- last_note_at: When the last note was written.
-- url: The address of the first note.
SELECT
    d.id, d.project, d.entity_type, d.iid, d.kind, d.root_note_id, h.notes_hash,
    d.item_id, d.title, d.path, d.resolved, len(d.notes) AS note_count, h.speech_count,
    d.notes[1].created_at AS first_note_at, d.notes[-1].created_at AS last_note_at, d.notes[1].url AS url
FROM lake.discussions AS d
LEFT JOIN lake.thread_hashes AS h ON h.discussion_id = d.id
