-- One row per analysed discussion that still exists.
-- stale: Whether the notes have changed since the analysis.
SELECT
    a.discussion_id, a.analysis_type, a.confidence, a.summary,
    list_filter(a.evidence_note_ids, lambda cited: cited IN [note.id FOR note IN d.notes]) AS evidence_note_ids,
    a.model_id, a.analyzed_at, a.notes_hash, a.notes_hash <> h.notes_hash AS stale, a.item_id, a.actor, a.noted_at, a.url
FROM lake.discussion_analysis AS a
JOIN lake.thread_hashes AS h USING (discussion_id)
JOIN lake.discussions AS d ON d.id = a.discussion_id
