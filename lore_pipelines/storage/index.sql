-- Format 1 of the index. index_2.sql adds to it.

-- A slice is one partition of one section.
CREATE TABLE slices (
    number INTEGER PRIMARY KEY,
    section TEXT NOT NULL,
    partition TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    UNIQUE (section, partition)
);

CREATE TABLE cards (
    number INTEGER PRIMARY KEY,
    slice INTEGER NOT NULL REFERENCES slices ON DELETE CASCADE,
    kind TEXT NOT NULL,
    id TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX cards_by_slice ON cards (slice);
CREATE INDEX cards_by_id ON cards (kind, id);

CREATE TABLE card_keys (
    key TEXT NOT NULL,
    card INTEGER NOT NULL REFERENCES cards ON DELETE CASCADE,
    PRIMARY KEY (key, card)
) WITHOUT ROWID;
CREATE INDEX card_keys_by_card ON card_keys (card);

CREATE TABLE entries (
    number INTEGER PRIMARY KEY,
    slice INTEGER NOT NULL REFERENCES slices ON DELETE CASCADE,
    kind TEXT NOT NULL,
    id TEXT NOT NULL,
    title TEXT NOT NULL,
    author TEXT,
    date TEXT,
    project TEXT,
    url TEXT,
    digest TEXT NOT NULL
);
CREATE INDEX entries_by_slice ON entries (slice);
CREATE INDEX entries_by_id ON entries (id);

-- Ranking reads a row here for every hit, so the text is in a table of its own.
CREATE TABLE chunks (
    number INTEGER PRIMARY KEY,
    entry INTEGER NOT NULL REFERENCES entries ON DELETE CASCADE,
    role INTEGER NOT NULL
);
CREATE INDEX chunks_by_entry ON chunks (entry);

CREATE TABLE chunk_texts (
    chunk INTEGER PRIMARY KEY REFERENCES chunks ON DELETE CASCADE,
    heading TEXT NOT NULL,
    text TEXT NOT NULL
);

-- This table holds only search terms, not the text. Its rowid is the chunk's number.
CREATE VIRTUAL TABLE terms USING fts5 (
    heading, text, content = '', tokenize = 'porter unicode61 remove_diacritics 2'
);
