"""A tracker's section of the search index: a searchable entry for each item, and the cards in `cards.py`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta

from lore_pipelines.home import Home
from lore_pipelines.search.section import Card, Entry
from lore_pipelines.text.sentences import shorten
from lore_pipelines.tracker import cards, records
from lore_pipelines.tracker.cards import Entity, Happening, NotedChange, Related, format_time
from lore_pipelines.tracker.prose import to_prose
from lore_pipelines.tracker.records import Discussion, Event, Relation, TrackerItem

_INVERSES = {
    Relation.CLOSES: "closed_by",
    Relation.DUPLICATES: "duplicated_by",
    Relation.BLOCKS: "blocked_by",
    Relation.RELATES_TO: "relates_to",
    Relation.MENTIONS: "mentioned_by",
}


def read_index_entries(home: Home, source: str) -> Iterator[Entry | Card]:
    items = {item.id: item for item in home.lake.read(records.TRACKER_ITEMS, source)}
    threads, events, related = defaultdict(list), defaultdict(list), _list_related(home, source, items)
    for thread in home.lake.read(records.TRACKER_THREADS, source):
        threads[thread.item_id].append(thread)
    for event in home.lake.read(records.TRACKER_EVENTS, source):
        events[event.item_id].append(event)
    for project in sorted({item.project for item in items.values()}):
        yield Card(cards.PROJECT, project, project)
    for id, item in items.items():
        speech = [note.body for thread in threads[id] for note in thread.notes if note.is_speech]
        text = "\n\n".join([item.body, *speech] if item.by_bot else speech)
        yield Entry(
            item.entity_type, id, item.title, text, item.author, item.created_at, item.project, item.url
        )
        yield Card(cards.ENTITY, id, _to_entity(item), keys=(f"{item.entity_type} {item.iid}",))
        timeline = [
            Happening(format_time(each.created_at), each.kind, each.actor, each.detail)
            for each in (Event(id, "opened", item.author, item.created_at), *events[id])
        ]
        changes = list(_find_noted_changes(events[id], threads[id]))
        history = {"timeline": timeline, "related": related[id], "noted_changes": changes}
        yield Card(cards.HISTORY, id, history)


def _find_noted_changes(events: Sequence[Event], threads: Sequence[Discussion]) -> Iterator[NotedChange]:
    """Pairs each closing, reopening or merge with its actor's nearest comment, if one is within an hour."""
    for event in events:
        if event.kind not in ("closed", "reopened", "merged") or not (event.actor and event.created_at):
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


def _list_related(home: Home, source: str, items: Mapping[str, TrackerItem]) -> dict[str, list[Related]]:
    """Returns the related items of each item. Each is listed once, under its strongest relation."""
    related: dict[str, dict[str, Related]] = defaultdict(dict)
    strength = list(Relation)
    links = home.lake.read(records.TRACKER_LINKS, source)
    for link in sorted(links, key=lambda link: strength.index(link.relation)):
        for own, relation, other in [
            (link.item_id, link.relation.value, link.target_id),
            (link.target_id, _INVERSES[link.relation], link.item_id),
        ]:
            related[own].setdefault(other, _to_related(relation, other, items.get(other)))
    return defaultdict(list, {id: list(each.values()) for id, each in related.items()})


def _to_related(relation: str, id: str, item: TrackerItem | None) -> Related:
    if item:
        return Related(relation, id, item.entity_type, item.iid, item.title, item.state, item.url)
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
