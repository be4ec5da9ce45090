"""Reads chosen items and their discussions from the lake, for the stages that work on what changed."""

from collections.abc import Collection, Sequence

import pyarrow as pa
from pyarrow import compute

from lore_pipelines.home import Home
from lore_pipelines.tracker.records import TRACKER_ITEMS, TRACKER_THREADS, Discussion, TrackerItem


def read_items(home: Home, source: str, ids: Collection[str] | None = None) -> list[TrackerItem]:
    """Returns the given items of a source, or all of them."""
    return TRACKER_ITEMS.to_records(_keep(home.lake.read_arrow(TRACKER_ITEMS, source), "id", ids))


def read_threads(home: Home, source: str, item_ids: Collection[str] | None = None) -> list[Discussion]:
    """Returns the discussions of the given items, or of all. Those of one item are in order of month."""
    return TRACKER_THREADS.to_records(scan_threads(home, source, TRACKER_THREADS.schema.names, item_ids))


def scan_threads(
    home: Home, source: str, columns: Sequence[str], item_ids: Collection[str] | None = None
) -> pa.Table:
    """Returns the named columns of those discussions. Reading `notes` for all items is slow."""
    rows = home.lake.scan(TRACKER_THREADS, list(dict.fromkeys(["item_id", *columns])), [source])
    return _keep(rows, "item_id", item_ids).select(columns)


def _keep(rows: pa.Table, column: str, values: Collection[str] | None) -> pa.Table:
    if values is None:
        return rows
    return rows.filter(compute.is_in(rows[column], pa.array(values, pa.string())))
