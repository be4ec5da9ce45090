"""The records and lake tables of trackers and chats.

`discussions`, `discussion_digests` and `thread_hashes` are partitioned by month, and the others by source.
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


ItemId = Annotated[str, "The item's ID: `group/repo#42` for an issue, `group/repo!7` for a merge request."]
ItemType = Annotated[EntityType, "`issue`, or `mr` for a merge request."]
Role = Annotated[str | None, "The author's role on GitHub: owner, member, contributor…"]
Month = Annotated[str, "The month of the discussion's first note."]


@dataclass(frozen=True)
class Commit:
    sha: str
    message: str


@dataclass(frozen=True)
class TrackerItem:
    """An issue or a merge request. A field that the source does not provide is null or empty."""

    id: ItemId
    project: Annotated[str, "The path of the item's project."]
    entity_type: ItemType
    iid: Annotated[int, "The item's number in its project."]
    title: Annotated[str, "The item's title."]
    body: Annotated[str, "The item's description, as it was written."]
    state: Annotated[State, "`open`, `closed` or `merged`."]
    author: Annotated[str | None, "Who opened the item."] = None
    author_association: Role = None
    by_bot: Annotated[bool, "Whether a bot opened the item."] = False
    url: Annotated[str | None, "The item's page on the tracker."] = None
    created_at: Annotated[datetime | None, "When the item was opened."] = None
    updated_at: Annotated[datetime | None, "When the tracker last recorded a change to the item."] = None
    closed_at: Annotated[datetime | None, "When it was closed or merged."] = None
    closed_by: Annotated[str | None, "Who closed or merged it."] = None
    resolution: Annotated[str | None, "Why it was closed, in the tracker's words."] = None
    labels: Annotated[tuple[str, ...], "The item's labels on the tracker."] = ()
    assignees: Annotated[tuple[str, ...], "Who the item is assigned to."] = ()
    milestone: Annotated[str | None, "The title of the item's milestone."] = None
    draft: Annotated[bool, "Whether a merge request is marked as a draft."] = False
    merge_commit: Annotated[str | None, "The merge or squash commit, once the request is merged."] = None
    head_commit: Annotated[str | None, "The last commit on a merge request's branch."] = None
    commits: Annotated[tuple[Commit, ...], "The hash and message of each commit of a merge request."] = ()
    files: Annotated[tuple[str, ...], "The paths that a merge request changes."] = ()


class DiscussionKind(StrEnum):
    CONVERSATION = "conversation"
    REVIEW = "review"


@dataclass(frozen=True)
class Note:
    """A comment, the text of a review, or the opening post of an item."""

    id: Annotated[str, "The tracker's ID, or else a hash of the item, the author and the time."]
    author: Annotated[str | None, "Who wrote the note."]
    created_at: Annotated[datetime | None, "When the note was written."]
    body: Annotated[str, "The note's text, as it was written."]
    url: Annotated[str | None, "The note's address at its source."] = None
    author_association: Role = None
    system: Annotated[bool, "Whether the tracker itself wrote the note."] = False
    by_bot: Annotated[bool, "Whether a bot wrote the note."] = False
    verdict: Annotated[str | None, "`approved` or `changes_requested`, for a review's text."] = None

    @property
    def is_speech(self) -> bool:
        """Whether a person wrote the note, and it is not empty."""
        return not (self.system or self.by_bot) and bool(self.body.strip())


@dataclass(frozen=True)
class Discussion:
    """A thread of notes: an item's own conversation, a review thread, a GitLab thread or a chat thread."""

    id: Annotated[
        str, "`ITEM` for an item's own conversation, `ITEM/THREAD` for another, `SOURCE:THREAD` in a chat."
    ]
    item_id: Annotated[str, "The ID of the item that the thread is on. A chat thread has its own ID here."]
    project: Annotated[str, "The path of the item's project, or the name of a chat source."]
    entity_type: Annotated[EntityType | None, "`issue`, or `mr` for a merge request. Null in a chat."]
    iid: Annotated[int | None, "The item's number in its project. Null in a chat."]
    kind: Annotated[DiscussionKind, "`review` for a thread on a line of code, or else `conversation`."]
    title: Annotated[str, "The title of the item, or of the chat thread."]
    root_note_id: Annotated[str | None, "The first comment's ID; null if the item's own post opens it."]
    path: Annotated[str | None, "The file that a review thread is about."]
    resolved: Annotated[bool | None, "Whether the thread is resolved; null if the tracker does not say."]
    month: Month
    notes: Annotated[tuple[Note, ...], "The notes, oldest first."]


ANSWERED = "answered"
"""The resolution of a GitHub Discussion with a chosen answer, and the event that has that note's ID."""


@dataclass(frozen=True)
class Event:
    item_id: ItemId
    kind: Annotated[str, "closed, reopened, merged, labeled, unlabeled, approved, renamed…"]
    actor: Annotated[str | None, "Who made the change."]
    created_at: Annotated[datetime | None, "When the change was made."]
    detail: Annotated[str | None, "The label, milestone, person, title or commit concerned."] = None


class Relation(StrEnum):
    CLOSES = "closes"
    DUPLICATES = "duplicates"
    SUPERSEDES = "supersedes"
    BLOCKS = "blocks"
    SUB_ISSUE_OF = "sub_issue_of"
    RELATES_TO = "relates_to"
    MENTIONS = "mentions"


RelationName = Annotated[
    Relation, "`closes`, `duplicates`, `supersedes`, `blocks`, `sub_issue_of`, `relates_to` or `mentions`."
]


@dataclass(frozen=True)
class Link:
    """`item_id` closes, duplicates, supersedes, blocks, is part of, relates to or mentions `target_id`.

    A pair of items has one link, with the first of these relations that applies.
    """

    item_id: ItemId
    relation: RelationName
    target_id: Annotated[str, "Either end may be an item of a project that Lore does not read."]


@dataclass(frozen=True)
class ClosingMerge:
    """A `closes` link that took effect. The link alone says only that someone meant it to."""

    item_id: Annotated[str, "The ID of the merged request."]
    target_id: Annotated[str, "The ID of the item that its merge closed."]


class Basis(StrEnum):
    RECORD = "record"
    TEXT = "text"
    JIRA_KEY = "jira_key"


@dataclass(frozen=True)
class Pointer:
    """What one item says about another, which may not exist. Links are resolved from these."""

    item_id: ItemId
    relation: RelationName
    inward: Annotated[bool, "Whether it is the other item that closes, duplicates or blocks this one."]
    basis: Annotated[Basis, "`record` if the tracker recorded it. `text` or `jira_key` if someone wrote it."]
    project: Annotated[str, "The other item's project as it was written, or empty for the same one."] = ""
    entity_type: Annotated[EntityType | None, "The other item's type, as it was written."] = None
    iid: Annotated[int | None, "The other item's number."] = None
    shares_numbers: Annotated[bool, "Whether the number may belong to either type, as on GitHub."] = False
    sha: Annotated[str | None, "A commit that closes or mentions the item, in place of a number."] = None
    in_closing_note: Annotated[bool, "Whether it is written in the item's closing comment."] = False


@dataclass(frozen=True)
class Closing:
    """The last close of an item that was not merged, as far as the item itself tells."""

    item_id: ItemId
    closed_at: Annotated[datetime | None, "When the item was last closed."]
    reopened_at: Annotated[datetime | None, "When it was last reopened, if it ever was."]
    commit: Annotated[str | None, "The commit that the tracker says closed it."]
    named_commit: Annotated[str | None, "The commit that the closing comment names as the fix."]
    note_id: Annotated[str | None, "The closing comment: the note that best says why it was closed."]
    author: Annotated[str | None, "Who wrote that note."]
    url: Annotated[str | None, "The address of that note."]
    quote: Annotated[str | None, "The words of that note that say why."]
    is_at_close: Annotated[bool, "Whether that note was written with the close, and not earlier."]
    decides: Annotated[bool, "Whether the quotation states a choice."]
    is_duplicate: Annotated[bool, "Whether the item was closed as a duplicate."]
    is_declined: Annotated[bool, "Whether it was closed as a duplicate, or as something not to be done."]
    has_own_reason: Annotated[bool, "Whether people chose or refused something in the hour before the close."]


@dataclass(frozen=True)
class ItemDigest:
    """Tells cheaply which items changed, and in which part. Links are left out, as their table is small."""

    id: ItemId
    entity_type: ItemType
    text: Annotated[str, "A hash of the item's title and body."]
    threads: Annotated[str, "A hash of the item's discussions, with all of their notes."]
    details: Annotated[str, "A hash of the item's other columns, and of its events."]


@dataclass(frozen=True)
class ThreadDigest:
    """Tells cheaply which discussions changed."""

    id: Annotated[str, "The discussion's ID."]
    item_id: ItemId
    month: Month
    note_count: Annotated[int, "The number of its notes."]
    digest: Annotated[int, "A hash of the whole discussion."]


@dataclass(frozen=True)
class MonthHash:
    month: Annotated[str, "A month in which discussions began."]
    hash: Annotated[str, "A hash of one source's discussions that began in the month."]


Location = Annotated[str, "A file of an export, or an item of a server."]


@dataclass(frozen=True)
class ParsedPayload:
    location: Location
    sha256: Annotated[str, "The hash of the payload that the source's rows were made from."]


@dataclass(frozen=True)
class Origin:
    """One thing in a payload: a copy of an item, comments on an item, or a failure."""

    location: Location
    item_key: Annotated[str, "The key by which comments that are listed apart refer to their item."] = ""
    project: Annotated[str | None, "The project that the item names. Null if this is not an item."] = None
    entity_type: Annotated[EntityType | None, "The item's type."] = None
    iid: Annotated[int | None, "The item's number."] = None
    failed_part: Annotated[str | None, "The part of the payload that could not be read."] = None
    reason: Annotated[str | None, "Why it could not be read."] = None


@dataclass(frozen=True)
class ThreadHash:
    discussion_id: Annotated[str, "The discussion's ID."]
    notes_hash: Annotated[str, "SHA-256 of `id:body` and a newline for each note, in the order of the IDs."]
    speech_count: Annotated[int, "The number of notes by people. A thread without any is not analysed."]


TRACKER_ITEMS = Table("tracker_items", TrackerItem, rows_per_group=1024)
TRACKER_THREADS = Table("tracker_threads", Discussion, rows_per_group=1024)
"""By far the largest table. Read it only through `lookup.py`, as `REVISED_THREADS` overrides its rows."""
REVISED_THREADS = Table("revised_threads", Discussion, rows_per_group=1024)
"""All discussions of the items that changed since `TRACKER_THREADS` was written."""
TRACKER_EVENTS = Table("tracker_events", Event)
TRACKER_POINTERS = Table("tracker_pointers", Pointer)
TRACKER_CLOSINGS = Table("tracker_closings", Closing)
TRACKER_LINKS = Table("tracker_links", Link)
CLOSING_MERGES = Table("closing_merges", ClosingMerge)
TRACKER_MONTHS = Table("tracker_months", MonthHash)
PARSED_PAYLOADS = Table("parsed_payloads", ParsedPayload)
TRACKER_ORIGINS = Table("tracker_origins", Origin)
ITEM_DIGESTS = Table("item_digests", ItemDigest)
THREAD_DIGESTS = Table("thread_digests", ThreadDigest)
CHAT_THREADS = Table("chat_threads", Discussion, rows_per_group=1024)
CHAT_DIGESTS = Table("chat_digests", ThreadDigest)
CHAT_MONTHS = Table("chat_months", MonthHash)
DISCUSSIONS = Table("discussions", Discussion)
DISCUSSION_DIGESTS = Table("discussion_digests", ThreadDigest)
THREAD_HASHES = Table("thread_hashes", ThreadHash)
