"""The queries on finished triage. They call no model. `project` is any part of a path, or None for all."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import pyarrow as pa
from pyarrow import compute

from lore_pipelines.errors import AmbiguousError, NotFoundError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.storage.arrow_rows import keep_rows
from lore_pipelines.storage.lake_table import Table
from lore_pipelines.text.names import match_name
from lore_pipelines.text.reasons import phrase
from lore_pipelines.tracker.records import EntityType, State
from lore_pipelines.triage import records
from lore_pipelines.triage.enums import Basis, Fit, ItemType, RelationKind
from lore_pipelines.triage.records import Opportunity, Pattern, ProjectTriage, Relationship, TriageItem

R = TypeVar("R")

_NAME = re.compile(r"(?:(?P<project>.*)(?P<mark>[#!])|(?P<key>[A-Za-z]\w*)-)?(?P<iid>\d{1,18})")
_INVERSES = {
    RelationKind.FIXES: "fixed_by",
    RelationKind.DUPLICATE_OF: "duplicated_by",
    RelationKind.BLOCKS: "blocked_by",
    RelationKind.MENTIONS: "mentioned_by",
}
_BRIEF = ["id", "entity_type", "iid", "title", "state"]


@dataclass(frozen=True)
class Brief:
    """The few fields that identify an item in a list."""

    id: str
    entity_type: EntityType
    iid: int
    title: str | None = None
    """The title and the state are None for an item of a project that Lore does not read."""
    state: State | None = None


@dataclass(frozen=True, kw_only=True)
class Related(Brief):
    relation: str
    """A `RelationKind` as seen from the item that was asked for, or its inverse, such as `fixed_by`."""
    basis: Basis
    detail: str
    fit: Fit | None


@dataclass(frozen=True, kw_only=True)
class Nearby(Brief):
    score: float
    similarity: float
    is_duplicate: bool

    @property
    def likeness(self) -> float:
        """The similarity of the words, or the score if that is higher because of the meaning."""
        return max(self.similarity, self.score)


@dataclass(frozen=True)
class ItemTriage:
    item: TriageItem
    relationships: tuple[Related, ...]
    candidates: tuple[Nearby, ...]
    patterns: tuple[Pattern, ...]
    duplicates: tuple[Related, ...] = ()
    """Every duplicate, whoever marked it: the original (`duplicate_of`), this item's copies
    (`duplicated_by`), and the other copies of its original (`duplicate_with`)."""


@dataclass(frozen=True)
class Cluster:
    project: str
    canonical: Brief
    duplicates: tuple[Brief, ...]


def list_projects(home: Home, project: str | None = None) -> list[ProjectTriage]:
    projects = sorted(home.lake.read_all(records.PROJECTS), key=lambda each: each.project)
    if project is None:
        return projects
    name = match_name(project, (each.project for each in projects), "triaged project")
    return [each for each in projects if each.project == name]


def list_ranked(
    home: Home,
    project: str | None = None,
    *,
    entity_type: EntityType | None = None,
    item_type: ItemType | None = None,
    upkeep: bool | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> list[TriageItem]:
    """Returns the open items, most pressing first."""
    data = _read(home, records.TRIAGE_ITEMS, project)
    for column, value in {"state": State.OPEN, "entity_type": entity_type, "item_type": item_type}.items():
        data = keep_rows(data, column, [value.value]) if value else data
    data = data if upkeep is None else keep_rows(data, "upkeep", [upkeep])
    keys = [("priority", "descending"), ("rank", "ascending"), ("project", "ascending")]
    order = compute.sort_indices(data, keys)
    return records.TRIAGE_ITEMS.to_records(
        data.take(order.slice(min(offset, len(order)), limit and min(limit, len(order))))
    )


def find_item(home: Home, name: str, project: str | None = None) -> str:
    """Returns the ID of the item that a user calls `42`, `#42`, `!7`, `repo#42` or `KEY-42`."""
    if not (named := _NAME.fullmatch(name.strip())):
        raise UsageError(f'"{name}" is not an item', "Give a number such as 42, '!7' or group/repo#42.")
    project = named["project"] or project or named["key"]
    data = _read(home, records.TRIAGE_ITEMS, project, ["id", "project", "iid"])
    found: list[str] = keep_rows(data, "iid", [int(named["iid"])])["id"].to_pylist()
    marked = [id for id in found if id.endswith(f"{named['mark'] or '#'}{int(named['iid'])}")]
    # On GitHub `#7` may be a pull request.
    matches = marked or (found if named["mark"] != "!" else [])
    if not matches:
        suggestion = "Check its number. `lore run` reads new items."
        raise NotFoundError(f"There is no triaged item {name}", suggestion)
    if len(matches) > 1:
        raise AmbiguousError(f"Several projects have {name}: {', '.join(matches)}", "Choose one with -p.")
    return matches[0]


def read_item(home: Home, item_id: str) -> ItemTriage:
    if not (found := read_items(home, [item_id])):
        suggestion = "Check its ID. `lore run` reads new items."
        raise NotFoundError(phrase("There is no triaged item {id}", id=item_id), suggestion)
    return found[0]


def read_items(home: Home, item_ids: Collection[str]) -> list[ItemTriage]:
    """Returns each item with its relationships, candidates and patterns. Unknown IDs are skipped."""
    everything, relationships = _read(home, records.TRIAGE_ITEMS), _read(home, records.RELATIONSHIPS)
    items = records.TRIAGE_ITEMS.to_records(keep_rows(everything, "id", item_ids))
    outward = records.RELATIONSHIPS.to_records(keep_rows(relationships, "item_id", item_ids))
    inward = records.RELATIONSHIPS.to_records(keep_rows(relationships, "other_id", item_ids))
    data = keep_rows(_read(home, records.CANDIDATES), "iid", {item.iid for item in items})
    candidates = records.CANDIDATES.to_records(keep_rows(data, "project", {item.project for item in items}))
    marked = keep_rows(relationships, "relation", [RelationKind.DUPLICATE_OF.value])
    originals = {item.duplicate_of for item in items if item.duplicate_of}
    copies = records.RELATIONSHIPS.to_records(keep_rows(marked, "other_id", originals))
    others = {id for each in candidates for id in each.item_ids}
    others.update(id for each in (*outward, *inward, *copies) for id in (each.item_id, each.other_id))
    named = keep_rows(everything.select([*_BRIEF, "duplicate_of"]), "id", others)
    briefs, canonical = _to_briefs(named), dict(records.TRIAGE_ITEMS.to_tuples(named, ["id", "duplicate_of"]))
    related, nearby, patterns = _group_related(outward, inward, briefs), defaultdict(list), defaultdict(list)
    for each in candidates:
        id, other = each.item_ids
        if other in briefs and (each.similarity or each.score):
            is_duplicate = (canonical.get(id) or id) == (canonical[other] or other)
            brief = vars(briefs[other])
            near = Nearby(**brief, score=each.score, similarity=each.similarity, is_duplicate=is_duplicate)
            nearby[id].append(near)
    for pattern in list_patterns(home):
        for id in pattern.item_ids:
            patterns[id].append(pattern)
    copies_of = _group_related((), copies, briefs)
    return [
        ItemTriage(
            item,
            tuple(related[item.id]),
            tuple(nearby[item.id]),
            tuple(patterns[item.id]),
            _list_duplicates(item, related[item.id], copies_of),
        )
        for item in items
    ]


def list_clusters(home: Home, project: str | None = None) -> list[Cluster]:
    """Returns each canonical issue with its duplicates. Clusters with the most open duplicates come first."""
    data = _read(home, records.TRIAGE_ITEMS, project, [*_BRIEF, "project", "duplicate_of"])
    copies = data.filter(compute.is_valid(data["duplicate_of"]))
    briefs = _to_briefs(copies) | _to_briefs(keep_rows(data, "id", set(copies["duplicate_of"].to_pylist())))
    groups = defaultdict(list)
    for path, canonical, id in records.TRIAGE_ITEMS.to_tuples(copies, ["project", "duplicate_of", "id"]):
        groups[path, canonical].append(briefs[id])
    clusters = [
        Cluster(path, briefs[id], tuple(sorted(each, key=lambda one: one.iid)))
        for (path, id), each in groups.items()
    ]
    return sorted(
        clusters,
        key=lambda each: (-sum(one.state is State.OPEN for one in each.duplicates), -each.canonical.iid),
    )


def read_briefs(home: Home, item_ids: Collection[str]) -> dict[str, Brief]:
    return _to_briefs(keep_rows(_read(home, records.TRIAGE_ITEMS, None, _BRIEF), "id", item_ids))


def list_patterns(home: Home, project: str | None = None) -> list[Pattern]:
    return records.PATTERNS.to_records(_read(home, records.PATTERNS, project))


def list_opportunities(home: Home, project: str | None = None) -> list[Opportunity]:
    return records.OPPORTUNITIES.to_records(_read(home, records.OPPORTUNITIES, project))


def parse_id(item_id: str) -> Brief:
    """Returns the entity type and the number that an item's ID contains."""
    iid = item_id.replace("!", "#").rpartition("#")[2]
    return Brief(item_id, EntityType.MR if item_id.endswith(f"!{iid}") else EntityType.ISSUE, int(iid))


def _read(
    home: Home, table: Table[R], project: str | None = None, columns: Sequence[str] | None = None
) -> pa.Table:
    parts = [home.lake.read_arrow(table, name, columns) for name in home.lake.list_partitions(table)]
    empty = pa.Table.from_batches([], table.schema)
    if table is records.TRIAGE_ITEMS and columns is None:
        parts = list(map(_add_upkeep, parts))
    data = pa.concat_tables(parts or [empty], promote_options="default")
    return data if project is None else keep_rows(data, "project", [list_projects(home, project)[0].project])


def _add_upkeep(items: pa.Table) -> pa.Table:
    """Release 0.1.0 stored no `upkeep`, and its rows are read until the next sync."""
    has_it = "upkeep" in items.column_names
    return items if has_it else items.append_column("upkeep", pa.repeat(False, len(items)))


def _list_duplicates(
    item: TriageItem, related: Sequence[Related], copies_of: Mapping[str, Sequence[Related]]
) -> tuple[Related, ...]:
    direct = [each for each in related if each.relation in ("duplicate_of", "duplicated_by")]
    named = {item.id, *(each.id for each in direct)}
    siblings = [each for each in copies_of.get(item.duplicate_of or "", ()) if each.id not in named]
    return (*direct, *(replace(each, relation="duplicate_with") for each in siblings))


def _to_briefs(data: pa.Table) -> dict[str, Brief]:
    return {values[0]: Brief(*values) for values in records.TRIAGE_ITEMS.to_tuples(data, _BRIEF)}


def _group_related(
    outward: Sequence[Relationship], inward: Sequence[Relationship], briefs: Mapping[str, Brief]
) -> Mapping[str, list[Related]]:
    ends = [(each, each.item_id, each.other_id, each.relation.value) for each in outward]
    for each in inward:
        ends.append((each, each.other_id, each.item_id, _INVERSES.get(each.relation, each.relation.value)))
    related = defaultdict(list)
    for each, own, other, relation in sorted(ends, key=lambda end: list(RelationKind).index(end[0].relation)):
        brief = briefs.get(other) or parse_id(other)
        related[own].append(
            Related(**vars(brief), relation=relation, basis=each.basis, detail=each.detail, fit=each.fit)
        )
    return related
