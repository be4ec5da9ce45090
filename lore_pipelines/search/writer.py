"""Writes the entries, cards and labels of one update to the index."""

import json
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from datetime import UTC

from lore_pipelines.hashes import hash_bytes
from lore_pipelines.search.section import Card, Content, Entry, Label, Role
from lore_pipelines.search.shards import add_terms, delete_terms, find_next_chunk
from lore_pipelines.search.terms import to_terms
from lore_pipelines.serialization import to_json

_CHUNK_SIZE = 3000
_OVERLAP = 120
_AMONG = "IN (SELECT value FROM json_each(?))"


class Writer:
    """Works inside the caller's transaction, which must end with a call of `finish`."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        connection.create_function("to_terms", 1, to_terms, deterministic=True)
        self.connection = connection
        self._first_chunk = self._next_chunk = find_next_chunk(connection)
        self._added: Counter[str] = Counter()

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

    def _insert_card(self, slice: int, key: str, card: Card) -> None:
        number = self.connection.execute(
            "INSERT INTO cards (slice, key, kind, id, body) VALUES (?, ?, ?, ?, ?)",
            (slice, key, card.kind, card.id, to_json(card.body)),
        ).lastrowid
        rows = [(each, number) for each in set(card.keys)]
        self.connection.executemany("INSERT INTO card_keys VALUES (?, ?)", rows)

    def _insert_entry(self, slice: int, key: str, entry: Entry, digest: str) -> None:
        date = entry.date and entry.date.astimezone(UTC).isoformat(timespec="seconds")
        heading = (entry.kind, entry.id, entry.title, entry.author, date, entry.project, entry.url)
        number = self.connection.execute(
            "INSERT INTO entries (slice, key, digest, kind, id, title, author, date, project, url, label)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, (SELECT name FROM labels WHERE id = ?))",
            (slice, key, digest, *heading, entry.id),
        ).lastrowid
        self._added[entry.kind] += 1
        for role, *texts in _cut_chunks(entry):
            self.connection.execute("INSERT INTO chunks VALUES (?, ?, ?)", (self._next_chunk, number, role))
            self.connection.execute("INSERT INTO chunk_texts VALUES (?, ?, ?)", (self._next_chunk, *texts))
            self._next_chunk += 1

    def _delete_entries(self, numbers: Collection[int]) -> None:
        delete_terms(self.connection, numbers)
        deleted = self.connection.execute(
            f"DELETE FROM entries WHERE number {_AMONG} RETURNING kind", (json.dumps([*numbers]),)
        )
        self._added.subtract(kind for (kind,) in deleted)


def _digest(entry: Entry) -> str:
    rest = (entry.kind, entry.id, entry.title, entry.author, entry.date, entry.project, entry.url)
    texts = [repr(rest), entry.text, entry.quoted, *(text for pair in entry.attachments for text in pair)]
    return hash_bytes("\0".join(texts).encode())[:32]


def _cut_chunks(entry: Entry) -> list[tuple[Role, str, str]]:
    """Returns the role, heading and text of each of an entry's chunks, the units that get ranked."""
    parts = [(Role.TEXT, f"{entry.title}\t{entry.author or ''}", entry.text)]
    parts += [(Role.ATTACHMENT, name, text) for name, text in entry.attachments]
    if entry.quoted:
        parts.append((Role.QUOTED, "", entry.quoted))
    return [(role, heading, piece) for role, heading, text in parts for piece in _cut(text)]


def _cut(text: str) -> Iterator[str]:
    """Splits text into pieces that overlap, so that a phrase on a boundary is whole in one piece."""
    start = 0
    while len(text) - start > _CHUNK_SIZE:
        end = _find_break(text, start + _CHUNK_SIZE)
        yield text[start:end]
        start = _find_break(text, end - _OVERLAP)
    yield text[start:]


def _find_break(text: str, before: int) -> int:
    found = max(text.rfind(space, before - _OVERLAP, before) for space in " \n")
    return found if found > 0 else before
