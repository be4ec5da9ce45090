"""Joins the drafts of an item, from all of the payloads that have a part of it, into the item's rows."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any

from lore_pipelines.hashes import hash_bytes
from lore_pipelines.months import to_month
from lore_pipelines.storage.arrow_rows import keep_rows
from lore_pipelines.storage.lake_table import Table
from lore_pipelines.tracker import records
from lore_pipelines.tracker.closings import read_closing
from lore_pipelines.tracker.digests import digest_item, digest_thread
from lore_pipelines.tracker.drafts import Contents, Draft, Post
from lore_pipelines.tracker.links import list_pointers
from lore_pipelines.tracker.origins import Layout
from lore_pipelines.tracker.records import Discussion, DiscussionKind, Event, Note, State, TrackerItem

_EARLIEST = datetime.min.replace(tzinfo=UTC)


def assemble_items(
    layout: Layout, ids: Collection[str], read: Callable[[str], Contents]
) -> dict[Table[Any], list[Any]]:
    """Returns the rows of the given items. `read` gives the contents of the payload at a location."""
    rows: dict[Table[Any], list[Any]] = defaultdict(list)
    for draft in _join_drafts(layout, ids, read):
        events = _list_events(draft)
        item = _fill_closed_by(draft.item, events)
        threads = sorted(_list_discussions(draft), key=attrgetter("month"))
        digests = list(map(digest_thread, threads))
        rows[records.TRACKER_ITEMS].append(item)
        rows[records.ITEM_DIGESTS].append(digest_item(item, digests, events))
        rows[records.TRACKER_THREADS] += threads
        rows[records.THREAD_DIGESTS] += digests
        rows[records.TRACKER_EVENTS] += events
        closing = read_closing(item, _list_comments(threads), events)
        rows[records.TRACKER_CLOSINGS] += [closing] if closing else []
        rows[records.TRACKER_POINTERS] += list_pointers(draft, threads, closing)
    return rows


def _list_comments(threads: Sequence[Discussion]) -> list[Note]:
    """Returns an item's notes that are not on a line of code, oldest first, without its description."""
    talks = (thread for thread in threads if thread.kind is DiscussionKind.CONVERSATION)
    notes = (note for thread in talks for note in thread.notes[0 if thread.root_note_id else 1 :])
    return sorted(notes, key=lambda note: note.created_at or _EARLIEST)


def _join_drafts(layout: Layout, ids: Collection[str], read: Callable[[str], Contents]) -> Iterator[Draft]:
    parts = keep_rows(layout.parts, "item_id", ids).to_pylist()
    owners = {part["item_key"]: part["item_id"] for part in parts if part["project"] is None}
    copies, detached = defaultdict(list), defaultdict(list)
    for contents in map(read, sorted({part["location"] for part in parts})):
        for draft in contents.drafts:
            item = draft.item
            project = layout.name if item.project in ("", layout.main) else item.project
            if (id := records.make_item_id(project, item.entity_type, item.iid)) in ids:
                copies[id, project].append(draft)
        for post in contents.detached_posts:
            detached[owners.get(post.item_key)].append(post)
    for (id, project), versions in copies.items():
        draft = _merge(versions)
        item = replace(draft.item, id=id, project=project)
        yield replace(draft, item=item, posts=(*draft.posts, *detached[id]))


def _merge(versions: Sequence[Draft]) -> Draft:
    """Merges the copies of one item. The newest wins, and older copies fill its gaps.

    Copies arise because GitHub also lists a pull request among the issues, with different fields.
    """
    newest, *older = sorted(versions, key=lambda draft: draft.item.updated_at or _EARLIEST)[::-1]
    for other in older:
        item = newest.item
        fillable = ["head_commit", "commits", "files", "author_association"]
        fillable += ["merge_commit", "closed_by", "resolution"] if other.item.state is item.state else []
        kinds = {(post.kind, bool(post.note.verdict)) for post in newest.posts}
        filled = {name: getattr(item, name) or getattr(other.item, name) for name in fillable}
        newest = replace(
            newest,
            item=replace(item, **filled),
            posts=(*newest.posts, *(p for p in other.posts if (p.kind, bool(p.note.verdict)) not in kinds)),
            events=(*newest.events, *other.events),
            mentioning_commits=(*newest.mentioning_commits, *other.mentioning_commits),
            references=(*newest.references, *other.references),
        )
    return newest


def _list_events(draft: Draft) -> list[Event]:
    item = draft.item
    events = [replace(event, item_id=item.id) for event in dict.fromkeys(draft.events)]
    if item.state is not State.OPEN and item.closed_at and all(e.kind != item.state for e in events):
        events.append(Event(item.id, item.state.value, item.closed_by, item.closed_at, item.merge_commit))
    if item.state is State.MERGED and item.closed_at:
        # GitHub also reports a merge as a closing, which is dropped here.
        merged_at = item.closed_at
        events = [e for e in events if e.kind != "closed" or (e.created_at or merged_at) < merged_at]
    return sorted(events, key=lambda event: event.created_at or _EARLIEST)


def _fill_closed_by(item: TrackerItem, events: Sequence[Event]) -> TrackerItem:
    closers = [event.actor for event in events if event.kind == item.state]
    return replace(item, closed_by=closers[-1]) if closers and not item.closed_by else item


def _list_discussions(draft: Draft) -> Iterator[Discussion]:
    item = draft.item
    threads: dict[str | None, list[Post]] = {None: []}
    for post in sorted(_assign_ids(item, draft.posts), key=lambda post: post.note.created_at or _EARLIEST):
        threads.setdefault(post.thread, []).append(post)
    # Items and comments are numbered separately, so a comment may have the same ID as its item.
    opening_id = draft.opening_id
    if not opening_id or any(post.note.id == opening_id for post in threads[None]):
        opening_id = _make_note_id(item, item.author, item.created_at, 0)
    opening = Note(
        opening_id,
        item.author,
        item.created_at,
        item.body,
        item.url,
        item.author_association,
        by_bot=item.by_bot,
    )
    threads[None].insert(0, Post(opening))
    for thread, posts in threads.items():
        first = posts[0]
        # A thread without an ID, or with only a diff position (`@12`), takes the ID of its first note.
        yield Discussion(
            id=item.id if thread is None else f"{item.id}/{first.note.id if thread[:1] in '@' else thread}",
            item_id=item.id,
            project=item.project,
            entity_type=item.entity_type,
            iid=item.iid,
            kind=first.kind,
            title=item.title,
            root_note_id=None if thread is None else first.note.id,
            path=first.path,
            resolved=first.resolved,
            month=to_month(first.note.created_at or item.created_at),
            notes=tuple(post.note for post in posts),
        )


def _assign_ids(item: TrackerItem, posts: Iterable[Post]) -> Iterator[Post]:
    """Gives an ID to each note that lacks one, and drops a note that the export lists twice."""
    seen: set[tuple[DiscussionKind, str]] = set()
    ordinals: Counter[tuple[str | None, datetime | None]] = Counter()
    for post in posts:
        note = post.note
        if not note.id:
            ordinals[note.author, note.created_at] += 1
            made = _make_note_id(item, note.author, note.created_at, ordinals[note.author, note.created_at])
            yield replace(post, note=replace(note, id=made, url=note.url or item.url))
        elif (post.kind, note.id) not in seen:
            seen.add((post.kind, note.id))
            yield post


def _make_note_id(item: TrackerItem, author: str | None, written: datetime | None, ordinal: int) -> str:
    """Makes a stable ID for a note. `ordinal` separates a review's comments, which share author and time."""
    time = written.isoformat() if written else ""
    parts = f"{item.entity_type} {item.iid}\n{author or ''}\n{time}\n{ordinal}"
    return f"n{hash_bytes(parts.encode())[:15]}"
