"""Hashes items, discussions and months, so that later stages find what changed without reading any text.

A thread's `notes_hash` is the SHA-256 of `id:body` and a newline for each note, in the order of their IDs,
with numeric IDs first and sorted by value.
"""

from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa

from lore_pipelines.hashes import hash_values
from lore_pipelines.storage.duck import query
from lore_pipelines.tracker.records import Discussion, Event, ItemDigest, ThreadDigest, TrackerItem


def digest_thread(thread: Discussion) -> ThreadDigest:
    digest = int.from_bytes(bytes.fromhex(hash_values(thread))[:8], signed=True)
    return ThreadDigest(thread.id, thread.item_id, thread.month, len(thread.notes), digest)


def digest_item(item: TrackerItem, threads: Sequence[ThreadDigest], events: Sequence[Event]) -> ItemDigest:
    return ItemDigest(
        id=item.id,
        entity_type=item.entity_type,
        text=hash_values(item.title, item.body),
        threads=hash_values([thread.digest for thread in threads]),
        details=hash_values(replace(item, title="", body=""), events),
    )


def digest_months(threads: pa.Table) -> pa.Table:
    """Turns a source's `ThreadDigest` rows into `MonthHash` rows."""
    sql = "SELECT month, sum(digest)::TEXT AS hash FROM threads GROUP BY month ORDER BY month"
    return query(sql, threads=threads)
