"""Writes the entries, cards and labels of one update to the index."""

import json
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import UTC, datetime

from lore_pipelines.hashes import hash_bytes
from lore_pipelines.months import to_month
from lore_pipelines.search.chunks import Chunk, cut_chunks, find_prefixed_numbers
from lore_pipelines.search.section import Card, Content, Entry, Label
from lore_pipelines.search.shards import add_terms, delete_terms, find_next_chunk
from lore_pipelines.search.terms import to_terms
from lore_pipelines.serialization import to_json
from lore_pipelines.text.chinese import to_simplified

_AMONG = "IN (SELECT value FROM json_each(?))"


class Writer:
    """Works inside the caller's transaction, which must end with a call of `finish`."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        connection.create_function("to_terms", 1, to_terms, deterministic=True)
        self.connection = connection
        self._first_chunk = self._next_chunk = find_next_chunk(connection)
        self._added: Counter[str] = Counter()
        self._chunks: Counter[str] = Counter()
        self._checksums: Counter[str] = Counter()
        self._characters: set[str] = set()

    def replace(self, slice: int, keys: list[str] | None, contents: Iterable[tuple[str, Content]]) -> None:
        """Replaces all that these keys own in a slice, or with None the whole slice. Equal entries stay."""
        owned = "slice = ?" if keys is None else f"slice = ? AND key {_AMONG}"
        values = (slice,) if keys is None else (slice, json.dumps(keys))
        self.connection.execute(f"DELETE FROM cards WHERE {owned}", values)
        self.connection.execute(f"DELETE FROM labels WHERE {owned}", values)
        outdated = dict(self.connection.execute(f"SELECT number, digest FROM entries WHERE {owned}", values))
        by_digest = {digest: number for number, digest in outdated.items()}
        for key, content in contents:
            if isinstance(content, Card):
                self._insert_card(slice, key, content)
            elif isinstance(content, Label):
                row = (slice, key, content.id, content.name)
                self.connection.execute("INSERT INTO labels VALUES (?, ?, ?, ?)", row)
            elif number := by_digest.pop(digest := _digest(content), None):
                del outdated[number]
                moved = "UPDATE entries SET key = ? WHERE number = ? AND key != ?"
                self.connection.execute(moved, (key, number, key))
            else:
                self._insert_entry(slice, key, content, digest)
        if outdated:
            self._delete_entries(outdated)

    def finish(self) -> None:
        # The terms come last and together, as FTS5 flushes its buffer whenever another table is written.
        if self._next_chunk > self._first_chunk:
            add_terms(self.connection, self._first_chunk, self._next_chunk - 1)
        self.connection.executemany(
            "INSERT INTO totals VALUES (?, ?) ON CONFLICT DO UPDATE SET total = total + excluded.total",
            self._added.items(),
        )
        self.connection.executemany(
            "INSERT OR IGNORE INTO traditional_characters VALUES (?, ?)",
            ((simplified, each) for each in self._characters if (simplified := to_simplified(each)) != each),
        )
        # A trigger subtracts the chunks that are deleted.
        self.connection.executemany(
            "INSERT INTO months VALUES (?, ?, ?) ON CONFLICT"
            " DO UPDATE SET chunks = chunks + excluded.chunks, checksum = checksum + excluded.checksum",
            ((month, count, self._checksums[month]) for month, count in self._chunks.items()),
        )

    def _insert_card(self, slice: int, key: str, card: Card) -> None:
        number = self.connection.execute(
            "INSERT INTO cards (slice, key, kind, id, body) VALUES (?, ?, ?, ?, ?)",
            (slice, key, card.kind, card.id, to_json(card.body)),
        ).lastrowid
        rows = [(each, number) for each in set(card.keys)]
        self.connection.executemany("INSERT INTO card_keys VALUES (?, ?)", rows)

    def _insert_entry(self, slice: int, key: str, entry: Entry, digest: str) -> None:
        date, story = _format_time(entry.date), json.dumps(entry.story) if entry.story else None
        heading = (entry.kind, entry.id, entry.title, entry.author, date, entry.project, entry.url)
        number = self.connection.execute(
            "INSERT INTO entries (slice, key, digest, kind, id, title, author, date, project, url,"
            " story, standing, replaced_by, label)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, (SELECT name FROM labels WHERE id = ?))",
            (slice, key, digest, *heading, story, entry.standing, entry.replaced_by, entry.id),
        ).lastrowid
        self._added[entry.kind] += 1
        month = to_month(entry.date)
        for chunk in cut_chunks(entry):
            self._insert_chunk(number, chunk, month, chunk.make_digest(entry.title))

    def _insert_chunk(self, entry: int | None, chunk: Chunk, month: str, digest: int) -> None:
        number, execute = self._next_chunk, self.connection.execute
        self._next_chunk += 1
        execute("INSERT INTO chunks VALUES (?, ?, ?)", (number, entry, chunk.role))
        execute(
            "INSERT INTO chunk_texts VALUES (?, ?, ?, ?)", (number, chunk.heading, chunk.text, chunk.overlap)
        )
        execute("INSERT INTO chunk_digests VALUES (?, ?, ?)", (number, month, digest))
        self._chunks[month] += 1
        self._checksums[month] += digest >> 28
        if post := chunk.post:
            facts = (post.author, _format_time(post.date), post.url, post.place, post.settles)
            execute("INSERT INTO chunk_posts VALUES (?, ?, ?, ?, ?, ?)", (number, *facts))
        text = f"{chunk.heading}\n{chunk.text}"
        if not text.isascii():
            self._characters.update(text)
        for found in find_prefixed_numbers(text):
            execute("INSERT INTO prefixed_numbers VALUES (?, ?, ?)", (number, *found))

    def _delete_entries(self, numbers: Collection[int]) -> None:
        delete_terms(self.connection, numbers)
        deleted = self.connection.execute(
            f"DELETE FROM entries WHERE number {_AMONG} RETURNING kind", (json.dumps([*numbers]),)
        )
        self._added.subtract(kind for (kind,) in deleted)


def _format_time(moment: datetime | None) -> str | None:
    return moment.astimezone(UTC).isoformat(timespec="seconds") if moment else None


def _digest(entry: Entry) -> str:
    rest = replace(entry, text="", quoted="", attachments=())
    texts = [repr(rest), entry.text, entry.quoted, *(text for pair in entry.attachments for text in pair)]
    return hash_bytes("\0".join(texts).encode())[:32]
