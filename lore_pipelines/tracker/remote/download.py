"""Brings the archive of a tracker server up to date, as far as its rate limit allows.

A sync reads the project's lists, and archives each changed object with its item. Then it fetches the parts
that take a request for each item. It can stop anywhere, and the next sync goes on from there.

An *update* reads the lists since the last sync, which never shows a deletion. So the lists are also read in
full, which is called a *sweep*: on every sync while they are short, and once a day when they are long. Both
send ETags, so an unchanged page uses none of the rate limit.
"""

import math
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from lore_pipelines.errors import LoreError, StorageError
from lore_pipelines.home import Home
from lore_pipelines.progress import track
from lore_pipelines.sources import Source
from lore_pipelines.storage.receipt import Failure
from lore_pipelines.tracker.backlog import NO_TOKEN, Backlog, Halt, Remainder
from lore_pipelines.tracker.remote import parts
from lore_pipelines.tracker.remote.client import FAILED_REQUEST, Client, LimitError
from lore_pipelines.tracker.remote.cursor import FirstReading, KnownPage, Pass
from lore_pipelines.tracker.remote.feeds import FeedReader
from lore_pipelines.tracker.remote.first_reading import WINDOW_END, FirstReader
from lore_pipelines.tracker.remote.github import GitHub
from lore_pipelines.tracker.remote.github_discussions import DiscussionReader
from lore_pipelines.tracker.remote.gitlab import GitLab
from lore_pipelines.tracker.remote.graphql import GraphQL, QueryError, UnavailableError
from lore_pipelines.tracker.remote.stamps import ITEM
from lore_pipelines.tracker.remote.workspace import Workspace

SHORT_LISTS = 2000
"""Lists with up to this many objects, about twenty requests, are swept on every sync."""
SWEEP_EVERY = timedelta(days=1)
FIRST_ROUND_SECONDS, ROUND_SECONDS = 90, 600
"""How long a first reading goes on before it lets what has arrived be indexed."""
PART_REQUESTS = 5000
"""The most requests that one sync of GitHub spends on parts, even if the server sets no limit."""
_OVERLAP = timedelta(minutes=2)
_NEAR_LIMIT = 100
_RESET_MARGIN_SECONDS = 2


@dataclass(frozen=True)
class Fetched:
    failures: list[Failure]
    remainder: Remainder
    error: LoreError | None
    """What ended the sync. A rate limit after some progress is no error."""


def fetch_changes(home: Home, source: Source) -> Fetched:
    """Archives what changed. Whatever was fetched before an error is kept."""
    space, error, halt = Workspace(home, source), None, None
    with closing(Client(source)) as client:
        download = _Download(source, client, space)
        try:
            halt = download.run()
        except StorageError:
            raise
        except LoreError as raised:
            error = raised
        finally:
            parts.forget_mended(space)
            space.save()
    limit = error if isinstance(error, LimitError) else None if error else download.discussion_limit
    unread, unfinished = download.count_unread(), parts.count_unfinished(space)
    if limit and space.has_progressed:
        error = None
    backlog = None
    if halt or (limit and not error) or (error and (unread or unfinished)):
        halt = halt or (Halt.LIMIT if limit else Halt.ERROR)
        wait = limit.seconds + _RESET_MARGIN_SECONDS if limit and halt is Halt.LIMIT else 0
        resumes_at = datetime.now(UTC) + timedelta(seconds=wait)
        backlog = Backlog(unread, unfinished, halt, resumes_at, client.has_token, *parts.measure_gaps(space))
    failures = [*space.failures, *parts.list_part_failures(space)]
    failed = space.cursor.discussions.failed
    failures += [
        Failure(f"{source.name}#{number}", reason, transient=True) for number, reason in failed.items()
    ]
    return Fetched(failures, Remainder(backlog, download.discussion_problem), error)


class _Download:
    """One sync of a server."""

    def __init__(self, source: Source, client: Client, space: Workspace) -> None:
        self._client, self._space, self._cursor = client, space, space.cursor
        self._label = f"fetching {source.name}"
        self._graphql = GraphQL(client)
        self._host = (
            GitHub(client, space, self._graphql) if source.kind == "github" else GitLab(client, space)
        )
        self._changed: set[str] = set()
        self._is_sweep_postponed = False
        self.discussion_problem: str | None = None
        self.discussion_limit: LimitError | None = None

    def run(self) -> Halt | None:
        """Returns why it stopped with work left, unless that was an error."""
        cursor = self._cursor
        if isinstance(self._host, GitHub) and not (cursor.newest or cursor.first or cursor.swept_at):
            cursor.first = FirstReading(had_archive=bool(self._space.stamps))
        began, seconds = time.monotonic(), ROUND_SECONDS if cursor.newest else FIRST_ROUND_SECONDS
        for step in track(self._read_lists(), self._label):
            is_near_limit = self._client.remaining is not None and self._client.remaining < _NEAR_LIMIT
            if step == WINDOW_END and time.monotonic() - began >= seconds and not is_near_limit:
                return Halt.ROUND
        halt = self._fetch_parts(with_retries=True)
        if self._is_sweep_postponed and not halt:
            for _ in track(self._sweep(), self._label):
                pass
            return self._fetch_parts(with_retries=False)
        return halt

    def _fetch_parts(self, *, with_retries: bool) -> Halt | None:
        fetcher = parts.PartFetcher(self._client, self._space, self._host)
        steps = fetcher.plan(self._changed, with_retries=with_retries)
        most = self._client.requests + PART_REQUESTS if isinstance(self._host, GitHub) else math.inf
        for _ in track(fetcher.fetch(steps), self._label, len(steps)):
            if self._client.requests >= most:
                return Halt.SHARE if parts.count_unfinished(self._space) else None
        return None

    def count_unread(self) -> int:
        """Estimates how many items no list has shown yet. Deleted items still count among the numbers."""
        first, walk, stamps = self._cursor.first, self._cursor.discussions.walk, self._space.stamps
        if first:
            return max(first.highest - sum(not stamp.is_hidden for stamp in stamps.values()), 0)
        return max(walk.total - len(self._space.list_discussions()), 0) if walk else 0

    def _read_lists(self) -> Iterator[str | None]:
        cursor = self._cursor
        is_behind = bool(cursor.first or parts.count_unfinished(self._space))
        if cursor.update:
            yield from self._update()
        if cursor.newest and (is_behind or cursor.sweep or not self._is_short()):
            yield from self._update()
        if (first := cursor.first) and isinstance(self._host, GitHub):
            yield from FirstReader(self._client, self._space, self._host, first).read()
            self._space.remove_export()
            cursor.first, cursor.swept_at = (
                None,
                None if first.had_archive or first.has_gaps else datetime.now(UTC),
            )
            if first.windows:
                yield WINDOW_END
        is_due = not (cursor.newest and cursor.swept_at) or datetime.now(UTC) - cursor.swept_at > SWEEP_EVERY
        if is_due or cursor.sweep or self._is_short():
            # While parts are missing, they are a better use of the rate limit than a search for deletions.
            self._is_sweep_postponed = is_behind and bool(cursor.newest)
            yield from () if self._is_sweep_postponed else self._sweep()
        if isinstance(self._host, GitHub):
            yield from self._read_discussions()

    def _is_short(self) -> bool:
        return sum(len(stamp.marks) for stamp in self._space.list_items().values()) <= SHORT_LISTS

    def _update(self) -> Iterator[None]:
        cursor = self._cursor
        state = cursor.update = cursor.update or Pass()
        yield from self._read_feeds(state, cursor.newest and cursor.newest - _OVERLAP, cursor.recent_pages)
        cursor.update, cursor.recent_pages = None, state.pages

    def _sweep(self) -> Iterator[None]:
        cursor = self._cursor
        # The first pages of a routine sweep are no progress, even if the rate limit leaves no more.
        is_routine = self._is_short() and not (cursor.sweep or self._is_sweep_postponed)
        state = cursor.sweep = cursor.sweep or Pass()
        for _ in self._read_feeds(state, None, cursor.pages):
            self._space.has_progressed |= not is_routine
            yield
        if not state.has_gaps:
            self._doubt_unlisted(state)
        cursor.sweep, cursor.pages, cursor.swept_at = None, state.pages, datetime.now(UTC)

    def _read_feeds(
        self, state: Pass, since: datetime | None, known: Mapping[str, KnownPage]
    ) -> Iterator[None]:
        reader, feeds = FeedReader(self._client, self._space, state, known), self._host.list_feeds(since)
        refused, is_held = 0, False
        for feed in feeds:
            try:
                for _ in reader.read(feed):
                    yield
            except FAILED_REQUEST as error:
                refused += 1
                if refused == len(feeds) or not self._host.may_lack(feed, error):
                    raise
                state.has_gaps = True
                if feed.is_capped:
                    self._client.check_alive()
                    self._space.add_failure(feed.name, error.message)
                    is_held = True
        self._changed |= reader.changed
        # What a list of comments failed to show is asked for again.
        if not is_held:
            self._cursor.advance(state)

    def _doubt_unlisted(self, sweep: Pass) -> None:
        """What the lists lack is requested directly, as a deletion can shift another object off its page."""
        listed = defaultdict(set)
        for path, mark in (each for page in sweep.pages.values() for each in page.marks):
            listed[path].add(mark)
        for path, stamp in self._space.list_items().items():
            if path not in listed:
                self._space.edit(path)[1].owed.add(ITEM)
            elif unlisted := stamp.marks - listed[path]:
                self._host.doubt(path, unlisted)
        self._space.remove_export()

    def _read_discussions(self) -> Iterator[None]:
        try:
            yield from DiscussionReader(self._graphql, self._space).read(SWEEP_EVERY)
        except (QueryError, UnavailableError) as error:
            cursor = self._cursor.discussions
            self.discussion_limit = self._graphql.limit if cursor.walk or not cursor.swept_at else None
            self.discussion_problem = str(error)
            with suppress(*FAILED_REQUEST):
                if self._client.get_project().get("has_discussions") is False:
                    self.discussion_problem = self.discussion_limit = None
            if self.discussion_problem and not self._client.has_token:
                self.discussion_problem = NO_TOKEN
