"""The `triage` stage: joins readings, candidates, history and corrections, for each project of a source."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from lore_pipelines.home import Home
from lore_pipelines.stages.stage import Output
from lore_pipelines.storage.lake_table import Table
from lore_pipelines.tracker import records as tracker
from lore_pipelines.tracker.records import EntityType, Link, Relation, State, TrackerItem
from lore_pipelines.triage import records
from lore_pipelines.triage.corrections import Correction, Verdict, read_corrections, read_verdicts
from lore_pipelines.triage.cues import Cues, load_cues
from lore_pipelines.triage.duplicates.clusters import find_duplicates
from lore_pipelines.triage.enums import Basis, Tie
from lore_pipelines.triage.history import Activity, History, collect_remarks
from lore_pipelines.triage.item_context import Situation
from lore_pipelines.triage.labels import LabelReader
from lore_pipelines.triage.next_step import choose_step
from lore_pipelines.triage.patterns import SAME_TOPIC, find_opportunities, find_patterns
from lore_pipelines.triage.precedence import inherit, settle_item
from lore_pipelines.triage.priority import add_up, list_reasons
from lore_pipelines.triage.records import Candidate, Change, Intent, ProjectTriage, Relationship, TriageItem
from lore_pipelines.triage.relationships import assess_fit, infer_relationships
from lore_pipelines.triage.table_scan import scan


@dataclass(frozen=True)
class _Project:
    name: str
    items: Mapping[str, TrackerItem]
    history: History
    activities: Mapping[str, Activity]
    links: Sequence[Link]
    candidates: Sequence[Candidate]
    intents: Mapping[str, Intent]
    labels: LabelReader
    cues: Cues


def build_triage(home: Home, name: str) -> Output:
    lake, settings = home.lake, home.config.triage
    items = list(scan(lake, tracker.TRACKER_ITEMS, name))
    remarks = collect_remarks(items, scan(lake, tracker.TRACKER_THREADS, name))
    events, links = lake.read(tracker.TRACKER_EVENTS, name), lake.read(tracker.TRACKER_LINKS, name)
    intents = {each.item_id: each for each in scan(lake, records.INTENTS, name)}
    # No rule goes by the others, which are most of them.
    candidates = [
        each
        for each in scan(lake, records.CANDIDATES, name)
        if each.similarity >= SAME_TOPIC or each.signature
    ]
    corrections, verdicts = read_corrections(home), read_verdicts(home)
    labels, cues = LabelReader(settings.labels), load_cues(settings.cues)
    tables: defaultdict[Table[Any], list[Any]] = defaultdict(list)
    for path in sorted({item.project for item in items}):
        own = {item.id: item for item in items if item.project == path}
        known = {(item.entity_type, item.iid) for item in own.values()}
        history = History(list(own.values()), remarks, events, cues)
        project = _Project(
            name=path,
            items=own,
            history=history,
            activities={id: history.describe(item) for id, item in own.items()},
            links=[link for link in links if link.item_id in own or link.target_id in own],
            # The candidates may be of an earlier export, if this stage is built by itself.
            candidates=[
                each
                for each in candidates
                if each.project == path
                and {(each.entity_type, each.iid), (each.entity_type, each.other_iid)} <= known
            ],
            intents=intents,
            labels=labels,
            cues=cues,
        )
        for table, rows in _triage(project, corrections, verdicts).items():
            tables[table] += rows
    tables[records.RELATIONSHIPS] = list(dict.fromkeys(tables[records.RELATIONSHIPS]))
    return Output(
        dict(tables), {"open": sum(each.open_issues + each.open_mrs for each in tables[records.PROJECTS])}
    )


def _triage(
    project: _Project, corrections: Mapping[str, Correction], verdicts: Sequence[Verdict]
) -> Mapping[Table[Any], Iterable[Any]]:
    duplicates = find_duplicates(project.items, project.candidates, project.links, verdicts)
    rows = _settle(project, corrections)
    rows |= {each.item_id: replace(rows[each.item_id], duplicate_of=each.other_id) for each in duplicates}
    relationships = _relate(project, rows, duplicates)
    for fix in (each for each in relationships if each.fit):
        rows[fix.item_id] = inherit(rows[fix.item_id], rows[fix.other_id])
    ranked = _rank(project, rows, relationships)
    rows = {row.id: row for row in ranked} | {
        id: row for id, row in rows.items() if row.state is not State.OPEN
    }
    issues = sum(row.entity_type is EntityType.ISSUE for row in ranked)
    unread = sum(row.model_id is None for row in ranked)
    as_of = project.history.as_of
    return {
        records.TRIAGE_ITEMS: rows.values(),
        records.RELATIONSHIPS: relationships,
        records.PATTERNS: find_patterns(rows, relationships),
        records.OPPORTUNITIES: find_opportunities(rows, project.candidates, as_of),
        records.PROJECTS: [ProjectTriage(project.name, as_of, issues, len(ranked) - issues, unread)],
    }


def _settle(project: _Project, corrections: Mapping[str, Correction]) -> dict[str, TriageItem]:
    still_open = {id for id, item in project.items.items() if item.state is State.OPEN}
    blockers = {
        link.target_id: link.item_id.removeprefix(project.name)
        for link in project.links
        if link.relation is Relation.BLOCKS and link.item_id in still_open
    }
    return {
        id: settle_item(
            item,
            project.intents.get(id),
            project.labels.read(item.labels),
            corrections.get(id, Correction()),
            project.activities[id],
            project.history.assess_standing(item, project.activities[id]),
            blockers.get(id),
        )
        for id, item in project.items.items()
    }


def _relate(
    project: _Project, rows: Mapping[str, TriageItem], duplicates: Sequence[Relationship]
) -> list[Relationship]:
    """Two items are related once, in the most telling way."""
    fixes = []
    for link in (each for each in project.links if each.relation is Relation.CLOSES):
        pull, issue = project.items.get(link.item_id), project.items.get(link.target_id)
        fix = Relationship(link.item_id, Tie.FIXES, link.target_id, Basis.TRACKER)
        if pull and issue and issue.entity_type is EntityType.ISSUE:
            change = rows[pull.id].change or Change()
            fit, detail = assess_fit(pull, change, project.activities[pull.id], issue, project.cues)
            fix = replace(fix, fit=fit, detail=detail)
        fixes.append(fix)
    inferred = infer_relationships(
        rows, [each for each in fixes if each.fit], project.links, project.candidates
    )
    kept: dict[frozenset[str], Relationship] = {}
    for each in (*duplicates, *fixes, *inferred):
        kept.setdefault(frozenset((each.item_id, each.other_id)), each)
    return list(kept.values())


def _rank(
    project: _Project, rows: Mapping[str, TriageItem], relationships: Sequence[Relationship]
) -> list[TriageItem]:
    outward, inward = defaultdict(list), defaultdict(list)
    for each in relationships:
        if each.item_id in rows and each.other_id in rows:
            outward[each.item_id].append((each, rows[each.other_id]))
            inward[each.other_id].append((each, rows[each.item_id]))
    weighed = []
    for id, row in ((id, row) for id, row in rows.items() if row.state is State.OPEN):
        item, activity, intent = project.items[id], project.activities[id], project.intents.get(id)
        situation = Situation(
            row=row,
            item=item,
            labels=project.labels.read(item.labels),
            activity=activity,
            idle_days=project.history.count_days(activity.active_at),
            age_days=project.history.count_days(item.created_at),
            is_vouched_for=any(map(project.history.is_trusted, activity.approvers)),
            suggestion=intent.next_step if intent else None,
            outward=outward[id],
            inward=inward[id],
        )
        reasons, (action, step) = list_reasons(situation), choose_step(situation)
        weighed.append(
            replace(row, priority=add_up(reasons), reasons=reasons, next_action=action, next_step=step)
        )
    weighed.sort(key=lambda row: (-sum(each.points for each in row.reasons), -row.iid, row.entity_type))
    return [replace(row, rank=rank) for rank, row in enumerate(weighed, 1)]
