"""How far a tracker server has been read. Every field has a default, so an older cursor still loads."""

from datetime import datetime

from pydantic import BaseModel


class KnownPage(BaseModel):
    etag: str | None
    next: str | None
    marks: list[tuple[str, str]]
    """The item's path and the mark, for each object on the page."""


class Pass(BaseModel):
    """A reading of the project's lists that a later sync can take up."""

    started: datetime | None = None
    newest: datetime | None = None
    """The latest update time among the objects that were read."""
    positions: dict[str, str | None] = {}
    """The next page of each list, or None once the list has been read."""
    pages: dict[str, KnownPage] = {}
    has_gaps: bool = False
    """Whether a list could not be read."""


class FirstReading(Pass):
    """The first pass over a GitHub project, which goes back in time by one *window* after another."""

    windows: int = 0
    """How many windows are finished."""
    item_pages: int = 0
    """How many pages of items the present window has."""
    reached: dict[str, datetime] = {}
    """The oldest creation time that each list has shown, of those that are read newest first."""
    ceiling: datetime | None = None
    """The comments from this time on were read by earlier windows."""
    highest: int = 0
    """The highest number of an item, which tells roughly how many there are."""
    hurried: int = 0
    """How many open items have had their comments fetched ahead of the lists."""
    is_cut: bool = False
    """Whether the repository's list may have left out inline comments."""
    had_archive: bool = False
    """Whether items were archived before, which may have been deleted since."""


class DiscussionWalk(BaseModel):
    """A reading of GitHub Discussions, most recently updated first, that a later sync can take up."""

    since: datetime | None = None
    after: str | None = None
    newest: datetime | None = None
    seen: list[int] = []
    total: int = 0


class DiscussionCursor(BaseModel):
    newest: datetime | None = None
    swept_at: datetime | None = None
    walk: DiscussionWalk | None = None
    failed: dict[int, str] = {}
    """Why each Discussion that is still to be fetched by itself could not be read."""


class Cursor(BaseModel):
    newest: datetime | None = None
    """Every listed object that was updated before this time is archived, or left to `first`."""
    swept_at: datetime | None = None
    pages: dict[str, KnownPage] = {}
    """The pages of the last sweep."""
    recent_pages: dict[str, KnownPage] = {}
    """The pages of the last update."""
    first: FirstReading | None = None
    update: Pass | None = None
    sweep: Pass | None = None
    failed: dict[str, dict[str, str]] = {}
    """Why a part could not be fetched, by its item's path and its name."""
    served: list[str] = []
    """The optional parts that the server is known to have. One that an item lacks is then a failure."""
    timeline_has_reviews: bool = False
    discussions: DiscussionCursor = DiscussionCursor()

    def advance(self, done: Pass) -> None:
        # An object that changed while the lists were read may be older than the newest one in them.
        if done.newest and done.started:
            reached = min(done.newest, done.started)
            self.newest = max(self.newest or reached, reached)
