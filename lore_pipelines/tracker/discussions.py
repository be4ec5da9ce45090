"""Builds the two monthly stages: `discussions`, and `discussion_staleness`, which hashes their notes."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Set
from functools import lru_cache
from itertools import chain

import pyarrow as pa

from lore_pipelines.hashes import hash_bytes, hash_values
from lore_pipelines.home import Home
from lore_pipelines.stages.changes import replace_rows
from lore_pipelines.stages.stage import Changes, Output
from lore_pipelines.storage.arrow_rows import drop_rows, keep_rows
from lore_pipelines.storage.duck import query
from lore_pipelines.tracker import records
from lore_pipelines.tracker.lookup import scan_threads
from lore_pipelines.tracker.records import Discussion, Note, ThreadHash

_FEW_ITEMS = 20
_CHAT_MARK = "|"
"""Tells a chat from a tracker of the same name. No source's name has this character."""


def hash_notes(notes: Iterable[Note]) -> str:
    """Returns the `notes_hash` of a thread. Notes are taken in the order of their IDs, numbers first."""

    def sort_key(note: Note) -> tuple[bool, int, str]:
        is_number = note.id.isascii() and note.id.isdigit()
        return not is_number, len(note.id) * is_number, note.id

    return hash_bytes("".join(f"{note.id}:{note.body}\n" for note in sorted(notes, key=sort_key)).encode())


def fingerprint_months(home: Home) -> dict[str, str]:
    hashes = defaultdict(list)
    for row in chain(*map(home.lake.read_all, (records.TRACKER_MONTHS, records.CHAT_MONTHS))):
        hashes[row.month].append(row.hash)
    return {month: hash_values(each) for month, each in hashes.items()}


def list_month_keys(home: Home, month: str) -> pa.Table:
    """Lists a month's discussions with their source. If two sources hold one, the first source wins."""
    parts = [records.THREAD_DIGESTS.to_arrow([]).append_column("source", pa.array([], pa.string()))]
    for table in (records.THREAD_DIGESTS, records.CHAT_DIGESTS):
        for source in home.lake.list_partitions(table):
            rows = home.lake.read_arrow(table, source, match=("month", [month]))
            label = _CHAT_MARK + source if table is records.CHAT_DIGESTS else source
            parts.append(rows.append_column("source", pa.repeat(label, len(rows))))
    sql = "SELECT DISTINCT ON (id) id AS key, * FROM threads ORDER BY id, source"
    return query(sql, threads=pa.concat_tables(parts))


def build_discussions(home: Home, month: str, changes: Changes | None = None) -> Output:
    """Gathers a month's discussions from all sources. With `changes`, it reads only those that changed."""
    table, threads = records.DISCUSSIONS, changes.listing if changes else list_month_keys(home, month)
    wanted = keep_rows(threads, "id", changes.changed) if changes else threads
    parts = [drop_rows(home.lake.read_arrow(table, month), "id", changes.keys)] if changes else []
    for source in set(wanted["source"].to_pylist()):
        own = keep_rows(wanted, "source", [source])
        rows = _read_source(home, source, set(own["item_id"].to_pylist()), is_few=bool(changes))
        parts.append(keep_rows(rows, "id", own["id"].to_pylist()))
    rows = pa.concat_tables([table.to_arrow([]), *parts]).sort_by("id")
    notes = sum(threads["note_count"].to_pylist())
    return Output({table: rows, records.DISCUSSION_DIGESTS: threads}, {"notes": notes})


def _read_source(home: Home, source: str, item_ids: Set[str], *, is_few: bool) -> pa.Table:
    if source.startswith(_CHAT_MARK):
        return home.lake.read_arrow(
            records.CHAT_THREADS, source.removeprefix(_CHAT_MARK), match=("id", item_ids)
        )
    if is_few and len(item_ids) <= _FEW_ITEMS:
        return scan_threads(home, source, records.DISCUSSIONS.schema.names, item_ids)
    return _read_sources(home, tuple(home.lake.read_versions("tracker_items").items()))[source]


@lru_cache(maxsize=1)
def _read_sources(home: Home, versions: tuple[tuple[str, str], ...]) -> dict[str, pa.Table]:
    """Reads each source's threads. They are cached by version, so a run reads them once, not once a month."""
    return {source: scan_threads(home, source, records.DISCUSSIONS.schema.names) for source, _ in versions}


def list_discussion_keys(home: Home, month: str) -> pa.Table:
    """Lists the discussions that a month holds, each with a digest, for the stages that read them."""
    return home.lake.scan(records.DISCUSSION_DIGESTS, ["id", "digest"], [month]).rename_columns(
        ["key", "digest"]
    )


def read_discussions(home: Home, month: str, ids: Collection[str] | None = None) -> list[Discussion]:
    """Returns the given discussions of a month, or all of them."""
    match = None if ids is None else ("id", ids)
    return records.DISCUSSIONS.to_records(home.lake.read_arrow(records.DISCUSSIONS, month, match=match))


def build_hashes(home: Home, month: str, changes: Changes | None = None) -> Output:
    table = records.THREAD_HASHES
    new = [
        ThreadHash(each.id, hash_notes(each.notes), sum(note.is_speech for note in each.notes))
        for each in read_discussions(home, month, changes.changed if changes else None)
    ]
    rows = (
        replace_rows(home, table, month, "discussion_id", changes.keys, new)
        if changes
        else table.to_arrow(new)
    )
    return Output({table: rows}, {"without_speech": rows["speech_count"].to_pylist().count(0)})
