"""Builds the two monthly stages: `discussions`, and `discussion_staleness`, which hashes their notes."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

import pyarrow as pa
from pyarrow import compute

from lore_pipelines.hashes import hash_bytes, hash_values
from lore_pipelines.home import Home
from lore_pipelines.stages.stage import Output
from lore_pipelines.tracker import records
from lore_pipelines.tracker.records import Discussion, Note, ThreadHash


def hash_notes(notes: Iterable[Note]) -> str:
    """Returns the `notes_hash` of a thread. Notes are taken in the order of their IDs, numbers first."""

    def sort_key(note: Note) -> tuple[bool, int, str]:
        is_number = note.id.isascii() and note.id.isdigit()
        return not is_number, len(note.id) * is_number, note.id

    return hash_bytes("".join(f"{note.id}:{note.body}\n" for note in sorted(notes, key=sort_key)).encode())


def fingerprint_months(home: Home) -> dict[str, str]:
    hashes = defaultdict(list)
    for row in home.lake.read_all(records.TRACKER_MONTHS):
        hashes[row.month].append(row.hash)
    return {month: hash_values(each) for month, each in hashes.items()}


def build_discussions(home: Home, month: str) -> Output:
    """Gathers a month's discussions from all sources. If two sources hold one, the first source wins."""
    found: dict[str, Discussion] = {}
    for threads in _read_sources(home, tuple(home.lake.read_versions("tracker_items").items())):
        in_month = threads.filter(compute.equal(threads["month"], pa.scalar(month)))
        for discussion in records.TRACKER_THREADS.to_records(in_month):
            found.setdefault(discussion.id, discussion)
    notes = sum(len(discussion.notes) for discussion in found.values())
    return Output({records.DISCUSSIONS: list(found.values())}, {"notes": notes})


@lru_cache(maxsize=1)
def _read_sources(home: Home, versions: tuple[tuple[str, str], ...]) -> list[pa.Table]:
    """Reads each source's threads. They are cached by version, so a run reads them once, not once a month."""
    return [home.lake.read_arrow(records.TRACKER_THREADS, source) for source, _ in versions]


def build_hashes(home: Home, month: str) -> Output:
    hashes = [
        ThreadHash(id, hash_notes(notes), sum(note.is_speech for note in notes))
        for id, notes in home.lake.read_columns(records.DISCUSSIONS, ("id", "notes"), [month])
    ]
    counts = {"without_speech": sum(not row.speech_count for row in hashes)}
    return Output({records.THREAD_HASHES: hashes}, counts)
