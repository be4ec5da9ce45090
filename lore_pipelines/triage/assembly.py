"""Builds the `triage` stage from intents, duplicate candidates, the tracker's history and corrections."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from lore_pipelines.home import Home
from lore_pipelines.stages.stage import Output
from lore_pipelines.storage.lake_table import Table
from lore_pipelines.tracker import records as tracker
from lore_pipelines.tracker.lookup import read_items, scan_threads
from lore_pipelines.tracker.records import EntityType, Event, Link, Relation, State, TrackerItem
from lore_pipelines.triage import records
from lore_pipelines.triage.corrections import Correction, Verdict, read_corrections, read_verdicts
from lore_pipelines.triage.cues import Cues, load_cues
from lore_pipelines.triage.duplicates.clusters import find_duplicates
from lore_pipelines.triage.duplicates.endings import add_ending_links
from lore_pipelines.triage.enums import Basis, RelationKind
from lore_pipelines.triage.history import Background, Comment, History, collect_comments
from lore_pipelines.triage.item_context import ItemContext
from lore_pipelines.triage.labels import LabelReader
from lore_pipelines.triage.next_step import choose_step
from lore_pipelines.triage.patterns import SAME_TOPIC, find_opportunities, find_patterns
from lore_pipelines.triage.precedence import apply_precedence, inherit_from_issue, inherit_upkeep, make_row
from lore_pipelines.triage.priority import list_reasons, sum_points
from lore_pipelines.triage.records import Candidate, Change, Intent, ProjectTriage, Relationship, TriageItem
from lore_pipelines.triage.relationships import assess_fit, infer_relationships
from lore_pipelines.triage.table_scan import scan
from lore_pipelines.triage.upkeep import find_upkeep


@dataclass(frozen=True)
class _Project:
    name: str
    items: Mapping[str, TrackerItem]
    history: History
    links: Sequence[Link]
    candidates: Sequence[Candidate]
    intents: Mapping[str, Intent]
    labels: LabelReader
    cues: Cues


@dataclass(frozen=True)
class Inputs:
    """Some items of a source, with the rows of other tables that are about them."""

    items: Sequence[TrackerItem]
    comments: Mapping[str, Sequence[Comment]]
    events: Sequence[Event]
    links: Sequence[Link]
    candidates: Sequence[Candidate]
    intents: Iterable[Intent]


def build_triage(home: Home, name: str) -> Output:
    lake, items = home.lake, read_items(home, name)
    comments = read_comments(home, name, items)
    events, links = lake.read(tracker.TRACKER_EVENTS, name), lake.read(tracker.TRACKER_LINKS, name)
    links = add_ending_links(home, name, [item.id for item in items], links)
    # Most candidates are too distant for any rule to use, so they are not kept in memory.
    all_candidates = scan(records.CANDIDATES, lake.read_arrow(records.CANDIDATES, name))
    candidates = [e for e in all_candidates if e.similarity >= SAME_TOPIC or e.signature]
    intents = scan(records.INTENTS, lake.read_arrow(records.INTENTS, name))
    tables = triage_projects(home, Inputs(items, comments, events, links, candidates, intents), {})
    open_count = sum(each.open_issues + each.open_mrs for each in tables[records.PROJECTS])
    return Output(dict(tables), {"open": open_count})


def read_comments(
    home: Home, name: str, items: Sequence[TrackerItem], item_ids: Collection[str] | None = None
) -> dict[str, list[Comment]]:
    table = tracker.TRACKER_THREADS
    return collect_comments(items, scan(table, scan_threads(home, name, table.schema.names, item_ids)))


def triage_projects(
    home: Home, inputs: Inputs, backgrounds: Mapping[str, Background]
) -> defaultdict[Table[Any], list[Any]]:
    """Triages each project of a source separately, since one export can hold several."""
    settings, intents = home.config.triage, {each.item_id: each for each in inputs.intents}
    corrections, verdicts = read_corrections(home), read_verdicts(home)
    labels, cues = LabelReader(settings.labels), load_cues(settings.cues)
    tables: defaultdict[Table[Any], list[Any]] = defaultdict(list)
    for path in sorted({item.project for item in inputs.items}):
        own = {item.id: item for item in inputs.items if item.project == path}
        background = backgrounds.get(path, Background())
        history = History(list(own.values()), inputs.comments, inputs.events, cues, background)
        links = [link for link in inputs.links if link.item_id in own or link.target_id in own]
        # If this stage is built by itself, the candidates may name items of an earlier export.
        pairs = [e for e in inputs.candidates if e.project == path and set(e.item_ids) <= own.keys()]
        project = _Project(path, own, history, links, pairs, intents, labels, cues)
        for table, rows in _triage(project, corrections, verdicts).items():
            tables[table] += rows
    tables[records.RELATIONSHIPS] = list(dict.fromkeys(tables[records.RELATIONSHIPS]))
    return tables


def _triage(
    project: _Project, corrections: Mapping[str, Correction], verdicts: Sequence[Verdict]
) -> Mapping[Table[Any], Iterable[Any]]:
    duplicates = find_duplicates(project.items, project.candidates, project.links, verdicts)
    rows = _make_rows(project, corrections)
    rows |= {each.item_id: replace(rows[each.item_id], duplicate_of=each.other_id) for each in duplicates}
    relationships = _find_relationships(project, rows, duplicates)
    fixed = defaultdict(list)
    for fix in (each for each in relationships if each.fit):
        rows[fix.item_id] = inherit_from_issue(rows[fix.item_id], rows[fix.other_id])
        fixed[fix.item_id].append(rows[fix.other_id])
    rows |= {id: inherit_upkeep(rows[id], issues) for id, issues in fixed.items()}
    ranked = _rank(project, rows, relationships)
    closed = [row for row in rows.values() if row.state is not State.OPEN]
    rows = {row.id: row for row in ranked + closed}
    issues = sum(row.entity_type is EntityType.ISSUE for row in ranked)
    unread = sum(row.model_id is None for row in ranked)
    as_of = project.history.as_of
    return {
        records.TRIAGE_ITEMS: rows.values(),
        records.RELATIONSHIPS: relationships,
        records.PATTERNS: find_patterns(rows, relationships),
        records.OPPORTUNITIES: find_opportunities(rows, project.candidates, as_of),
        records.PROJECTS: [ProjectTriage(project.name, as_of, issues, len(ranked) - issues, unread)],
        records.PARTICIPANTS: project.history.participants.values(),
    }


def _make_rows(project: _Project, corrections: Mapping[str, Correction]) -> dict[str, TriageItem]:
    still_open = {id for id, item in project.items.items() if item.state is State.OPEN}
    blockers = {
        link.target_id: link.item_id.removeprefix(project.name)
        for link in project.links
        if link.relation is Relation.BLOCKS and link.item_id in still_open
    }
    rows = {}
    for id, item in project.items.items():
        upkeep = find_upkeep(item, project.labels, project.cues)
        row = make_row(item, project.intents.get(id), project.history, upkeep)
        labels, correction = project.labels.read(item.labels), corrections.get(id, Correction())
        rows[id] = apply_precedence(row, labels, correction, blockers.get(id))
    return rows


def _find_relationships(
    project: _Project, rows: Mapping[str, TriageItem], duplicates: Sequence[Relationship]
) -> list[Relationship]:
    """Keeps one relationship for each pair of items: a duplicate, else a fix, else the first one inferred."""
    fixes = []
    for link in (each for each in project.links if each.relation is Relation.CLOSES):
        pull, issue = project.items.get(link.item_id), project.items.get(link.target_id)
        fix = Relationship(link.item_id, RelationKind.FIXES, link.target_id, Basis.TRACKER)
        if pull and issue and issue.entity_type is EntityType.ISSUE:
            change = rows[pull.id].change or Change()
            fit, detail = assess_fit(pull, change, project.history.activities[pull.id], issue, project.cues)
            fix = replace(fix, fit=fit, detail=detail)
        fixes.append(fix)
    assessed = [each for each in fixes if each.fit]
    inferred = infer_relationships(rows, assessed, project.links, project.candidates)
    kept: dict[frozenset[str], Relationship] = {}
    for each in (*duplicates, *fixes, *inferred):
        kept.setdefault(frozenset((each.item_id, each.other_id)), each)
    return list(kept.values())


def _rank(
    project: _Project, rows: Mapping[str, TriageItem], relationships: Sequence[Relationship]
) -> list[TriageItem]:
    """Returns the open items in order, each with its priority, its reasons and its next step."""
    outward, inward = defaultdict(list), defaultdict(list)
    for each in relationships:
        if each.item_id in rows and each.other_id in rows:
            outward[each.item_id].append((each.relation, rows[each.other_id]))
            inward[each.other_id].append((each.relation, rows[each.item_id]))
    scored = []
    for id, row in ((id, row) for id, row in rows.items() if row.state is State.OPEN):
        item, intent = project.items[id], project.intents.get(id)
        labels, activity = project.labels.read(item.labels), project.history.activities[id]
        context = ItemContext(row, item, labels, activity, outward[id], inward[id])
        reasons = list_reasons(context)
        action, step = choose_step(context, intent.next_step if intent else None)
        priority = sum_points(reasons)
        scored.append(replace(row, priority=priority, reasons=reasons, next_action=action, next_step=step))
    scored.sort(key=lambda row: (-sum(each.points for each in row.reasons), -row.iid, row.entity_type))
    return [replace(row, rank=rank) for rank, row in enumerate(scored, 1)]
