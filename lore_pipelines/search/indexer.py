"""Updates the search index from its sections, one slice at a time. A slice is one partition of a section."""

import sqlite3
from collections.abc import Sequence
from contextlib import suppress

import pyarrow as pa

from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.progress import track
from lore_pipelines.search.section import IndexSection, KeyedSection, Section
from lore_pipelines.search.writer import Writer
from lore_pipelines.storage.duck import query

_REMOVED = "SELECT key FROM before ANTI JOIN now USING (key)"
_CHANGED = """
SELECT key FROM now ANTI JOIN before ON now.key = before.key AND now.digest IS NOT DISTINCT FROM before.digest
"""
_BATCH_SIZE = 50_000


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
        connection.executescript("PRAGMA foreign_keys = ON; PRAGMA cache_size = -65536; BEGIN IMMEDIATE;")
        writer = Writer(connection)
        rows = connection.execute("SELECT section, partition, fingerprint FROM slices")
        stored = {(name, partition): fingerprint for name, partition, fingerprint in rows}
        stale = [key for key in sorted({*current, *stored}) if current.get(key) != stored.get(key)]
        for name, partition in track(stale, "indexing"):
            fingerprint = current.get((name, partition))
            (slice,) = connection.execute(
                "INSERT INTO slices (section, partition, fingerprint) VALUES (?, ?, ?)"
                " ON CONFLICT DO UPDATE SET fingerprint = excluded.fingerprint RETURNING number",
                (name, partition, fingerprint or ""),
            ).fetchone()
            if not fingerprint:
                writer.replace(slice, None, ())
                connection.execute("DELETE FROM slices WHERE number = ?", (slice,))
            elif isinstance(section := by_name[name], IndexSection):
                _update_whole(home, writer, section, partition, slice)
            else:
                _update_by_key(home, writer, section, partition, slice)
        writer.finish()
        connection.execute("COMMIT")
    return len(stale)


def count_entries(home: Home) -> dict[str, int]:
    """Returns the number of entries of each kind."""
    with home.index.connect() as connection:
        return dict(connection.execute("SELECT kind, total FROM totals WHERE total > 0"))


def _update_whole(home: Home, writer: Writer, section: IndexSection, partition: str, slice: int) -> None:
    writer.connection.execute("DELETE FROM slice_keys WHERE slice = ?", (slice,))
    writer.replace(slice, None, ((content.id, content) for content in section.read(home, partition)))


def _update_by_key(home: Home, writer: Writer, section: KeyedSection, partition: str, slice: int) -> None:
    now = section.list_keys(home, partition).select(["key", "digest"])
    if (before := _load_keys(writer.connection, slice, section.version)) is None:
        due, replaced = now["key"], None
    else:
        due, removed = (query(sql, now=now, before=before)["key"] for sql in (_CHANGED, _REMOVED))
        replaced = due.to_pylist() + removed.to_pylist()
    batches = (due[start : start + _BATCH_SIZE].to_pylist() for start in range(0, len(due), _BATCH_SIZE))
    contents = (pair for keys in batches for pair in section.read_keys(home, partition, frozenset(keys)))
    writer.replace(slice, replaced, contents)
    _save_keys(writer.connection, slice, section.version, now)


def _load_keys(connection: sqlite3.Connection, slice: int, version: int) -> pa.Table | None:
    """Returns the keys that a slice was last updated from, or None if it has to be filled again."""
    stored = "SELECT listing FROM slice_keys WHERE slice = ? AND version = ?"
    for (listing,) in connection.execute(stored, (slice, version)).fetchall():
        with suppress(OSError, pa.ArrowException):
            keys = pa.ipc.open_stream(listing).read_all()
            keys.validate(full=True)
            return keys
    return None


def _save_keys(connection: sqlite3.Connection, slice: int, version: int, keys: pa.Table) -> None:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, keys.schema) as stream:
        stream.write_table(keys)
    connection.execute("REPLACE INTO slice_keys VALUES (?, ?, ?)", (slice, version, sink.getvalue()))
