"""The things that Today lists."""

from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum

from lore_pipelines.matters.enums import ItemKind as ItemKind
from lore_pipelines.matters.enums import Party


class Section(StrEnum):
    OVERDUE = "overdue"
    DUE = "due"
    """Within seven days."""
    LATER = "later"
    UNANSWERED = "unanswered"
    """Asked of the user, without a date."""
    WAITING = "waiting"
    """Someone else owes it."""
    UNSURE = "unsure"


class MarkKind(StrEnum):
    DONE = "done"
    MOVED = "moved"
    NOT_MINE = "not_mine"
    REAL = "real"
    """An unsure row is work after all."""


class Note(StrEnum):
    """Why a row is not simply as its mail, or its Task, has it."""

    MOVED_BY_USER = "moved_by_user"
    """The user chose `due`, and `other_due` is the mail's date."""
    MOVED_BY_MAIL = "moved_by_mail"
    """A later mail gave `due`, and `other_due` is the date that the user chose or approved."""
    ASKED_AGAIN = "asked_again"
    """The user had closed it, and a newer mail asks for it."""
    TURNED_DOWN = "turned_down"
    """It is unsure because the user rejected its proposal, or archived its mail."""
    WATCHED = "watched"
    """A colleague owes it to someone else, and the user has a copy."""
    REPLIED = "replied"
    """This and the following are the values of `Doubt`."""
    PASSED = "passed"
    NOT_ADDRESSED = "not_addressed"
    BULK = "bulk"
    UNDATED = "undated"


class Happening(StrEnum):
    ANSWERED = "answered"
    WITHDRAWN = "withdrawn"
    MOVED = "moved"
    DONE = "done"
    """The user marked it done, or closed its Task or Milestone."""


@dataclass(frozen=True)
class TodayItem:
    id: str
    """It stays the same when the date moves, when the request is approved, and when the lake is rebuilt."""
    section: Section
    kind: ItemKind
    title: str
    due: date | None
    communication_ids: tuple[str, ...]
    """The mails that asked for it, moved it or chased it, the first one first."""
    owed_by: Party = Party.ME
    quote: str = ""
    """The words that ask or promise it."""
    quoted_mail: str | None = None
    """The mail that has `quote`."""
    subject: str = ""
    customer: str = ""
    """The Company of its Project or of the other side, or else the other side's name or domain."""
    is_internal: bool = False
    """Whether only colleagues are in it, and it has no Company. `customer` is empty then."""
    person: str = ""
    """Who asked the user for it, or from whom the user awaits it."""
    since: date | None = None
    """The day on which it was first asked or promised."""
    days_open: int | None = None
    is_urgent: bool = False
    starts_at: datetime | None = None
    """When a meeting starts, if its invitation says."""
    ends_at: datetime | None = None
    project_code: str | None = None
    matter_code: str | None = None
    task_id: int | None = None
    milestone_id: int | None = None
    note: Note | None = None
    other_due: date | None = None
    """The date that `due` has replaced; see `Note`."""
    unclear_date: str = ""
    """The words that say when, if they could not be turned into a day."""
    change_quote: str = ""
    """The words with which the last mail moved or chased it."""
    other_quotes: tuple[str, ...] = ()
    """The other unsure sentences of its mail that the row stands for."""
    sender: str = ""
    """The address that sent its first mail, unless the user did."""
    more_from_sender: int = 0
    """How many older unsure rows of a sender of bulk mail it stands for."""
    reply_mail: str | None = None
    """The reply that may have answered it."""
    reply_quote: str = ""


@dataclass(frozen=True)
class Today:
    on: date
    items: list[TodayItem]
    """In the order of `Section`, and in each section what to do first."""
    counts: dict[Section, int]
    """The size of every section, whatever part of it `items` has."""


@dataclass(frozen=True)
class MarkedItem:
    item: TodayItem
    mark: MarkKind
    """The latest mark, which is the one that can be taken back."""
    marked_at: datetime
    day: date | None = None
    """The day to which it was moved."""


@dataclass(frozen=True)
class SettledItem:
    item: TodayItem
    what: Happening
    at: datetime
    on: date
    """The day of `at`, in the user's time zone."""
    old_due: date | None
    new_due: date | None
    """It differs from `old_due` only after a move."""
    communication_id: str | None = None
    """The mail that did it, or None if the user did."""
    quote: str = ""
    """The words that did it."""
