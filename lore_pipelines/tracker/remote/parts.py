"""Fetches the parts that items owe, the most useful first. One that fails stays owed, and stops nothing."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

from lore_pipelines.errors import LoreError
from lore_pipelines.storage.receipt import Failure
from lore_pipelines.tracker.backlog import Gap
from lore_pipelines.tracker.remote.client import FAILED_REQUEST, Client, ForbiddenError
from lore_pipelines.tracker.remote.host import Host
from lore_pipelines.tracker.remote.stamps import ITEM, read_number
from lore_pipelines.tracker.remote.workspace import Workspace

NEWEST = 500
"""This many of the newest items get all of their parts at once, as the open ones do."""
_RETRY_RANK = 9
_LOOK_AHEAD = 100
_PATIENCE = 3
"""After this many new failures in one sync, no more time is spent on pauses between attempts."""
_GAPS = dict.fromkeys((ITEM, "comments", "review_comments", "discussions"), Gap.COMMENTS)
_GAPS |= dict.fromkeys(("files", "diffs"), Gap.FILES)


class PartFetcher:
    def __init__(self, client: Client, space: Workspace, host: Host) -> None:
        self._client, self._space, self._host = client, space, host
        self._failed = space.cursor.failed
        self._tried: dict[str, set[str]] = defaultdict(set)
        self._new_failures = 0
        self._excused: dict[str, dict[str, LoreError]] = defaultdict(dict)
        """The errors of each part that the server may not have at all, by item."""

    def plan(self, changed: Collection[str], *, with_retries: bool) -> list[tuple[str, set[str]]]:
        """Returns the steps in order, each as an item's path and the parts that wait for a later step."""
        stamps, steps = self._space.list_items(), []
        urgent = {*changed, *sorted(stamps, key=read_number)[-NEWEST:]}
        for path, stamp in stamps.items():
            is_urgent = stamp.is_open or path in urgent
            ranks = {part: 0 if is_urgent else self._host.rank(part, stamp.owed) for part in stamp.owed}
            ranks |= dict.fromkeys(stamp.owed.intersection(self._failed.get(path, ())), _RETRY_RANK)
            for rank in set(ranks.values()) - (set() if with_retries else {_RETRY_RANK}):
                later = {part for part in ranks if ranks[part] > rank}
                steps.append(((rank, not stamp.is_open, -read_number(path)), path, later))
        return [step[1:] for step in sorted(steps, key=lambda step: step[0])]

    def fetch(self, steps: list[tuple[str, set[str]]]) -> Iterator[None]:
        """Yields after each step."""
        ahead = 0
        for place, (path, later) in enumerate(steps):
            if place >= ahead:
                ahead = place + self._host.fetch_ahead(
                    [each for each, _ in steps[place : place + _LOOK_AHEAD]]
                )
            requests = self._client.requests
            while part := self._choose_part(path, later):
                self._fetch_part(path, part)
            if self._client.requests > requests or place + 1 == ahead:
                self._space.finish_step()
            yield

    def _choose_part(self, path: str, later: set[str]) -> str | None:
        stamp = self._space.stamps.get(path)
        due = stamp.owed - later - self._tried[path] if stamp else ()
        return next((part for part in self._host.parts if part in due), None)

    def _fetch_part(self, path: str, part: str) -> None:
        self._tried[path].add(part)
        is_new = part not in self._failed.get(path, ())
        self._client.is_hasty = not is_new or self._new_failures >= _PATIENCE
        try:
            self._host.fetch_part(path, part)
        except FAILED_REQUEST as error:
            if part not in self._space.cursor.served and self._host.is_optional(part, error):
                self._excused[part][path] = error
                self._space.edit(path)[1].owed.discard(part)
                return
            if is_new:
                self._new_failures += 1
                self._client.is_hasty = False
                self._client.check_alive()
            self._fail(path, part, error)
        else:
            if path in self._space.stamps:
                self._space.edit(path)[1].owed.discard(part)
                self._note_served(part)
        finally:
            self._client.is_hasty = False

    def _note_served(self, part: str) -> None:
        if part not in (served := self._space.cursor.served):
            served.append(part)
        for path, error in self._excused.pop(part, {}).items():
            if path in self._space.stamps:
                self._fail(path, part, error)

    def _fail(self, path: str, part: str, error: LoreError) -> None:
        if part not in self._space.stamps[path].owed:
            self._space.edit(path)[1].owed.add(part)
        advice = f". {error.suggestion}" if isinstance(error, ForbiddenError) else ""
        self._failed.setdefault(path, {})[part] = error.message + advice


def forget_mended(space: Workspace) -> None:
    """Keeps only the failures of parts that are still owed."""
    failed = space.cursor.failed
    for path in list(failed):
        owed = space.stamps[path].owed if path in space.stamps else ()
        failed[path] = {part: reason for part, reason in failed[path].items() if part in owed}
        if not failed[path]:
            del failed[path]


def list_part_failures(space: Workspace) -> list[Failure]:
    def describe(part: str, reason: str) -> str:
        return reason if part == ITEM else f"Read without its {part.replace('_', ' ')}: {reason}"

    return [
        Failure(space.name_item(path), "; ".join(describe(*each) for each in parts.items()), transient=True)
        for path, parts in space.cursor.failed.items()
    ]


def _list_unfinished(space: Workspace) -> Iterator[tuple[str, set[str]]]:
    """Yields the items that owe parts which have not been tried, with those parts."""
    for path, stamp in space.stamps.items():
        if not stamp.is_hidden and (owed := stamp.owed.difference(space.cursor.failed.get(path, ()))):
            yield path, owed


def count_unfinished(space: Workspace) -> int:
    return sum(1 for _ in _list_unfinished(space))


def measure_gaps(space: Workspace) -> tuple[dict[str, int], dict[str, int]]:
    """Returns how many items have each gap, and the highest number among them."""
    counts, highest = Counter[str](), dict[str, int]()
    for path, owed in _list_unfinished(space):
        for gap in {_GAPS.get(part, Gap.EVENTS) for part in owed}:
            counts[gap] += 1
            highest[gap] = max(highest.get(gap, 0), read_number(path))
    return dict(sorted(counts.items())), dict(sorted(highest.items()))
