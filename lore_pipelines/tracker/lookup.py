"""Reads chosen items and their discussions from the lake, for the stages that work on what changed."""

from collections.abc import Collection, Sequence

import pyarrow as pa

from lore_pipelines.home import Home
from lore_pipelines.storage.lake_table import Table
from lore_pipelines.tracker import records
from lore_pipelines.tracker.records import TRACKER_ITEMS, TRACKER_THREADS, Discussion, TrackerItem
from lore_pipelines.tracker.rows import splice_rows


def read_items(home: Home, source: str, ids: Collection[str] | None = None) -> list[TrackerItem]:
    """Returns the given items of a source, or all of them."""
    match = None if ids is None else ("id", ids)
    return TRACKER_ITEMS.to_records(home.lake.read_arrow(TRACKER_ITEMS, source, match=match))


def read_threads(home: Home, source: str, item_ids: Collection[str] | None = None) -> list[Discussion]:
    """Returns the discussions of the given items, or of all. Those of one item are in order of month."""
    return TRACKER_THREADS.to_records(scan_threads(home, source, TRACKER_THREADS.schema.names, item_ids))


def scan_threads(
    home: Home, source: str, columns: Sequence[str], item_ids: Collection[str] | None = None
) -> pa.Table:
    """Returns the named columns of those discussions. Reading `notes` for all items is slow."""
    names = list(dict.fromkeys(["item_id", *columns]))

    def read(table: Table[Discussion], ids: Collection[str] | None) -> pa.Table:
        if ids is not None and not ids:
            return table.to_arrow([]).select(names)
        match = None if ids is None else ("item_id", ids)
        return home.lake.read_arrow(table, source, names, match).select(names)

    revised = read(records.REVISED_THREADS, item_ids)
    revised_ids = set(revised["item_id"].to_pylist())
    others = read(TRACKER_THREADS, None if item_ids is None else set(item_ids) - revised_ids)
    order = home.lake.scan(records.ITEM_DIGESTS, ["id"], [source])["id"].combine_chunks()
    return splice_rows(others, revised, "item_id", revised_ids, order).select(columns)
