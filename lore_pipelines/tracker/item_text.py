"""Reads an item's whole description and its notes, as they were written, from the lake."""

from dataclasses import dataclass
from datetime import UTC, datetime

from lore_pipelines.home import Home
from lore_pipelines.tracker.lookup import read_items, read_threads
from lore_pipelines.tracker.records import TRACKER_ITEMS, Note

_LATEST = datetime.max.replace(tzinfo=UTC)


@dataclass(frozen=True)
class ThreadNote:
    note: Note
    path: str | None
    """The file that its review thread is about."""
    is_reply: bool
    """Whether it follows another note in a thread other than the item's own conversation."""


@dataclass(frozen=True)
class ItemText:
    description: str | None
    """None if the lake does not have the item, as between the removal of a source and the next sync."""
    notes: tuple[ThreadNote, ...]
    """What people and bots wrote, in the item's own conversation and then in each other thread."""
    opening_id: str | None = None
    """The ID under which an analysis cites the description."""


def read_item_text(home: Home, item_id: str) -> ItemText:
    for source in home.lake.list_partitions(TRACKER_ITEMS):
        for item in read_items(home, source, [item_id]):
            threads = read_threads(home, source, [item_id])
            threads.sort(key=lambda each: (bool(each.root_note_id), each.notes[0].created_at or _LATEST))
            notes = (
                ThreadNote(note, thread.path, bool(thread.root_note_id and place))
                for thread in threads
                for place, note in enumerate(thread.notes)
                # The description is the first note of the item's own conversation.
                if (place or thread.root_note_id) and note.body.strip() and not note.system
            )
            opening = next((each.notes[0].id for each in threads if not each.root_note_id), None)
            return ItemText(item.body, tuple(notes), opening)
    return ItemText(None, ())
