"""Updates the search index from its sections, one slice at a time. A slice is one partition of a section."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC

from lore_pipelines.hashes import hash_bytes, hash_values
from lore_pipelines.home import Home
from lore_pipelines.progress import track
from lore_pipelines.search.section import Card, Entry, IndexSection, Role, Section
from lore_pipelines.search.terms import to_terms
from lore_pipelines.serialization import to_json

_CHUNK_SIZE = 3000
_OVERLAP = 120


def _fingerprint_slices(home: Home, sections: Sequence[Section]) -> dict[tuple[str, str], str]:
    return {
        (section.name, partition): hash_values(section.version, inputs)
        for section in sections
        for partition, inputs in section.fingerprint(home).items()
    }


def fingerprint_index(home: Home, sections: Sequence[Section]) -> str:
    return hash_values(sorted(_fingerprint_slices(home, sections).items()))


def update_index(home: Home, sections: Sequence[Section]) -> int:
    """Updates the changed slices in one transaction, and returns how many there were."""
    by_name = {section.name: section for section in sections}
    current = _fingerprint_slices(home, sections)
    with home.index.update() as connection:
        connection.create_function("to_terms", 1, to_terms, deterministic=True)
        connection.executescript("PRAGMA foreign_keys = ON; PRAGMA cache_size = -65536; BEGIN IMMEDIATE;")
        rows = connection.execute("SELECT section, partition, fingerprint FROM slices")
        stored = {(name, partition): fingerprint for name, partition, fingerprint in rows}
        stale = [key for key in sorted({*current, *stored}) if current.get(key) != stored.get(key)]
        for name, partition in track(stale, "indexing"):
            fingerprint = current.get((name, partition))
            (number,) = connection.execute(
                "INSERT INTO slices (section, partition, fingerprint) VALUES (?, ?, ?)"
                " ON CONFLICT DO UPDATE SET fingerprint = excluded.fingerprint RETURNING number",
                (name, partition, fingerprint or ""),
            ).fetchone()
            _replace_slice(connection, number, _read(home, by_name[name], partition) if fingerprint else ())
            if not fingerprint:
                connection.execute("DELETE FROM slices WHERE number = ?", (number,))
        connection.execute("COMMIT")
    return len(stale)


def _read(home: Home, section: Section, partition: str) -> Iterable[Entry | Card]:
    if isinstance(section, IndexSection):
        return section.read(home, partition)
    keys = frozenset(section.list_keys(home, partition)["key"].to_pylist())
    return (content for _, content in section.read_keys(home, partition, keys))


def _replace_slice(connection: sqlite3.Connection, number: int, contents: Iterable[Entry | Card]) -> None:
    connection.execute("DELETE FROM cards WHERE slice = ?", (number,))
    outdated = dict(connection.execute("SELECT digest, number FROM entries WHERE slice = ?", (number,)))
    (last_chunk,) = connection.execute("SELECT coalesce(max(number), 0) FROM chunks").fetchone()
    for content in contents:
        if isinstance(content, Card):
            _insert_card(connection, number, content)
        elif not outdated.pop(digest := _digest(content), None):
            _insert_entry(connection, number, content, digest)
    # One statement inserts all terms, as FTS5 flushes its buffer whenever another table is written.
    connection.execute(
        "INSERT INTO terms (rowid, heading, text)"
        " SELECT chunk, to_terms(heading), to_terms(text) FROM chunk_texts WHERE chunk > ?",
        (last_chunk,),
    )
    for entry in outdated.values():
        _delete_entry(connection, entry)


def _digest(entry: Entry) -> str:
    rest = (entry.kind, entry.id, entry.title, entry.author, entry.date, entry.project, entry.url)
    texts = [repr(rest), entry.text, entry.quoted, *(text for pair in entry.attachments for text in pair)]
    return hash_bytes("\0".join(texts).encode())[:32]


def _insert_card(connection: sqlite3.Connection, slice: int, card: Card) -> None:
    number = connection.execute(
        "INSERT INTO cards (slice, kind, id, body) VALUES (?, ?, ?, ?)",
        (slice, card.kind, card.id, to_json(card.body)),
    ).lastrowid
    connection.executemany("INSERT INTO card_keys VALUES (?, ?)", [(key, number) for key in set(card.keys)])


def _insert_entry(connection: sqlite3.Connection, slice: int, entry: Entry, digest: str) -> None:
    date = entry.date and entry.date.astimezone(UTC).isoformat(timespec="seconds")
    number = connection.execute(
        "INSERT INTO entries (slice, kind, id, title, author, date, project, url, digest)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (slice, entry.kind, entry.id, entry.title, entry.author, date, entry.project, entry.url, digest),
    ).lastrowid
    for role, heading, text in _cut_chunks(entry):
        chunk = connection.execute("INSERT INTO chunks (entry, role) VALUES (?, ?)", (number, role)).lastrowid
        connection.execute("INSERT INTO chunk_texts VALUES (?, ?, ?)", (chunk, heading, text))


def _delete_entry(connection: sqlite3.Connection, number: int) -> None:
    # A contentless FTS5 table can delete a row only if it is given the row's terms again.
    connection.execute(
        "INSERT INTO terms (terms, rowid, heading, text)"
        " SELECT 'delete', chunk, to_terms(heading), to_terms(text)"
        " FROM chunks JOIN chunk_texts ON chunk = number WHERE entry = ?",
        (number,),
    )
    connection.execute("DELETE FROM entries WHERE number = ?", (number,))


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
