"""The types with which a subject declares its part of the search index."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum, StrEnum
from typing import TYPE_CHECKING

from lore_pipelines.home import Home

if TYPE_CHECKING:
    import pyarrow as pa


DEFAULT_KINDS = ("mail", "issue", "mr", "decision", "interview", "thread")
"""The kinds that `lore search` looks in unless it is told otherwise."""
KINDS = (*DEFAULT_KINDS, "commit", "changelog", "note", "matter", "task", "document", "project")
"""Every kind of entry. A `thread` is a chat's, and a `note` is a work log's."""
HASHED_KINDS = ("mail", "commit")
"""The kinds whose ID is a hash, of which the start is enough."""
REVERT_CARD = "reverted_request"
"""The kind of the card with which a repository gives the commit that reverted a tracker's merged request."""


def expand_kinds(given: Sequence[str]) -> Sequence[str]:
    """Returns the kinds that a user's choice stands for, in which `all` means every kind."""
    return KINDS if "all" in given else given


class Standing(StrEnum):
    """What became of the change or the decision that an entry describes."""

    IN_FORCE = "in_force"
    """A merged request, a commit on the branch, or a decision that holds."""
    PROPOSED = "proposed"
    NOT_MERGED = "not_merged"
    REJECTED = "rejected"
    REVERTED = "reverted"
    SUPERSEDED = "superseded"


@dataclass(frozen=True)
class Post:
    """One note of a thread, which has an author, a time and a link of its own."""

    text: str
    author: str | None = None
    date: datetime | None = None
    url: str | None = None
    place: str | None = None
    """Where in the item the note is, such as the file that a review thread is about."""
    settles: bool = False
    """Whether its author closed or merged the item with it."""


@dataclass(frozen=True)
class Entry:
    """One thing that a search can find."""

    kind: str
    """One of `KINDS`."""
    id: str
    title: str
    text: str
    author: str | None = None
    date: datetime | None = None
    project: str | None = None
    url: str | None = None
    quoted: str = ""
    """Quoted earlier messages. A match here ranks below a match in `text`."""
    attachments: tuple[tuple[str, str], ...] = ()
    """The name and the text of each attachment."""
    posts: tuple[Post, ...] = ()
    """The notes that follow `text`, which is then the opening post."""
    story: tuple[str, ...] = ()
    """The IDs of the entries that carry this one out, or that it was made from.

    An issue names the merged requests that closed it, a commit its request, and a decision its sources.
    Entries that name each other, or the same ID, are one story.
    """
    standing: Standing | None = None
    replaced_by: str | None = None
    """The ID of the commit that reverted the entry, or of the decision that superseded it."""


class Role(IntEnum):
    """The part of an entry that a chunk of indexed text comes from."""

    TEXT = 0
    ATTACHMENT = 1
    QUOTED = 2


@dataclass(frozen=True)
class Card:
    """A precomputed JSON document, which commands such as `lore why` look up by ID or by key."""

    kind: str
    id: str
    body: object
    keys: tuple[str, ...] = ()


@dataclass(frozen=True)
class Label:
    """A name by which a search can select the entry with this ID, which may be in any section.

    An entry has at most one label, and changing it does not index the entry's text again.
    """

    id: str
    name: str


Content = Entry | Card | Label


@dataclass(frozen=True)
class IndexSection:
    """One subject's part of the index, of which a changed partition is read whole. See `KeyedSection`."""

    name: str
    reads: tuple[str, ...]
    """The names of the assets that the section is built from."""
    fingerprint: Callable[[Home], Mapping[str, str]]
    """Works like `Stage.fingerprint`. Only partitions whose fingerprint changed are read again."""
    read: Callable[[Home, str], Iterable[Content]]
    version: int = 1


@dataclass(frozen=True)
class KeyedSection:
    """One subject's part of the index, of which only the keys that changed are read again.

    A key, such as the ID of a message, owns any number of entries and cards. When its digest changes they are
    replaced, and when it is gone they are deleted.
    """

    name: str
    reads: tuple[str, ...]
    """The names of the assets that the section is built from."""
    fingerprint: Callable[[Home], Mapping[str, str]]
    """Works like `Stage.fingerprint`. Only partitions whose fingerprint changed have their keys listed."""
    list_keys: Callable[[Home, str], "pa.Table"]
    """Lists a partition's keys cheaply: a unique text `key`, and a `digest` of all that is read for it.

    The digest is text, bytes or a whole number.
    """
    read_keys: Callable[[Home, str, frozenset[str]], Iterable[tuple[str, Content]]]
    """Yields the entries and cards of some keys, each with its key. It is given 50,000 keys at most."""
    version: int = 1
    """Increase this when the same digest would give other entries or cards."""


Section = IndexSection | KeyedSection
