"""The cards that the search index stores about a tracker item, for `lore explain`.

Times are ISO 8601 strings in UTC.
"""

from dataclasses import dataclass
from datetime import datetime

PROJECT, ENTITY, HISTORY = "tracker_project", "tracker_entity", "tracker_history"


def format_time(moment: datetime | None) -> str | None:
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}" if moment else None


@dataclass(frozen=True)
class Entity:
    """An issue or a merge request, without its discussions."""

    id: str
    project: str
    type: str
    iid: int
    title: str
    state: str
    author: str | None
    url: str | None
    created_at: str | None
    updated_at: str | None
    closed_at: str | None
    closed_by: str | None
    resolution: str | None
    labels: list[str]
    assignees: list[str]
    milestone: str | None
    merge_commit: str | None
    description_excerpt: str


@dataclass(frozen=True)
class Happening:
    """An event on the timeline of an item."""

    timestamp: str | None
    event_type: str
    actor: str | None
    detail: str | None


@dataclass(frozen=True)
class NotedChange:
    """A change of state, with the note that the same person wrote within an hour of it."""

    timestamp: str | None
    event_type: str
    actor: str | None
    discussion_id: str
    note_id: str
    noted_at: str | None
    excerpt: str
    url: str | None


@dataclass(frozen=True)
class Related:
    relation: str
    """The relation as seen from the item that is explained, such as `closes` or `closed_by`.

    Only the merged request that ended the item is `closed_by`. Another merged one that says it fixes the item
    is `addressed_by`, and one that is not merged is `fix_proposed_in`.
    """
    id: str
    type: str
    iid: int
    title: str | None
    """The title, state and URL are null for an item of a project that Lore does not read."""
    state: str | None
    url: str | None


@dataclass(frozen=True)
class Ending:
    """How an item that is no longer open came to its end. It rests on the tracker's facts, not on a model."""

    how: str
    """`merged` (a merged request), `commit` (a commit with no request), `duplicate`, `comment` (the closing
    comment) or `closed` (nothing says why)."""
    item_id: str | None = None
    """The merged request, the commit's hash or the original of a duplicate. For `comment` and `closed`, the
    request that took the place of one that was not merged, if it is known."""
    quote: str | None = None
    """The words that say why, as they were written, but with each Markdown link reduced to its text."""
    url: str | None = None
    """The address of `item_id`, or of the comment if `how` is `comment`."""
    title: str | None = None
    """The title of `item_id`, if Lore has read that item."""
    actor: str | None = None
    """Who wrote `quote`, or else who closed or merged the item."""
    date: str | None = None
    """When the item was last closed or merged."""
    resolution: str | None = None
    """The tracker's own word for it, such as `not_planned` or `won't fix`."""
    note_id: str | None = None
    """The note that `quote` is from."""
    note_url: str | None = None
    decides: bool = False
    """Whether `quote` states a choice, such as to turn the item down, and not only that it is done."""
