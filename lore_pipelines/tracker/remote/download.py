"""Downloads the items that changed on a tracker server, and archives them.

A list that is filtered by date never shows a deletion. So the lists are also read in full, which is called a
*sweep*: on every sync while they are short, and once a day when they are long. A sweep sends ETags, so an
unchanged page uses none of the rate limit. `hosts.py` explains the *marks* that show which items changed.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import cached_property

from pydantic import BaseModel

from lore_pipelines.errors import NetworkError, RemoteNotFoundError
from lore_pipelines.home import Home
from lore_pipelines.progress import track
from lore_pipelines.sources import Source, read_cursor, save_cursor
from lore_pipelines.storage.receipt import Failure
from lore_pipelines.tracker.archive import Payload, archive_payloads, find_lost, list_archived
from lore_pipelines.tracker.payloads.fields import Json
from lore_pipelines.tracker.remote.client import Client, ForbiddenError, ServerError
from lore_pipelines.tracker.remote.hosts import Feed, GitHub, GitLab, hash_object, read_update_time

SHORT_LISTS = 2000
"""Lists with up to this many objects, about twenty requests, are swept on every sync."""
SWEEP_EVERY = timedelta(days=1)
_OVERLAP = timedelta(minutes=2)
_BATCH_SIZE = 20
_ITEM_PATH = re.compile(r"\w+/\d+")
"""Any other archived location is a file of an earlier export that had this source's name."""
_MAX_FAILURES_IN_A_ROW = 5


class _KnownPage(BaseModel):
    etag: str | None
    next: str | None
    marks: list[tuple[str, str]]
    """The item's path and the mark, for each object on the page."""


class _Cursor(BaseModel):
    newest: datetime | None = None
    """Everything that was updated before this time is archived."""
    swept_at: datetime | None = None
    pages: dict[str, _KnownPage] = {}


def fetch_changes(home: Home, source: Source) -> list[Failure]:
    """Archives the changed items and returns the failures. Items fetched before an error are kept."""
    cursor = _Cursor.model_validate_json(read_cursor(home, source) or "{}")
    with closing(Client(source)) as client:
        download = _Download(home, source, client, cursor)
        try:
            new_cursor = download.run()
        finally:
            download.flush()
    if not download.failures:
        with home.ledger.write() as connection:
            save_cursor(connection, source, new_cursor.model_dump_json())
    return download.failures


class _Download:
    """One sync of a server. `archived`, `listed` and `fetched` each map an item's path to its marks."""

    def __init__(self, home: Home, source: Source, client: Client, cursor: _Cursor) -> None:
        self.home, self.source, self.client, self.cursor = home, source, client, cursor
        self.host = GitHub(client) if source.kind == "github" else GitLab(client)
        self.failures: list[Failure] = []
        hashes, stamps = list_archived(home, source)
        # Without a cursor, an item whose archived file is lost is downloaded again.
        stamps |= dict.fromkeys(() if cursor.newest else find_lost(home, hashes), "")
        self.archived = {path: set(stamp.split()) for path, stamp in sorted(stamps.items())}
        self.listed: dict[str, set[str]] = defaultdict(set)
        self.fetched: dict[str, set[str]] = {}
        self.pages: dict[str, _KnownPage] = {}
        self.update_times: list[datetime] = []
        self.started: datetime | None = None
        self.batch: dict[str, Payload] = {}
        self.gone: list[str] = []
        self.failures_in_a_row = 0

    def run(self) -> _Cursor:
        since = self._choose_since()
        # An item is fetched a second time if a list of comments shows one that the first fetch missed.
        tried = set()
        for path, listed in track(self._find_changes(since), f"fetching {self.source.name}"):
            if (path, listed is None) not in tried:
                tried.add((path, listed is None))
                if not self._fetch(path, listed):
                    tried.add((path, True))
        started = self.started or self.client.server_time
        # An object that changed while the lists were read may be older than the newest one in them.
        newest = min(max(self.update_times), started) if self.update_times else self.cursor.newest
        if since:
            return self.cursor.model_copy(update={"newest": newest})
        return _Cursor(newest=newest, swept_at=datetime.now(UTC), pages=self.pages)

    def _choose_since(self) -> str | None:
        newest, swept_at = self.cursor.newest, self.cursor.swept_at
        is_short = sum(map(len, self.archived.values())) <= SHORT_LISTS
        if is_short or not (newest and swept_at) or datetime.now(UTC) - swept_at > SWEEP_EVERY:
            return None
        return f"{newest - _OVERLAP:%Y-%m-%dT%H:%M:%SZ}"

    def _find_changes(self, since: str | None) -> Iterator[tuple[str, Json | None]]:
        """Yields the path of each changed item, with the item itself if a list included it."""
        refusals = []
        feeds = list(self.host.list_feeds(since))
        for feed in feeds:
            try:
                yield from self._read_feed(feed)
            except (ForbiddenError, RemoteNotFoundError) as error:
                # A project may have its issues or its merge requests switched off.
                refusals.append(error)
                if not isinstance(self.host, GitLab) or len(refusals) == len(feeds):
                    raise
        if since is None and not refusals:
            # A missing item is requested directly, as a deletion during the sweep can shift it off its page.
            unlisted = [path for path, marks in self.archived.items() if marks - self.listed[path]]
            missed = [path for path in unlisted if path not in self.fetched]
            self.gone += [path for path in missed if not _ITEM_PATH.fullmatch(path)]
            yield from ((path, None) for path in missed if _ITEM_PATH.fullmatch(path))

    def _read_feed(self, feed: Feed) -> Iterator[tuple[str, Json | None]]:
        url: str | None = feed.url
        while url and url not in self.pages:
            known = self.cursor.pages.get(url)
            # The last page is always read, because a full page keeps its ETag when a page is added after it.
            page = self.client.get_page(url, known.etag if known and known.next else None)
            self.started = self.started or self.client.server_time
            objects = {}
            if page.objects is not None or known is None:
                marks = self._list_marks(feed, page.objects or [])
                known = _KnownPage(etag=page.etag, next=page.next, marks=marks)
                objects = {feed.locate(each): each for each in page.objects or () if feed.lists_items}
            self.pages[url] = known
            for path, mark in known.marks:
                self.listed[path].add(mark)
                if mark not in self.fetched.get(path, self.archived.get(path, ())):
                    yield path, objects.get(path)
            url = known.next

    def _list_marks(self, feed: Feed, objects: list[Json]) -> list[tuple[str, str]]:
        try:
            self.update_times += filter(None, map(read_update_time, objects))
            return [(feed.locate(each), hash_object(each)) for each in objects]
        except (KeyError, TypeError, ValueError) as error:
            raise NetworkError(
                f"{feed.url.partition('?')[0]} lists objects that are not {self.source.kind}'s ({error!r})",
                "Check the address and the kind of the source.",
            ) from error

    def _fetch(self, path: str, listed: Json | None) -> bool:
        """Fetches one item for the archive. Returns False if the server failed on it."""
        try:
            item = listed or self._look_up(path)
            fetched = self.host.fetch_item(path, item, trust_counts=listed is not None) if item else None
        except (ServerError, ForbiddenError, RemoteNotFoundError) as error:
            self.failures.append(Failure(path, error.message, transient=True))
            self.failures_in_a_row += 1
            if self.failures_in_a_row == _MAX_FAILURES_IN_A_ROW:
                raise
            return False
        self.failures_in_a_row = 0
        if fetched is None:
            self.gone.append(path)
        else:
            self.fetched[path] = set(fetched.marks)
            self.batch[path] = Payload(path, " ".join(fetched.marks), json.dumps(fetched.payload).encode())
        if len(self.batch) == _BATCH_SIZE:
            self.flush()
        return True

    def _look_up(self, path: str) -> Json | None:
        """Returns an item, or None if it is deleted. A 404 is not trusted while a list has the item."""
        item = self.client.get_item(path)
        return self._items.get(path) if item is None and self.listed[path] else item

    @cached_property
    def _items(self) -> dict[str, Json]:
        feeds = [feed for feed in self.host.list_feeds(None) if feed.lists_items]
        return {feed.locate(each): each for feed in feeds for each in self.client.follow(feed.url)}

    def flush(self) -> None:
        archive_payloads(self.home, self.source, list(self.batch.values()), self.gone)
        self.batch, self.gone = {}, []
