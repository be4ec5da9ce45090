"""Builds the two monthly stages: `discussions`, and `discussion_staleness`, which hashes their notes."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby

import pyarrow as pa

from lore_pipelines.hashes import hash_bytes, hash_values
from lore_pipelines.home import Home
from lore_pipelines.stages.stage import Output
from lore_pipelines.tracker.records import (
    DISCUSSIONS,
    THREAD_HASHES,
    TRACKER_MONTHS,
    TRACKER_THREADS,
    Discussion,
    Note,
    ThreadHash,
)


def hash_notes(notes: Iterable[Note]) -> str:
    """Returns the `notes_hash` of a thread. Notes are taken in the order of their IDs, numbers first."""

    def sort_key(note: Note) -> tuple[bool, int, str]:
        is_number = note.id.isascii() and note.id.isdigit()
        return not is_number, len(note.id) * is_number, note.id

    return hash_bytes("".join(f"{note.id}:{note.body}\n" for note in sorted(notes, key=sort_key)).encode())


def fingerprint_months(home: Home) -> dict[str, str]:
    hashes = defaultdict(list)
    for row in home.lake.read_all(TRACKER_MONTHS):
        hashes[row.month].append(row.hash)
    return {month: hash_values(each) for month, each in hashes.items()}


def build_discussions(home: Home, month: str) -> Output:
    """Gathers a month's discussions from all sources. If two sources hold one, the first source wins."""
    found: dict[str, Discussion] = {}
    for threads in _split_by_month(home, tuple(home.lake.read_versions("tracker_items").items()))[month]:
        for discussion in TRACKER_THREADS.to_records(threads):
            found.setdefault(discussion.id, discussion)
    notes = sum(len(discussion.notes) for discussion in found.values())
    return Output({DISCUSSIONS: list(found.values())}, {"notes": notes})


@lru_cache(maxsize=1)
def _split_by_month(home: Home, versions: tuple[tuple[str, str], ...]) -> dict[str, list[pa.Table]]:
    """Slices each source's threads by month.

    The result is cached by the sources' versions, so that a run reads each source once and not once a month.
    """
    slices = defaultdict(list)
    for source, _ in versions:
        threads, start = home.lake.read_arrow(TRACKER_THREADS, source), 0
        for month, run in groupby(threads["month"].to_pylist()):
            length = len(list(run))
            slices[month].append(threads.slice(start, length))
            start += length
    return slices


def build_hashes(home: Home, month: str) -> Output:
    hashes = [
        ThreadHash(id, hash_notes(notes), sum(note.is_speech for note in notes))
        for id, notes in home.lake.read_columns(DISCUSSIONS, ("id", "notes"), [month])
    ]
    return Output({THREAD_HASHES: hashes}, {"without_speech": sum(not row.speech_count for row in hashes)})
