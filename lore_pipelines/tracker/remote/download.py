"""Brings a server's archived items up to date.

A list that is limited by date never shows a deletion. So the lists are read whole (a *sweep*, with ETags, by
which an unchanged page costs no quota) on every sync while they are short, and once a day when they are long.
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
from lore_pipelines.tracker.archive import Payload, archive_payloads, list_archived
from lore_pipelines.tracker.payloads.fields import Json
from lore_pipelines.tracker.remote.client import Client, ForbiddenError, ServerError
from lore_pipelines.tracker.remote.hosts import Feed, GitHub, GitLab, mark_object, read_update_time

SHORT_LISTS = 2000
"""Listed objects: about twenty requests."""
SWEEP_EVERY = timedelta(days=1)
_OVERLAP = timedelta(minutes=2)
_BATCH = 20
_ITEM_PATH = re.compile(r"\w+/\d+")
"""Any other location is a file of an export that once had the source's name."""
_MOST_FAILURES_IN_A_ROW = 5


class _KnownPage(BaseModel):
    etag: str | None
    next: str | None
    marks: list[tuple[str, str]]
    """Each with the path of its item."""


class _Cursor(BaseModel):
    newest: datetime | None = None
    """Everything that was updated before this is archived."""
    swept_at: datetime | None = None
    pages: dict[str, _KnownPage] = {}


def fetch_changes(home: Home, source: Source) -> list[Failure]:
    """What was fetched before an error stays archived, and is not fetched again."""
    cursor = _Cursor.model_validate_json(read_cursor(home, source) or "{}")
    with closing(Client(source)) as client:
        fetch = _Fetch(home, source, client, cursor)
        try:
            moved = fetch.run()
        finally:
            fetch.flush()
    if not fetch.failures:
        with home.ledger.write() as connection:
            save_cursor(connection, source, moved.model_dump_json())
    return fetch.failures


class _Fetch:
    def __init__(self, home: Home, source: Source, client: Client, cursor: _Cursor) -> None:
        self.home, self.source, self.client, self.cursor = home, source, client, cursor
        self.host = GitHub(client) if source.kind == "github" else GitLab(client)
        self.failures: list[Failure] = []
        self.held = {
            path: set(each.stamp.split())
            for path, each in list_archived(home, source).items()
            # Reading from the beginning also brings back what was lost.
            if cursor.newest or home.files.has(each.sha256)
        }
        self.listed: dict[str, set[str]] = defaultdict(set)
        self.fetched: dict[str, set[str]] = {}
        self.pages: dict[str, _KnownPage] = {}
        self.times: list[datetime] = []
        self.started: datetime | None = None
        self.batch: dict[str, Payload] = {}
        self.gone: list[str] = []
        self.failures_in_a_row = 0

    def run(self) -> _Cursor:
        since = self._choose_since()
        # An item gets a second turn if a list of comments shows one that its first did not bring.
        turns = set()
        for path, listed in track(self._find_changes(since), f"fetching {self.source.name}"):
            if (path, listed is None) not in turns:
                turns.add((path, listed is None))
                if not self._fetch(path, listed):
                    turns.add((path, True))
        started = self.started or self.client.server_time
        # An object that changed while the lists were read may be older than the newest one in them.
        newest = min(max(self.times), started) if self.times else self.cursor.newest
        if since:
            return self.cursor.model_copy(update={"newest": newest})
        return _Cursor(newest=newest, swept_at=datetime.now(UTC), pages=self.pages)

    def _choose_since(self) -> str | None:
        newest, swept_at = self.cursor.newest, self.cursor.swept_at
        is_short = sum(map(len, self.held.values())) <= SHORT_LISTS
        if is_short or not (newest and swept_at) or datetime.now(UTC) - swept_at > SWEEP_EVERY:
            return None
        return f"{newest - _OVERLAP:%Y-%m-%dT%H:%M:%SZ}"

    def _find_changes(self, since: str | None) -> Iterator[tuple[str, Json | None]]:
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
            # Asked for once more, since a deletion during the sweep can shift an item off its page.
            missed = [
                path
                for path, marks in self.held.items()
                if marks - self.listed[path] and path not in self.fetched
            ]
            self.gone += [path for path in missed if not _ITEM_PATH.fullmatch(path)]
            yield from ((path, None) for path in missed if _ITEM_PATH.fullmatch(path))

    def _read_feed(self, feed: Feed) -> Iterator[tuple[str, Json | None]]:
        url: str | None = feed.url
        while url and url not in self.pages:
            known = self.cursor.pages.get(url)
            # The last page is always read: if it is full, it keeps its ETag when another is added after it.
            page = self.client.get_page(url, known.etag if known and known.next else None)
            self.started = self.started or self.client.server_time
            objects = {}
            if page.objects is not None or known is None:
                known = _KnownPage(etag=page.etag, next=page.next, marks=self._mark(feed, page.objects or []))
                objects = {feed.locate(each): each for each in page.objects or () if feed.lists_items}
            self.pages[url] = known
            for path, mark in known.marks:
                self.listed[path].add(mark)
                if mark not in self.fetched.get(path, self.held.get(path, ())):
                    yield path, objects.get(path)
            url = known.next

    def _mark(self, feed: Feed, objects: list[Json]) -> list[tuple[str, str]]:
        try:
            self.times += filter(None, map(read_update_time, objects))
            return [(feed.locate(each), mark_object(each)) for each in objects]
        except (KeyError, TypeError, ValueError) as error:
            raise NetworkError(
                f"{feed.url.partition('?')[0]} lists objects that are not {self.source.kind}'s ({error!r})",
                "Check the address and the kind of the source.",
            ) from error

    def _fetch(self, path: str, listed: Json | None) -> bool:
        """False if the server failed on it."""
        try:
            item = listed or self._look_up(path)
            fetched = self.host.fetch_item(path, item, trust_counts=listed is not None) if item else None
        except (ServerError, ForbiddenError, RemoteNotFoundError) as error:
            self.failures.append(Failure(path, error.message, transient=True))
            self.failures_in_a_row += 1
            if self.failures_in_a_row == _MOST_FAILURES_IN_A_ROW:
                raise
            return False
        self.failures_in_a_row = 0
        if fetched is None:
            self.gone.append(path)
        else:
            self.fetched[path] = set(fetched.marks)
            self.batch[path] = Payload(path, " ".join(fetched.marks), json.dumps(fetched.payload).encode())
        if len(self.batch) == _BATCH:
            self.flush()
        return True

    def _look_up(self, path: str) -> Json | None:
        """A 404 is not taken for a deletion while the lists still name the item."""
        item = self.client.get_item(path)
        return self._items.get(path) if item is None and self.listed[path] else item

    @cached_property
    def _items(self) -> dict[str, Json]:
        feeds = [feed for feed in self.host.list_feeds(None) if feed.lists_items]
        return {feed.locate(each): each for feed in feeds for each in self.client.follow(feed.url)}

    def flush(self) -> None:
        archive_payloads(self.home, self.source, list(self.batch.values()), self.gone)
        self.batch, self.gone = {}, []
