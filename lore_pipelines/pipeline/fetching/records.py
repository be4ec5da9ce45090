"""What the fetcher orders, what its child processes report, and the state that pages show."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from pathlib import Path


class Job(StrEnum):
    """Jobs of different kinds run side by side, so that a slow one never keeps new mail waiting."""

    FETCH = "fetch"
    DOWNLOAD = "download"
    ENCODE = "encode"


class Activity(StrEnum):
    CHECKING = "checking"
    FETCHING = "fetching"
    READING_WORK_LOG = "reading_work_log"
    READING_MAIL = "reading_mail"
    SORTING_MAIL = "sorting_mail"
    FINDING_REQUESTS = "finding_requests"
    READING_OTHERS = "reading_others"
    INDEXING = "indexing"
    ENCODING = "encoding"
    DOWNLOADING = "downloading"


@dataclass(frozen=True)
class Problem:
    code: str
    message: str
    suggestion: str = ""
    is_flagged: bool = False
    """Whether the warning about a failing source or model explains it already."""


@dataclass(frozen=True)
class Backlog:
    """Older mail that is left for the next round, so that recent mail reaches Today first."""

    before: str
    """The oldest month that the rounds so far have covered."""
    messages: int
    """How many messages the next round adds, in whole months."""


@dataclass(frozen=True)
class Progress:
    activity: Activity
    source: str | None = None
    done: int = 0
    total: int | None = None


@dataclass(frozen=True)
class Change:
    """Says that the record has changed, so that open pages are behind."""


@dataclass(frozen=True)
class Outcome:
    error: Problem | None = None
    failing_sources: tuple[str, ...] = ()
    """The sources and model providers that every page warns of."""
    is_refused: bool = False
    """Whether any server stands by its refusal of a password."""
    notes: tuple[str, ...] = ()
    """Why some work was left undone, although nothing failed."""
    has_sources: bool = True
    has_more: bool = False
    """Whether another round should follow at once."""
    resumes_at: float | None = None
    """When a partly read tracker can go on, in seconds since the epoch."""
    backlog: Backlog | None = None
    needs_encoding: bool = False
    spent_budget: str | None = None
    """The day and the amount of a budget that could not pay for another call."""
    mark: str | None = None
    """A hash of the mail and its readings, which shows the next fetch what `lore run` has added meanwhile."""


@dataclass(frozen=True)
class Order:
    job: Job
    root: Path
    config_path: Path
    parent_id: int
    retries_refused: bool = False
    """Whether to try a password that was refused a short while ago, as a person has asked for this fetch."""
    last: Outcome = Outcome()
    """How the fetch before this one ended."""


Report = Progress | Change | Outcome


@dataclass(frozen=True)
class FetchState:
    running: bool
    """Whether any job is under way, or is about to start."""
    fetching: bool
    """Whether sources are being read. Once this is false, Today has all that was found."""
    downloading: bool
    activity: Activity | None
    source: str | None
    """The source that is being fetched."""
    done: int
    total: int | None
    """`done` and `total` measure the present activity, in a unit of its own. A download counts megabytes."""
    finished_at: datetime | None
    """When the last fetch ended, well or not."""
    next_at: datetime | None
    error: Problem | None
    """Why the last fetch failed."""
    failing_sources: tuple[str, ...]
    download_error: Problem | None
    encoding_error: Problem | None
    notes: tuple[str, ...]
    has_sources: bool
    revision: str
    """Changes whenever a fetch has brought something new."""
