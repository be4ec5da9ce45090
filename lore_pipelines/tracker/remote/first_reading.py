"""Reads a GitHub project for the first time: the open items, and then all from the newest back.

A *window* is a few pages of items, with the comments and events from the creation of the oldest of them on.
So after each window, the newest items have all of their comments, at about a hundred to a request.
"""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import islice

from lore_pipelines.tracker.payloads.fields import Json
from lore_pipelines.tracker.remote.client import FAILED_REQUEST, Client
from lore_pipelines.tracker.remote.cursor import FirstReading
from lore_pipelines.tracker.remote.feeds import Feed, FeedReader
from lore_pipelines.tracker.remote.github import COMMENTS, INLINE, GitHub
from lore_pipelines.tracker.remote.stamps import read_number, read_time, read_update_time
from lore_pipelines.tracker.remote.workspace import Workspace

WINDOW_END = "window"
_MOST_ITEM_PAGES = 8
_FIRST_OPEN_PAGES = 5
_ITEMS_PER_HURRIED = 100
"""Old open items get their comments one by one, for about a tenth of what the lists will cost."""
_INLINE_FEED = "pulls/comments"
_NEWEST_FIRST = {"sort": "created", "direction": "desc"}


class FirstReader:
    def __init__(self, client: Client, space: Workspace, host: GitHub, state: FirstReading) -> None:
        self._client, self._space, self._host, self._state = client, space, host, state
        self._feeds = FeedReader(client, space, state, {})

    def read(self) -> Iterator[str | None]:
        """Yields after each request, and yields `WINDOW_END` where it is best to pause."""
        state, host = self._state, self._host
        items = host.make_item_feed("issues", state="all", **_NEWEST_FIRST)
        opened = host.make_item_feed("open", state="open", **_NEWEST_FIRST)
        if not state.started:
            yield from islice(self._read(opened), _FIRST_OPEN_PAGES)
        while True:
            for _ in islice(self._read(items), min(2**state.windows, _MOST_ITEM_PAGES) - state.item_pages):
                state.item_pages += 1
                yield None
            is_last = state.positions[items.name] is None
            floor = None if is_last else state.reached.get(items.name)
            comments = host.list_comment_feeds(floor)
            for feed in comments:
                yield from self._read_comments(feed)
            for feed in host.list_detail_feeds():
                yield from self._read_details(feed, floor)
            self._make_up_for_cuts()
            if is_last:
                return
            if not state.windows:
                yield from self._read(opened)
                yield from self._hurry_open_items()
            state.windows, state.item_pages, state.ceiling = state.windows + 1, 0, floor
            for feed in comments:
                del state.positions[feed.name]
            yield WINDOW_END

    def _read_pages(self, feed: Feed) -> Iterator[list[Json]]:
        state = self._state
        for objects in self._feeds.read(feed, keeps_pages=False):
            times = [state.reached.get(feed.name), *(read_time(each, "created_at") for each in objects)]
            if oldest := min(filter(None, times), default=None):
                state.reached[feed.name] = oldest
            numbers = (each["number"] for each in objects if isinstance(each.get("number"), int))
            state.highest = max([state.highest, *numbers])
            self._space.has_progressed |= bool(objects)
            self._space.cursor.advance(state)
            yield objects

    def _read(self, feed: Feed) -> Iterator[None]:
        return (None for _ in self._read_pages(feed))

    def _read_comments(self, feed: Feed) -> Iterator[None]:
        state = self._state
        try:
            for objects in self._read_pages(feed):
                times = list(filter(None, map(read_update_time, objects)))
                if state.ceiling and times and times == sorted(times) and times[-1] > state.ceiling:
                    state.positions[feed.name] = None
                yield None
        except FAILED_REQUEST as error:
            self._client.check_alive()
            self._space.add_failure(feed.name, error.message)
            state.positions[feed.name], state.has_gaps = None, True
            state.is_cut |= feed.name == _INLINE_FEED

    def _read_details(self, feed: Feed, floor: datetime | None) -> Iterator[None]:
        """What such a list does not give, because it is capped or fails, is later fetched item by item."""
        state, pages = self._state, self._read_pages(feed)
        try:
            while (
                not (floor and state.reached.get(feed.name, floor) < floor) and next(pages, None) is not None
            ):
                yield None
        except FAILED_REQUEST:
            self._client.check_alive()
            state.positions[feed.name] = None

    def _hurry_open_items(self) -> Iterator[None]:
        state, stamps = self._state, self._space.list_items()
        lacking = (path for path, stamp in stamps.items() if stamp.is_open and COMMENTS in stamp.owed)
        allowed = max(state.highest // _ITEMS_PER_HURRIED - state.hurried, 0)
        for path in sorted(lacking, key=read_number, reverse=True)[:allowed]:
            # The lists bring these comments later in any case.
            with suppress(*FAILED_REQUEST):
                self._host.fetch_part(path, COMMENTS)
                stamps[path].owed.discard(COMMENTS)
            state.hurried += 1
            yield None

    def _make_up_for_cuts(self) -> None:
        """No list has a pull request's count of inline comments, which would show the ones that lack some."""
        self._state.is_cut |= _INLINE_FEED in self._feeds.cuts
        if self._state.is_cut and self._state.positions["issues"] is None:
            for path, stamp in self._space.list_items().items():
                if "files" in stamp.owed:
                    self._space.edit(path)[1].owed.add(INLINE)
                    self._space.finish_step()
