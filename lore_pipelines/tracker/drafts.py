"""The records that every payload parser returns, which `assembly.py` then joins into complete items."""

from dataclasses import dataclass, field

from lore_pipelines.errors import InputError
from lore_pipelines.storage.receipt import Failure
from lore_pipelines.tracker.records import DiscussionKind, EntityType, Event, Note, Relation, TrackerItem


class NotAnExportError(InputError):
    def __init__(self, name: str) -> None:
        super().__init__(
            f"{name} holds no issue or merge request that Lore recognises",
            "Give JSON from GitHub, GitLab or `gh` (with number and title), a backup folder, an IETF"
            " archive.json, or CSV from Jira or Bugzilla (with Summary and Issue key, Issue id or Bug ID).",
        )


@dataclass(frozen=True)
class Post:
    """A note and the thread that it belongs to. The note's ID is empty if the export gives none."""

    note: Note
    thread: str | None = None
    """The thread's ID, or None for the item's own conversation."""
    kind: DiscussionKind = DiscussionKind.CONVERSATION
    path: str | None = None
    resolved: bool | None = None
    item_key: str = ""
    """The `Draft.item_key` of its item, if the comment is listed separately."""


@dataclass(frozen=True)
class Reference:
    """A relation to another item, which may turn out not to exist."""

    relation: Relation
    project: str
    """The other item's project, or empty if both items are in the same one."""
    entity_type: EntityType
    iid: int
    inward: bool = False
    """Whether it is the other item that closes, duplicates or blocks this one."""


@dataclass(frozen=True)
class Draft:
    """An item as one payload describes it.

    The item's ID is still empty, in its events too. Its project is the one that the payload names, if any.
    """

    item: TrackerItem
    opening_id: str = ""
    posts: tuple[Post, ...] = ()
    events: tuple[Event, ...] = ()
    references: tuple[Reference, ...] = ()
    item_key: str = ""
    """The key by which a comment that is listed separately refers to the item. Empty for a spreadsheet."""
    shares_numbers: bool = False
    """Whether `#7` may be a merge request, as on GitHub."""
    mentioning_commits: tuple[str, ...] = ()
    """The hashes of the commits whose messages name the item, as the tracker recorded them."""


@dataclass
class Contents:
    """Everything that was read from one payload."""

    drafts: list[Draft] = field(default_factory=list)
    detached_posts: list[Post] = field(default_factory=list)
    """The comments that are listed separately from their items."""
    failures: list[Failure] = field(default_factory=list)
