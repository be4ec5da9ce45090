"""Reads the pages of a project's lists, called *feeds*, and puts each changed object into its item."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from urllib.parse import urlencode

import httpx2

from lore_pipelines.errors import NetworkError
from lore_pipelines.tracker.payloads.fields import Json
from lore_pipelines.tracker.remote.client import Client, ServerError
from lore_pipelines.tracker.remote.cursor import KnownPage, Pass
from lore_pipelines.tracker.remote.page_sizes import PAGE_SIZE, is_first_page
from lore_pipelines.tracker.remote.stamps import hash_object, read_time, read_update_time
from lore_pipelines.tracker.remote.workspace import Workspace

_SECOND = timedelta(seconds=1)


@dataclass(frozen=True)
class Feed:
    name: str
    url: str
    locate: Callable[[Json], str]
    """Returns the path of the item that a listed object is or belongs to."""
    merge: Callable[[str, Json], None]
    """Puts a listed object into the item with that path."""
    mark: Callable[[Json], str] = hash_object
    is_capped: bool = False
    """Whether the server ends the list early. Such a list is sorted by update time, and paged by `since`."""


def build_url(client: Client, path: str, **query: str | datetime | None) -> str:
    given = {name: _format(value) for name, value in query.items() if value}
    return f"{client.api}/{path}?{urlencode({**given, 'per_page': PAGE_SIZE})}"


def _format(value: str | datetime) -> str:
    return value if isinstance(value, str) else f"{value:%Y-%m-%dT%H:%M:%SZ}"


def _read_since(url: str) -> datetime | None:
    return read_time(dict(httpx2.URL(url).params), "since")


class FeedReader:
    """Reads pages for one pass. `known` has the pages of the last such pass, with their ETags."""

    def __init__(self, client: Client, space: Workspace, state: Pass, known: Mapping[str, KnownPage]) -> None:
        self._client, self._space, self._state, self._known = client, space, state, known
        self.changed: set[str] = set()
        self.cuts: dict[str, datetime] = {}
        """For a capped feed, a second that seems to have more objects than the server will list."""
        self._starts = {(url.partition("?")[0], since) for url in known if (since := _read_since(url))}
        self._last: dict[str, datetime] = {}
        self._longest = 0

    def read(self, feed: Feed, *, keeps_pages: bool = True) -> Iterator[list[Json]]:
        """Yields the objects of each page from the feed's position on. An unchanged page yields none."""
        state, seen = self._state, set()
        while url := state.positions.setdefault(feed.name, feed.url):
            seen.add(url)
            page, objects = self._read_page(feed, url)
            state.started = state.started or self._client.server_time
            state.newest = max(filter(None, [state.newest, *map(read_update_time, objects)]), default=None)
            state.positions[feed.name] = None if page.next in seen else page.next
            if keeps_pages:
                state.pages[url] = page
            self._space.finish_step()
            yield objects

    def _read_page(self, feed: Feed, url: str) -> tuple[KnownPage, list[Json]]:
        known = self._known.get(url)
        # The last page is always read, because a full page keeps its ETag when a page is added after it.
        is_archived = known and known.next and all(self._space.has_mark(*each) for each in known.marks)
        try:
            page = self._client.get_page(url, known.etag if known and is_archived else None)
        except ServerError as error:
            if error.status != 422 or is_first_page(httpx2.URL(url)) or feed.name not in self._last:
                raise
            last = self.cuts[feed.name] = self._last[feed.name]
            return KnownPage(etag=None, next=_restart(feed, last + _SECOND), marks=[]), []
        if page.objects is None and known:
            return known, []
        objects = page.objects or []
        following = self._page_by_time(feed, url, objects, page.next) if feed.is_capped else page.next
        return KnownPage(etag=page.etag, next=following, marks=self._merge(feed, objects)), objects

    def _merge(self, feed: Feed, objects: list[Json]) -> list[tuple[str, str]]:
        marks, strangers = [], []
        for each in objects:
            try:
                path, mark = feed.locate(each), feed.mark(each)
            except (AttributeError, KeyError, TypeError, ValueError) as error:
                strangers.append(f"object {each.get('id', '')} does not say which item it is of ({error!r})")
                continue
            marks.append((path, mark))
            if not self._space.has_mark(path, mark):
                feed.merge(path, each)
                self.changed.add(path)
        if strangers and not marks and not self._state.newest:
            raise NetworkError(
                f"{feed.url.partition('?')[0]} does not list what this kind of tracker does: {strangers[0]}",
                "Check the address and the kind of the source.",
            )
        for reason in strangers:
            self._space.add_failure(feed.name, reason)
        return marks

    def _page_by_time(self, feed: Feed, url: str, objects: list[Json], link: str | None) -> str | None:
        """Returns the next page of a capped feed. Only the objects of one second are paged by `link`."""
        times, since = list(filter(None, map(read_update_time, objects))), _read_since(url)
        if not times or times != sorted(times) or (since and times[0] < since):
            # The server does not sort or filter as it was asked to.
            return link
        self._last[feed.name], self._longest = times[-1], max(self._longest, len(objects))
        if not link and is_first_page(httpx2.URL(url)) and len(objects) != PAGE_SIZE:
            return None
        # The last second may go on in the next page, and servers differ in whether `since` is included.
        start = times[-1] - _SECOND
        if since is None or since < start:
            # Where the last pass began a page, the page may still have its ETag.
            address = feed.url.partition("?")[0]
            earlier = (at for each, at in self._starts if each == address and times[0] < at <= start)
            return _restart(feed, max(earlier, default=start))
        if not link and len(objects) == self._longest:
            self.cuts[feed.name] = times[-1]
        return link or _restart(feed, times[-1] + _SECOND)


def _restart(feed: Feed, since: datetime) -> str:
    return str(httpx2.URL(feed.url).copy_set_param("since", _format(since)))
