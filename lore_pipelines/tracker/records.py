"""The records and lake tables of trackers.

`discussions` and `thread_hashes` are partitioned by month, and the other tables by source.
"""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Annotated

from lore_pipelines.storage.lake_table import Table


class EntityType(StrEnum):
    ISSUE = "issue"
    MR = "mr"


class State(StrEnum):
    OPEN = "open"
    CLOSED = "closed"
    MERGED = "merged"


def make_item_id(project: str, entity_type: EntityType, iid: int) -> str:
    """Returns the ID of an item, such as `group/repo#42` or `group/repo!7`."""
    return f"{project}{'!' if entity_type is EntityType.MR else '#'}{iid}"


@dataclass(frozen=True)
class Commit:
    sha: str
    message: str


@dataclass(frozen=True)
class TrackerItem:
    """An issue or a merge request. A field that the source does not provide is null or empty."""

    id: Annotated[str, "`group/repo#42` for an issue, `group/repo!7` for a merge request."]
    project: str
    entity_type: EntityType
    iid: int
    title: str
    body: str
    state: State
    author: str | None = None
    author_association: Annotated[str | None, "The author's role on GitHub: owner, member, contributor…"] = (
        None
    )
    by_bot: bool = False
    url: str | None = None
    created_at: datetime | None = None
    updated_at: datetime | None = None
    closed_at: Annotated[datetime | None, "When it was closed or merged."] = None
    closed_by: str | None = None
    resolution: Annotated[str | None, "Why it was closed, in the tracker's words."] = None
    labels: tuple[str, ...] = ()
    assignees: tuple[str, ...] = ()
    milestone: str | None = None
    draft: bool = False
    merge_commit: Annotated[str | None, "The merge or squash commit, once the request is merged."] = None
    head_commit: str | None = None
    commits: tuple[Commit, ...] = ()
    files: Annotated[tuple[str, ...], "The paths that a merge request changes."] = ()


class DiscussionKind(StrEnum):
    CONVERSATION = "conversation"
    REVIEW = "review"


@dataclass(frozen=True)
class Note:
    """A comment, the text of a review, or the opening post of an item."""

    id: Annotated[str, "The tracker's ID, or else a hash of the item, the author and the time."]
    author: str | None
    created_at: datetime | None
    body: str
    url: str | None = None
    author_association: str | None = None
    system: Annotated[bool, "Whether the tracker itself wrote the note."] = False
    by_bot: bool = False
    verdict: Annotated[str | None, "`approved` or `changes_requested`, if the note is a review's text."] = (
        None
    )

    @property
    def is_speech(self) -> bool:
        """Whether a person wrote the note, and it is not empty."""
        return not (self.system or self.by_bot) and bool(self.body.strip())


@dataclass(frozen=True)
class Discussion:
    """A thread of notes: an item's own conversation, a review thread or a GitLab thread."""

    id: Annotated[str, "The item's ID for its own conversation; `ITEM/THREAD` for any other thread."]
    item_id: str
    project: str
    entity_type: EntityType
    iid: int
    kind: DiscussionKind
    title: Annotated[str, "The title of the item."]
    root_note_id: Annotated[str | None, "The first comment's ID; null if the item's own post opens it."]
    path: Annotated[str | None, "The file that a review thread is about."]
    resolved: Annotated[bool | None, "Whether the thread is resolved; null if the tracker does not say."]
    month: Annotated[str, "The month of the first note."]
    notes: Annotated[tuple[Note, ...], "The notes, oldest first."]


@dataclass(frozen=True)
class Event:
    item_id: str
    kind: Annotated[str, "closed, reopened, merged, labeled, unlabeled, approved, renamed…"]
    actor: str | None
    created_at: datetime | None
    detail: Annotated[str | None, "The label, milestone, person, title or commit concerned."] = None


class Relation(StrEnum):
    CLOSES = "closes"
    DUPLICATES = "duplicates"
    BLOCKS = "blocks"
    RELATES_TO = "relates_to"
    MENTIONS = "mentions"


@dataclass(frozen=True)
class Link:
    """`item_id` closes, duplicates, blocks, relates to or mentions `target_id`.

    A pair of items has one link, with the first of these relations that applies.
    """

    item_id: str
    relation: Relation
    target_id: Annotated[str, "Either end may be an item of a project that Lore does not read."]


@dataclass(frozen=True)
class ItemDigest:
    """Tells cheaply which items changed, and in which part. Links are left out, as their table is small."""

    id: Annotated[str, "The item's ID."]
    entity_type: Annotated[EntityType, "`issue`, or `mr` for a merge request."]
    text: Annotated[str, "A hash of the item's title and body."]
    threads: Annotated[str, "A hash of the item's discussions, with all of their notes."]
    details: Annotated[str, "A hash of the item's other columns, and of its events."]


@dataclass(frozen=True)
class MonthHash:
    month: str
    hash: Annotated[str, "A hash of one source's discussions that began in the month."]


@dataclass(frozen=True)
class Origin:
    hash: Annotated[str, "A hash of the archived payloads that a source's rows were made from."]


@dataclass(frozen=True)
class ThreadHash:
    discussion_id: str
    notes_hash: Annotated[str, "SHA-256 of `id:body` and a newline for each note, in the order of the IDs."]
    speech_count: Annotated[int, "The number of notes by people. A thread without any is not analysed."]


TRACKER_ITEMS = Table("tracker_items", TrackerItem)
ITEM_DIGESTS = Table("item_digests", ItemDigest)
TRACKER_THREADS = Table("tracker_threads", Discussion)
"""By far the largest table. Read it only through `lookup.py`, which knows how it is stored."""
TRACKER_EVENTS = Table("tracker_events", Event)
TRACKER_LINKS = Table("tracker_links", Link)
TRACKER_MONTHS = Table("tracker_months", MonthHash)
TRACKER_ORIGINS = Table("tracker_origins", Origin)
DISCUSSIONS = Table("discussions", Discussion)
THREAD_HASHES = Table("thread_hashes", ThreadHash)
