"""Turns an item and its discussions into an entry of the search index."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from lore_pipelines.search.section import Entry, Post, Standing
from lore_pipelines.tracker.cards import Related
from lore_pipelines.tracker.records import Discussion, EntityType, State, TrackerItem

_STANDINGS = {
    State.MERGED: Standing.IN_FORCE,
    State.OPEN: Standing.PROPOSED,
    State.CLOSED: Standing.NOT_MERGED,
}
_LATEST = datetime.max.replace(tzinfo=UTC)
_Place = tuple[str, str]
"""The IDs of a thread and of a note in it."""


def make_entry(
    item: TrackerItem, threads: Sequence[Discussion], related: Sequence[Related], settling: _Place | None
) -> Entry:
    """`settling` is the note with which the item was closed, merged or answered, if there is one."""
    is_request = item.entity_type is EntityType.MR
    fixes = (each.id for each in related if each.relation in ("closed_by", "addressed_by"))
    return Entry(
        kind=item.entity_type,
        id=item.id,
        title=item.title,
        text=item.body,
        author=item.author,
        date=item.created_at,
        project=item.project,
        url=item.url,
        posts=tuple(_list_posts(threads, settling)),
        story=() if is_request or item.state is State.OPEN else tuple(fixes),
        standing=_STANDINGS[item.state] if is_request else None,
    )


def _list_posts(threads: Sequence[Discussion], settling: _Place | None) -> Iterator[Post]:
    """Yields the item's own conversation, and then each other thread in the order in which they began."""
    for thread in sorted(threads, key=lambda t: (bool(t.root_note_id), t.notes[0].created_at or _LATEST)):
        for note in thread.notes[0 if thread.root_note_id else 1 :]:
            if note.is_speech:
                settles = (thread.id, note.id) == settling
                yield Post(note.body, note.author, note.created_at, note.url, thread.path, settles)
