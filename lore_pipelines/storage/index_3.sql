-- Format 3 of the index: what `lore ask` and `lore read` need besides.

ALTER TABLE entries ADD COLUMN story TEXT;
ALTER TABLE entries ADD COLUMN standing TEXT;
ALTER TABLE entries ADD COLUMN replaced_by TEXT;

-- The number of characters at the start that the chunk before has too. Null where a text or a post begins.
ALTER TABLE chunk_texts ADD COLUMN overlap INTEGER;

-- Each chunk of a thread's note has a row here.
CREATE TABLE chunk_posts (
    chunk INTEGER PRIMARY KEY REFERENCES chunks ON DELETE CASCADE,
    author TEXT,
    date TEXT,
    url TEXT,
    place TEXT,
    settles INTEGER NOT NULL
);

-- Passage vectors are stored under the entry's month and a hash of the chunk, as its number may change.
CREATE TABLE chunk_digests (
    chunk INTEGER PRIMARY KEY REFERENCES chunks ON DELETE CASCADE,
    month TEXT NOT NULL,
    digest INTEGER NOT NULL
);
CREATE INDEX chunk_digests_by_month ON chunk_digests (month, digest);

-- The checksum changes with any of the month's chunks.
CREATE TABLE months (month TEXT PRIMARY KEY, chunks INTEGER NOT NULL, checksum INTEGER NOT NULL) WITHOUT ROWID;
CREATE TRIGGER digest_deleted AFTER DELETE ON chunk_digests BEGIN
    UPDATE months SET chunks = chunks - 1, checksum = checksum - (old.digest >> 28) WHERE month = old.month;
END;

-- The words that are a number behind a few letters, such as PO4500123456. FTS5 finds only a word's start.
CREATE TABLE prefixed_numbers (
    chunk INTEGER NOT NULL REFERENCES chunks ON DELETE CASCADE,
    digits TEXT NOT NULL,
    prefix TEXT NOT NULL,
    PRIMARY KEY (chunk, digits, prefix)
) WITHOUT ROWID;
CREATE INDEX prefixed_numbers_by_digits ON prefixed_numbers (digits, prefix);

-- The traditional Chinese characters that have been indexed, by which a question finds both spellings.
CREATE TABLE traditional_characters (
    simplified TEXT NOT NULL,
    traditional TEXT NOT NULL,
    PRIMARY KEY (simplified, traditional)
) WITHOUT ROWID;

-- The entries of an older format can be searched until the next sync writes them again.
UPDATE slices SET fingerprint = '';
DELETE FROM slice_keys;
