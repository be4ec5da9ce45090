"""Finds the threads and Matters that must be routed together, so that routing them alone is exact.

Threads affect each other only through Matters, confirmed or proposed. So routing leaves a trace in the lake:
each Matter with the threads that depend on it, and each search for a Matter with its best score.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Self

import pyarrow as pa
from pyarrow import compute

from lore_pipelines.matters.records import ROUTING_SEARCHES, ROUTING_TARGETS
from lore_pipelines.matters.routing.router import Routes
from lore_pipelines.matters.routing.targets import is_rival
from lore_pipelines.stages.stage import WHOLE
from lore_pipelines.storage.arrow_rows import is_among
from lore_pipelines.storage.duck import query
from lore_pipelines.storage.lake import Lake

_MAX_PAIRS = 200_000

# Different numbers keep a mail from a Matter, unless a colleague wrote it. `is_rival` decides the rest.
_PAIRS = """
SELECT search.at AS search, target.at AS target
FROM searches AS search JOIN targets AS target USING (project_code)
WHERE coalesce(sent_at >= opens_at, true) AND coalesce(sent_at <= closes_at, true)
    AND (is_internal OR len(search.numbers) = 0 OR len(target.numbers) = 0
        OR list_has_any(search.numbers, target.numbers))
LIMIT $limit
"""


class TooWideError(Exception):
    """Raised when a change reaches so far that routing all mail is quicker."""


@dataclass(frozen=True)
class Scope:
    threads: frozenset[str] = frozenset()
    targets: frozenset[str] = frozenset()
    """The keys of confirmed and proposed Matters."""

    def __or__(self, other: "Scope") -> "Scope":
        return Scope(self.threads | other.threads, self.targets | other.targets)


@dataclass(frozen=True)
class Trace:
    """What a routing leaves behind: rows of `routing_targets` and of `routing_searches`."""

    targets: pa.Table
    searches: pa.Table

    @classmethod
    def read(cls, lake: Lake) -> Self:
        return cls(lake.read_arrow(ROUTING_TARGETS, WHOLE), lake.read_arrow(ROUTING_SEARCHES, WHOLE))

    @classmethod
    def of(cls, routes: Routes) -> Self:
        outlines = [target.outline() for target in routes.targets]
        return cls(ROUTING_TARGETS.to_arrow(outlines), ROUTING_SEARCHES.to_arrow(routes.searches))

    @classmethod
    def combine(cls, traces: Collection["Trace"]) -> Self:
        targets = pa.concat_tables(ROUTING_TARGETS.to_arrow(trace.targets) for trace in traces)
        searches = pa.concat_tables(ROUTING_SEARCHES.to_arrow(trace.searches) for trace in traces)
        # The sort is stable, so a thread's searches stay in the order in which they were made.
        return cls(targets.sort_by("key"), searches.sort_by("thread_id"))

    def connect(self, scope: Scope) -> Scope:
        """Adds every Matter that the scope's threads depend on and every thread of those, repeatedly."""
        threads = compute.list_flatten(self.targets["threads"])
        keys = self.targets["key"].take(compute.list_parent_indices(self.targets["threads"]))
        while True:
            is_reached = compute.or_(is_among(threads, scope.threads), is_among(keys, scope.targets))
            found = Scope(*(frozenset(each.filter(is_reached).to_pylist()) for each in (threads, keys)))
            if scope | found == scope:
                return scope
            scope |= found

    def leave_out(self, scope: Scope) -> "Trace":
        return Trace(
            self.targets.filter(compute.invert(is_among(self.targets["key"], scope.targets))),
            self.searches.filter(compute.invert(is_among(self.searches["thread_id"], scope.threads))),
        )

    def find_affected(self, new: "Trace") -> Scope:
        """Returns this trace's Matters that could take the new one's mail, and its threads that could go."""
        return Scope(
            frozenset(thread for thread, _ in _find_rivals(self.searches, new.targets)),
            frozenset(key for _, key in _find_rivals(new.searches, self.targets)),
        )


def _find_rivals(searches: pa.Table, targets: pa.Table) -> Iterator[tuple[str, str]]:
    """Yields a thread and a Matter's key wherever the Matter could change the result of a search."""
    if not (len(searches) and len(targets)):
        return
    pairs = query(
        _PAIRS,
        searches=_number(searches.select(["project_code", "numbers", "sent_at", "is_internal"])),
        targets=_number(targets.select(["project_code", "numbers", "opens_at", "closes_at"])),
        limit=_MAX_PAIRS,
    )
    if len(pairs) == _MAX_PAIRS:
        raise TooWideError
    left, right = compute.unique(pairs["search"]), compute.unique(pairs["target"])
    search_at = dict(zip(left.to_pylist(), ROUTING_SEARCHES.to_records(searches.take(left)), strict=True))
    target_at = dict(zip(right.to_pylist(), ROUTING_TARGETS.to_records(targets.take(right)), strict=True))
    for search, target in zip(pairs["search"].to_pylist(), pairs["target"].to_pylist(), strict=True):
        if is_rival(search_at[search], target_at[target]):
            yield search_at[search].thread_id, target_at[target].key


def _number(rows: pa.Table) -> pa.Table:
    return rows.append_column("at", pa.array(range(len(rows)), pa.int64()))
