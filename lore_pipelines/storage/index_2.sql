-- Format 2 of the index: what is added to index.sql, in a new file and in one of format 1 alike.

-- For a section that is updated by key: its version, and its keys and digests as an Arrow stream.
CREATE TABLE slice_keys (
    slice INTEGER PRIMARY KEY REFERENCES slices ON DELETE CASCADE,
    version INTEGER NOT NULL,
    listing BLOB NOT NULL
);

ALTER TABLE cards ADD COLUMN key TEXT NOT NULL DEFAULT '';
DROP INDEX cards_by_slice;
CREATE INDEX cards_by_slice ON cards (slice, key);

ALTER TABLE entries ADD COLUMN key TEXT NOT NULL DEFAULT '';
DROP INDEX entries_by_slice;
CREATE INDEX entries_by_slice ON entries (slice, key);
CREATE INDEX entries_by_kind ON entries (kind);
CREATE INDEX entries_by_project ON entries (project) WHERE project IS NOT NULL;

-- A label comes from another section than its entry. It is copied to the entry, where a search reads it.
CREATE TABLE labels (
    slice INTEGER NOT NULL REFERENCES slices ON DELETE CASCADE,
    key TEXT NOT NULL,
    id TEXT NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (slice, key, id)
) WITHOUT ROWID;
CREATE INDEX labels_by_id ON labels (id);
ALTER TABLE entries ADD COLUMN label TEXT;
CREATE INDEX entries_by_label ON entries (label) WHERE label IS NOT NULL;
CREATE TRIGGER label_added AFTER INSERT ON labels BEGIN
    UPDATE entries SET label = new.name WHERE id = new.id;
END;
CREATE TRIGGER label_deleted AFTER DELETE ON labels BEGIN
    UPDATE entries SET label = (SELECT name FROM labels WHERE id = old.id) WHERE id = old.id;
END;
-- Format 1 lists a Project's mail on the Project's card.
INSERT INTO labels SELECT slice, '', value, cards.id FROM cards, json_each(body, '$.communication_ids')
WHERE kind = 'project';

-- The number of entries of each kind.
CREATE TABLE totals (kind TEXT PRIMARY KEY, total INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO totals SELECT kind, count(*) FROM entries GROUP BY kind;

-- Each shard has a table like `terms`, named `terms_` and its first chunk. See search/shards.py.
CREATE TABLE shards (first_chunk INTEGER PRIMARY KEY);
INSERT INTO shards VALUES (1);
ALTER TABLE terms RENAME TO terms_1;
