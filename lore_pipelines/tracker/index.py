"""A tracker's section of the search index: a searchable entry for each item, and the cards in `cards.py`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from datetime import timedelta
from typing import Any

import pyarrow as pa

from lore_pipelines.home import Home
from lore_pipelines.search.section import Card, Entry
from lore_pipelines.storage.duck import query
from lore_pipelines.text.sentences import shorten
from lore_pipelines.tracker import cards, records
from lore_pipelines.tracker.cards import Ending, Entity, Happening, NotedChange, Related, format_time
from lore_pipelines.tracker.endings import find_ending
from lore_pipelines.tracker.entries import make_entry
from lore_pipelines.tracker.lookup import read_items, read_threads
from lore_pipelines.tracker.prose import to_prose
from lore_pipelines.tracker.records import ANSWERED, Discussion, Event, Link, Relation, State, TrackerItem

_INVERSES = {
    Relation.DUPLICATES: "duplicated_by",
    Relation.SUPERSEDES: "superseded_by",
    Relation.BLOCKS: "blocked_by",
    Relation.SUB_ISSUE_OF: "parent_of",
    Relation.RELATES_TO: "relates_to",
    Relation.MENTIONS: "mentioned_by",
}
_KEYS = """
WITH ends AS (
    SELECT item_id AS id, relation, target_id AS other FROM links
    UNION ALL SELECT target_id, 'inward ' || relation, item_id FROM links
    UNION ALL SELECT item_id, 'ended', target_id FROM merges
    UNION ALL SELECT target_id, 'ended by', item_id FROM merges
), related AS (
    SELECT ends.id, sum(hash(concat_ws(' ', relation, other, state, url, title))) AS digest
    FROM ends LEFT JOIN items ON items.id = other GROUP BY ends.id
)
SELECT id AS key, hash(concat(text, threads, details, digest))::TEXT AS digest
FROM digests LEFT JOIN related USING (id)
UNION ALL SELECT DISTINCT project || $mark, '' FROM items
"""
_PROJECT_MARK = "/"
"""Ends the key of a project's card. An item's ID ends in a digit."""
_STATE_CHANGES = ("closed", "reopened", "merged")
_SUMMARY = ("id", "entity_type", "iid", "title", "state", "url")


def list_index_keys(home: Home, source: str) -> pa.Table:
    """Lists the items and projects. An item's digest covers what its card shows of related items."""
    return query(
        _KEYS,
        digests=home.lake.read_arrow(records.ITEM_DIGESTS, source),
        items=home.lake.scan(records.TRACKER_ITEMS, ["id", "project", "title", "state", "url"], [source]),
        links=home.lake.read_arrow(records.TRACKER_LINKS, source),
        merges=home.lake.read_arrow(records.CLOSING_MERGES, source),
        mark=_PROJECT_MARK,
    )


def read_index_entries(home: Home, source: str, keys: Set[str]) -> Iterator[tuple[str, Entry | Card]]:
    ids = {key for key in keys if not key.endswith(_PROJECT_MARK)}
    for key in sorted(keys - ids):
        project = key.removesuffix(_PROJECT_MARK)
        yield key, Card(cards.PROJECT, project, project)
    threads, events, related = defaultdict(list), defaultdict(list), _list_related(home, source, ids)
    for thread in read_threads(home, source, ids):
        threads[thread.item_id].append(thread)
    own_events = home.lake.read_arrow(records.TRACKER_EVENTS, source, match=("item_id", ids))
    for event in records.TRACKER_EVENTS.to_records(own_events):
        events[event.item_id].append(event)
    own_closings = home.lake.read_arrow(records.TRACKER_CLOSINGS, source, match=("item_id", ids))
    closings = {each.item_id: each for each in records.TRACKER_CLOSINGS.to_records(own_closings)}
    for item in read_items(home, source, ids):
        ending = find_ending(item, closings.get(item.id), threads[item.id], related[item.id])
        for each in _describe_item(item, threads[item.id], events[item.id], related[item.id], ending):
            yield item.id, each


def _describe_item(
    item: TrackerItem,
    threads: Sequence[Discussion],
    events: Sequence[Event],
    related: Sequence[Related],
    ending: Ending | None,
) -> Iterator[Entry | Card]:
    id = item.id
    # Only the last change of state settles an item: an earlier closing was taken back.
    last = [event for event in events if event.kind in _STATE_CHANGES][-1:]
    closing = None if item.state is State.OPEN else next(_find_noted_changes(last, threads), None)
    settling = (closing.discussion_id, closing.note_id) if closing else None
    if ending and ending.resolution == ANSWERED and ending.note_id:
        settling = id, ending.note_id
    yield make_entry(item, threads, related, settling)
    yield Card(cards.ENTITY, id, _to_entity(item), keys=(f"{item.entity_type} {item.iid}",))
    timeline = [
        Happening(
            format_time(each.created_at),
            each.kind,
            each.actor,
            None if each.kind == ANSWERED else each.detail,
        )
        for each in (Event(id, "opened", item.author, item.created_at), *events)
    ]
    changes = list(_find_noted_changes(events, threads))
    history = {"timeline": timeline, "related": related, "noted_changes": changes, "ending": ending}
    yield Card(cards.HISTORY, id, history)


def _find_noted_changes(events: Sequence[Event], threads: Sequence[Discussion]) -> Iterator[NotedChange]:
    """Pairs each closing, reopening or merge with its actor's nearest comment, if one is within an hour."""
    for event in events:
        if event.kind not in _STATE_CHANGES or not (event.actor and event.created_at):
            continue
        near = [
            (abs(note.created_at - event.created_at), thread.id, note)
            for thread in threads
            for note in thread.notes[0 if thread.root_note_id else 1 :]
            if note.is_speech and note.author == event.actor and note.created_at
        ]
        if not near:
            continue
        distance, discussion_id, note = min(near, key=lambda each: each[0])
        if distance <= timedelta(hours=1):
            yield NotedChange(
                timestamp=format_time(event.created_at),
                event_type=event.kind,
                actor=event.actor,
                discussion_id=discussion_id,
                note_id=note.id,
                noted_at=format_time(note.created_at),
                excerpt=shorten(to_prose(note.body) or note.body, 320),
                url=note.url,
            )


def _list_related(home: Home, source: str, ids: Set[str]) -> dict[str, list[Related]]:
    """Returns the related items of the given items. Each is listed once, under its strongest relation."""
    found = query(
        "FROM links WHERE item_id IN (FROM ids) OR target_id IN (FROM ids) ORDER BY item_id, target_id",
        links=home.lake.read_arrow(records.TRACKER_LINKS, source),
        ids=pa.table({"id": pa.array(ids, pa.string())}),
    )
    links = records.TRACKER_LINKS.to_records(found)
    merges = home.lake.read_arrow(
        records.CLOSING_MERGES, source, match=("target_id", {e.target_id for e in links})
    )
    ended = set(records.CLOSING_MERGES.to_tuples(merges, ("item_id", "target_id")))
    ends = {end for link in links for end in (link.item_id, link.target_id)}
    summaries = home.lake.read_arrow(records.TRACKER_ITEMS, source, _SUMMARY, ("id", ends))
    items = {row[0]: row for row in records.TRACKER_ITEMS.to_tuples(summaries, _SUMMARY)}
    related: dict[str, dict[str, Related]] = defaultdict(dict)
    strength = list(Relation)
    for link in sorted(
        links, key=lambda link: (strength.index(link.relation), (link.item_id, link.target_id) not in ended)
    ):
        source_state = items[link.item_id][_SUMMARY.index("state")] if link.item_id in items else None
        outward, inward = _name_relation(
            link, source_state, has_ended=(link.item_id, link.target_id) in ended
        )
        for own, relation, other in [
            (link.item_id, outward, link.target_id),
            (link.target_id, inward, link.item_id),
        ]:
            related[own].setdefault(other, _to_related(relation, other, items.get(other)))
    return defaultdict(list, {id: list(each.values()) for id, each in related.items()})


def _name_relation(link: Link, source_state: str | None, *, has_ended: bool) -> tuple[str, str]:
    """Names a link as seen from each end. "Fixes #7" is only an intent, unless that merge closed the item."""
    if link.relation is not Relation.CLOSES:
        return link.relation.value, _INVERSES[link.relation]
    if has_ended:
        return "closes", "closed_by"
    if source_state == State.MERGED:
        return "addresses", "addressed_by"
    return "proposed_fix_for" if source_state == State.CLOSED else "closes", "fix_proposed_in"


def _to_related(relation: str, id: str, summary: tuple[Any, ...] | None) -> Related:
    if summary:
        return Related(relation, *summary)
    mark, number = re.findall(r"([#!])(\d+)$", id)[0]
    return Related(relation, id, "mr" if mark == "!" else "issue", int(number), None, None, None)


def _to_entity(item: TrackerItem) -> Entity:
    return Entity(
        id=item.id,
        project=item.project,
        type=item.entity_type,
        iid=item.iid,
        title=item.title,
        state=item.state,
        author=item.author,
        url=item.url,
        created_at=format_time(item.created_at),
        updated_at=format_time(item.updated_at),
        closed_at=format_time(item.closed_at),
        closed_by=item.closed_by,
        resolution=item.resolution,
        labels=list(item.labels),
        assignees=list(item.assignees),
        milestone=item.milestone,
        merge_commit=item.merge_commit,
        description_excerpt=shorten(to_prose(item.body), 320),
    )
