"""Updates the `triage` stage: triages the items that a change can affect, and puts them among the others."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import pyarrow as pa
from pyarrow import compute

from lore_pipelines.home import Home
from lore_pipelines.stages.stage import Changes, Output
from lore_pipelines.storage.arrow_rows import is_among, keep_rows
from lore_pipelines.storage.duck import query
from lore_pipelines.storage.lake_table import Table
from lore_pipelines.tracker.lookup import read_items
from lore_pipelines.tracker.records import ITEM_DIGESTS, TRACKER_EVENTS, TRACKER_LINKS
from lore_pipelines.triage import records
from lore_pipelines.triage.assembly import Inputs, read_comments, triage_projects
from lore_pipelines.triage.dependencies import ALL_INPUTS, find_affected
from lore_pipelines.triage.duplicates.endings import add_ending_links
from lore_pipelines.triage.enums import PatternKind
from lore_pipelines.triage.history import Background
from lore_pipelines.triage.records import Participant, Pattern, ProjectTriage, TriageItem

R = TypeVar("R")
_Tables = dict[Table[Any], Any]

_RANKS = """
SELECT id, CASE WHEN state = 'open' THEN row_number() OVER (
    PARTITION BY project, state
    ORDER BY coalesce(list_sum([reason.points FOR reason IN reasons]), 0) DESC, iid DESC, entity_type
) END AS rank
FROM items
ORDER BY project, rank NULLS LAST, entity_type, iid
"""
_COUNTS = """
SELECT
    project,
    count(*) FILTER (state = 'open' AND entity_type = 'issue') AS open_issues,
    count(*) FILTER (state = 'open' AND entity_type = 'mr') AS open_mrs,
    count(*) FILTER (state = 'open' AND model_id IS NULL) AS unread
FROM items GROUP BY project ORDER BY project
"""


def update_triage(home: Home, name: str, changes: Changes) -> Output:
    """Leaves out each table that stays the same. Other items keep their points, and only their ranks move."""
    lake, changed = home.lake, changes.keys - {ALL_INPUTS}
    if not changed:
        return Output(counts={"open": changes.previous.counts["open"]})
    relationships = lake.read_arrow(records.RELATIONSHIPS, name)
    inputs = _read_affected(home, name, changed, changes.listing, relationships)
    triaged = {item.id for item in inputs.items}
    participants, projects = lake.read_arrow(records.PARTICIPANTS, name), lake.read(records.PROJECTS, name)
    names = _list_names(inputs)
    backgrounds = {each.project: _find_background(each, participants, names) for each in projects}
    found = triage_projects(home, inputs, backgrounds)

    items, replaced = lake.read_arrow(records.TRIAGE_ITEMS, name), triaged | changes.removed
    tables = _merge_items(items, replaced, found[records.TRIAGE_ITEMS])
    as_of = {each.project: each.as_of for each in (*projects, *found[records.PROJECTS])}
    counts = query(_COUNTS, items=tables.get(records.TRIAGE_ITEMS, items)).to_pylist()
    tables[records.PROJECTS] = [ProjectTriage(as_of=as_of[each["project"]], **each) for each in counts]

    # A relationship lasts as long as one of its items is in the source.
    is_kept = _find_naming(
        relationships, "other_id", lake.scan(ITEM_DIGESTS, ["id"], [name])["id"].to_pylist()
    )
    is_outdated = compute.or_(_find_naming(relationships, "other_id", triaged), compute.invert(is_kept))
    tables |= _merge(records.RELATIONSHIPS, relationships, is_outdated, found[records.RELATIONSHIPS])
    tables |= _merge_participants(participants, found[records.PARTICIPANTS])
    patterns = [each for each in lake.read(records.PATTERNS, name) if each.item_ids[0] not in replaced]
    tables[records.PATTERNS] = sorted([*patterns, *found[records.PATTERNS]], key=_order_pattern)
    if removed := changes.removed:
        opportunities = lake.read(records.OPPORTUNITIES, name)
        tables[records.OPPORTUNITIES] = [each for each in opportunities if removed.isdisjoint(each.item_ids)]
    return Output(tables, {"open": sum(each["open_issues"] + each["open_mrs"] for each in counts)})


def _read_affected(
    home: Home, name: str, changed: Collection[str], listing: pa.Table, relationships: pa.Table
) -> Inputs:
    lake = home.lake
    links = lake.read_arrow(TRACKER_LINKS, name)
    ids = find_affected(home, name, changed, listing, links, relationships)
    items = read_items(home, name, ids)
    candidates = keep_rows(lake.read_arrow(records.CANDIDATES, name), "iid", {item.iid for item in items})
    own_links = TRACKER_LINKS.to_records(links.filter(_find_naming(links, "target_id", ids)))
    return Inputs(
        items,
        read_comments(home, name, items, ids),
        TRACKER_EVENTS.to_records(keep_rows(lake.read_arrow(TRACKER_EVENTS, name), "item_id", ids)),
        add_ending_links(home, name, ids, own_links),
        records.CANDIDATES.to_records(candidates),
        records.INTENTS.to_records(keep_rows(lake.read_arrow(records.INTENTS, name), "item_id", ids)),
    )


def _find_naming(pairs: pa.Table, other_end: str, ids: Collection[str]) -> pa.ChunkedArray:
    """Returns whether each pair has one of the items at either end."""
    return compute.or_(is_among(pairs["item_id"], ids), is_among(pairs[other_end], ids))


def _list_names(inputs: Inputs) -> set[str | None]:
    return {
        *(name for item in inputs.items for name in (item.author, item.closed_by)),
        *(comment.author for own in inputs.comments.values() for comment in own),
        *(event.actor for event in inputs.events),
    }


def _find_background(project: ProjectTriage, stored: pa.Table, names: Collection[str | None]) -> Background:
    own = keep_rows(stored, "project", [project.project])
    named = records.PARTICIPANTS.to_records(keep_rows(own, "name", names))
    return Background(project.as_of, bool(compute.any(own["has_replied"]).as_py()), named)


def _merge(table: Table[R], stored: pa.Table, is_outdated: pa.ChunkedArray, rows: Sequence[R]) -> _Tables:
    """Returns the table with `rows` in place of the outdated ones, or nothing if they are the same."""
    if Counter(table.to_records(stored.filter(is_outdated))) == Counter(rows):
        return {}
    return {table: pa.concat_tables([stored.filter(compute.invert(is_outdated)), table.to_arrow(rows)])}


def _merge_items(stored: pa.Table, replaced: Collection[str], rows: Sequence[TriageItem]) -> _Tables:
    """Replaces the items' rows, and ranks all open items by their points, in the order of a full build."""
    table, is_outdated = records.TRIAGE_ITEMS, is_among(stored["id"], replaced)
    ranks: Mapping[str, int] = dict(table.to_tuples(stored.filter(is_outdated), ["id", "rank"]))
    merged = _merge(table, stored, is_outdated, [replace(row, rank=ranks.get(row.id)) for row in rows])
    if (items := merged.get(table)) is None:
        return {}
    order = query(_RANKS, items=items)
    items = items.take(compute.index_in(order["id"], items["id"]))
    return {table: items.set_column(items.column_names.index("rank"), "rank", order["rank"])}


def _merge_participants(stored: pa.Table, rows: Sequence[Participant]) -> _Tables:
    named = {(each.project, each.name) for each in rows}
    keys = records.PARTICIPANTS.to_tuples(stored, ["project", "name"])
    return _merge(records.PARTICIPANTS, stored, pa.array([key in named for key in keys], pa.bool_()), rows)


def _order_pattern(pattern: Pattern) -> tuple[object, ...]:
    """Sorts the patterns among several items first, as a full build does."""
    kind = pattern.kind
    return pattern.project, kind is not PatternKind.SAME_BUG, kind is not PatternKind.COMPETING_PRS
