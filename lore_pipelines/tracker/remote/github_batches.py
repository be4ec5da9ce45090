"""Fetches the parts of many GitHub items in one GraphQL query. What it cannot get stays owed, for REST."""

from collections.abc import Sequence

from lore_pipelines.tracker.payloads.fields import Json
from lore_pipelines.tracker.remote.graphql import (
    GraphQL,
    QueryError,
    UnavailableError,
    dig,
    list_nodes,
    read_fragments,
)
from lore_pipelines.tracker.remote.stamps import read_number
from lore_pipelines.tracker.remote.workspace import Workspace

BATCH_SIZE = 25
"""A query for this many items costs one point, and asks for at most 12,500 nodes."""
_MOST_MISSES = 6
_FIELDS = {"timeline": "timelineItems", "reviews": "reviews", "commits": "commits", "files": "files"}


class PartBatches:
    def __init__(self, graphql: GraphQL, space: Workspace) -> None:
        self._graphql, self._space = graphql, space
        self._size, self._misses = BATCH_SIZE, 0

    def fetch(self, paths: Sequence[str]) -> int:
        """Fetches the parts of the first few items, and returns how many it took on."""
        while self._misses < _MOST_MISSES:
            batch = paths[: self._size]
            stamps = self._space.stamps
            if not (wanted := [e for e in batch if e in stamps and stamps[e].owed & _FIELDS.keys()]):
                return len(batch)
            try:
                data = self._ask(wanted)
            except UnavailableError:
                break
            except QueryError:
                self._misses, self._size = self._misses + 1, max(len(batch) // 3, 1)
                if len(batch) > 1:
                    continue
                return 1
            taken = [self._take(path, data.get(f"n{read_number(path)}")) for path in wanted]
            self._misses = 0 if any(taken) else self._misses + 1
            self._size = min(2 * self._size, BATCH_SIZE)
            return len(batch)
        return len(paths)

    def _ask(self, paths: Sequence[str]) -> Json:
        fields = (
            f"n{number}: issueOrPullRequest(number: {number}) {{ ...IssueParts ...PullParts }}"
            for number in map(read_number, paths)
        )
        return self._graphql.ask_repository("\n".join(fields), read_fragments("parts")).data

    def _take(self, path: str, item: object) -> bool:
        taken = False
        for part, field in _FIELDS.items():
            nodes = list_nodes(dig(item, field))
            if nodes is None or dig(item, field, "pageInfo", "hasNextPage"):
                continue
            payload, stamp = self._space.edit(path)
            payload[part], taken = nodes, True
            stamp.owed.discard(part)
            if part == "timeline":
                # The two APIs name a bot differently, so its events would count twice.
                payload.pop("events", None)
        return taken
