"""Brings a source's lake tables in line with its payloads, at the cost of the payloads that changed."""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import compute

from lore_pipelines.stages.stage import Output
from lore_pipelines.storage.arrow_rows import keep_rows
from lore_pipelines.storage.duck import query
from lore_pipelines.storage.lake_table import Table
from lore_pipelines.tracker import records
from lore_pipelines.tracker.assembly import assemble_items
from lore_pipelines.tracker.digests import digest_months
from lore_pipelines.tracker.drafts import Contents
from lore_pipelines.tracker.origins import Layout, list_origins
from lore_pipelines.tracker.rows import splice_rows

MAX_REVISED = 0.1
"""The share of a source's discussions that may wait in `revised_threads` for `tracker_threads`."""

_LINKS = Path(__file__).with_name("links.sql").read_text(encoding="utf-8")
_LINKED_COLUMNS = ("id", "project", "entity_type", "iid", "state", "closed_at", "merge_commit", "commits")


def revise_tables(
    name: str,
    hashes: Mapping[str, str],
    parse: Callable[[str], Contents],
    read_old: Callable[[Table[Any]], pa.Table] | None = None,
) -> Output | None:
    """Returns the tables that change, or None if the payloads are the same. Without `read_old`, returns all.

    `hashes` has the SHA-256 of the payload at each location, sorted by location, and `parse` reads one.
    """
    parse, read = cache(parse), cache(read_old or (lambda table: table.to_arrow([])))
    known = dict(zip(*read(records.PARSED_PAYLOADS).to_pydict().values(), strict=True))
    if read_old and known == hashes:
        return None
    payloads = pa.table([list(hashes), list(hashes.values())], schema=records.PARSED_PAYLOADS.schema)
    changed = [location for location, sha256 in hashes.items() if known.get(location) != sha256]
    found = records.TRACKER_ORIGINS.to_arrow(
        [row for each in changed for row in list_origins(each, parse(each))]
    )
    before = Layout(name, read(records.TRACKER_ORIGINS))
    origins = splice_rows(before.origins, found, "location", changed, payloads["location"].combine_chunks())
    layout = before if origins.equals(before.origins) else Layout(name, origins)
    touched = layout.find_touched(before, changed)
    revision = _Revision(read, assemble_items(layout, touched, parse), layout.list_item_ids())
    revision.apply(touched)
    if layout is not before:
        revision.rows[records.TRACKER_ORIGINS] = origins
    if layout.main != before.main or revision.may_change_links(touched):
        revision.link(layout)
    notes = compute.sum(revision.get(records.THREAD_DIGESTS)["note_count"], min_count=0).as_py()
    rows = {**revision.rows, records.PARSED_PAYLOADS: payloads}
    return Output(rows, {"notes": notes}, layout.list_failures())


@dataclass
class _Revision:
    """Puts the rows of the items that were assembled again in place of their old ones."""

    read_old: Callable[[Table[Any]], pa.Table]
    assembled: Mapping[Table[Any], list[Any]]
    order: pa.Array
    rows: dict[Table[Any], pa.Table] = field(default_factory=dict)
    """The new content of each table that changed."""

    def get(self, table: Table[Any]) -> pa.Table:
        return self.rows[table] if table in self.rows else self.read_old(table)

    def apply(self, touched: Set[str]) -> None:
        digests = records.ITEM_DIGESTS
        old = digests.to_records(keep_rows(self.read_old(digests), "id", touched))

        def find_changed(*parts: str) -> set[str]:
            before, now = (
                {(row.id, *(getattr(row, part) for part in parts)) for row in rows}
                for rows in (old, self.assembled[digests])
            )
            return {id for id, *_ in before ^ now}

        self._replace(digests, "id", touched)
        self._replace(records.TRACKER_POINTERS, "item_id", touched)
        self._replace(records.TRACKER_CLOSINGS, "item_id", touched)
        if ids := find_changed("text", "details"):
            self._replace(records.TRACKER_ITEMS, "id", ids)
            self._replace(records.TRACKER_EVENTS, "item_id", ids)
        if ids := find_changed("threads"):
            self._replace(records.THREAD_DIGESTS, "item_id", ids)
            self.rows[records.TRACKER_MONTHS] = digest_months(self.get(records.THREAD_DIGESTS))
            self._revise_threads(ids)

    def may_change_links(self, touched: Set[str]) -> bool:
        if records.TRACKER_POINTERS in self.rows or records.TRACKER_CLOSINGS in self.rows:
            return True
        if records.TRACKER_ITEMS not in self.rows:
            return False
        versions = self.read_old(records.TRACKER_ITEMS), self.rows[records.TRACKER_ITEMS]
        before, now = (keep_rows(rows.select(_LINKED_COLUMNS), "id", touched) for rows in versions)
        return not now.equals(before)

    def link(self, layout: Layout) -> None:
        links = query(
            _LINKS,
            items=self.get(records.TRACKER_ITEMS).select(_LINKED_COLUMNS),
            pointers=self.get(records.TRACKER_POINTERS),
            closings=self.get(records.TRACKER_CLOSINGS),
            name=layout.name,
            main=layout.main,
            strongest_first=[relation.value for relation in records.Relation],
        )
        self.rows[records.TRACKER_LINKS] = records.TRACKER_LINKS.to_arrow(links)
        self.rows[records.CLOSING_MERGES] = records.CLOSING_MERGES.to_arrow(links.filter(links["ended"]))

    def _take_new(self, table: Table[Any], column: str, ids: Set[str]) -> pa.Table:
        return table.to_arrow([row for row in self.assembled[table] if getattr(row, column) in ids])

    def _replace(self, table: Table[Any], column: str, ids: Set[str]) -> None:
        old, new = self.read_old(table), self._take_new(table, column, ids)
        if not new.equals(keep_rows(old, column, ids)):
            self.rows[table] = splice_rows(old, new, column, ids, self.order)

    def _revise_threads(self, ids: Set[str]) -> None:
        """Sets changed discussions aside, because writing all notes again is the dearest step by far."""
        new = self._take_new(records.TRACKER_THREADS, "item_id", ids)
        revised = splice_rows(self.read_old(records.REVISED_THREADS), new, "item_id", ids, self.order)
        if len(revised) > MAX_REVISED * len(self.get(records.THREAD_DIGESTS)):
            old, ids = self.read_old(records.TRACKER_THREADS), set(revised["item_id"].to_pylist())
            self.rows[records.TRACKER_THREADS] = splice_rows(old, revised, "item_id", ids, self.order)
            revised = records.REVISED_THREADS.to_arrow([])
        self.rows[records.REVISED_THREADS] = revised
