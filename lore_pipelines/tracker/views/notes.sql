-- One row per note. An item's own post is the first note of its conversation.
-- id: The source's ID for the note, or else a hash of the item, the author and the time.
-- discussion_id: The ID of the note's discussion.
-- position: The note's place in its discussion, from 0.
SELECT
    note.id AS id, discussion_id, project, entity_type, iid, position, note.author AS author,
    note.author_association AS author_association, note.created_at AS created_at, note.body AS body,
    note.system AS system, note.by_bot AS by_bot, note.verdict AS verdict, note.url AS url
FROM (
    SELECT id AS discussion_id, project, entity_type, iid, unnest(notes) AS note, unnest(range(len(notes))) AS position
    FROM lake.discussions
)
