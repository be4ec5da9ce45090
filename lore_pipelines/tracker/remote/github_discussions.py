"""Archives a repository's GitHub Discussions, which only the GraphQL API has."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta

from lore_pipelines.hashes import hash_values
from lore_pipelines.tracker.payloads.fields import Json
from lore_pipelines.tracker.remote.cursor import DiscussionWalk
from lore_pipelines.tracker.remote.graphql import (
    GraphQL,
    QueryError,
    dig,
    find_next,
    list_nodes,
    read_fragments,
)
from lore_pipelines.tracker.remote.stamps import Stamp, read_number, read_time
from lore_pipelines.tracker.remote.workspace import Workspace

PAGE_SIZE = 25
"""A page of this many whole Discussions costs 6 points, and asks for 11,275 nodes."""
_FIRST_PAGE_OF_UPDATE = 5
_SHORT_LIST = 2 * PAGE_SIZE
_OVERLAP = timedelta(minutes=2)
_LIST = """discussions(first: $first, after: $after, orderBy: {field: UPDATED_AT, direction: DESC}) {
  totalCount pageInfo { hasNextPage endCursor } nodes { %s }
}"""
_ONE = "discussion(number: $number) { %s }"
_REPLIES = """query($id: ID!, $after: String) { node(id: $id) { ... on DiscussionComment {
  replies(first: 100, after: $after) { pageInfo { hasNextPage endCursor } nodes { ...Said } }
} } }"""


class DiscussionReader:
    """Its methods raise `QueryError` or `UnavailableError` if the Discussions cannot be listed."""

    def __init__(self, graphql: GraphQL, space: Workspace) -> None:
        self._graphql, self._space, self._cursor = graphql, space, space.cursor.discussions
        # A query may define only the fragments that it uses. Each uses those above it in the file.
        said, talk, whole = read_fragments("discussions").split("\n\n")
        self._said, self._talk, self._whole = said, f"{said}\n{talk}", f"{said}\n{talk}\n{whole}"
        self._tried: set[int] = set()

    def read(self, sweep_every: timedelta) -> Iterator[None]:
        """Yields after each page."""
        cursor = self._cursor
        if cursor.walk:
            yield from self._walk(cursor.walk)
        is_due = not cursor.swept_at or datetime.now(UTC) - cursor.swept_at > sweep_every
        is_sweep = is_due or not cursor.newest or len(self._space.list_discussions()) <= _SHORT_LIST
        yield from self._walk(
            DiscussionWalk(since=cursor.newest - _OVERLAP if cursor.newest and not is_sweep else None)
        )
        for number in sorted(cursor.failed.keys() - self._tried):
            self._fetch(number)
            yield

    def _walk(self, walk: DiscussionWalk) -> Iterator[None]:
        cursor, cursors = self._cursor, {walk.after}
        while True:
            page, are_whole = self._list(walk)
            nodes = [each for each in page["nodes"] if isinstance(dig(each, "number"), int)]
            times = [read_time(each, "updatedAt") for each in nodes]
            recent = [
                e for e, at in zip(nodes, times, strict=True) if not (walk.since and at and at < walk.since)
            ]
            for node in recent:
                self._fetch(node["number"], node if are_whole else None)
            walk.seen += [each["number"] for each in recent]
            walk.newest = max(filter(None, [walk.newest, *times]), default=None)
            walk.total = page.get("totalCount") or 0
            if len(recent) < len(nodes) or (after := find_next(page)) in (None, *cursors):
                break
            cursors.add(after)
            walk.after, cursor.walk = after, walk
            self._space.finish_step()
            yield
        if not walk.since:
            # One that was updated during the walk has moved to a page that was already read.
            for number in sorted(set(map(read_number, self._space.list_discussions())) - set(walk.seen)):
                self._fetch(number)
            cursor.swept_at = datetime.now(UTC)
        cursor.newest, cursor.walk = walk.newest or cursor.newest, None

    def _list(self, walk: DiscussionWalk) -> tuple[Json, bool]:
        """Returns the next page, and whether it has whole Discussions. If one fails, it has only numbers."""
        size = _FIRST_PAGE_OF_UPDATE if walk.since and not walk.after else PAGE_SIZE
        types, place = "$first: Int!, $after: String", {"first": size, "after": walk.after}
        try:
            whole = self._graphql.ask_repository(_LIST % "...Whole", self._whole, types, **place)
        except QueryError:
            pass
        else:
            if list_nodes(whole.data.get("discussions")) is not None:
                return whole.data["discussions"], True
        answer = self._graphql.ask_repository(_LIST % "number updatedAt", "", types, **place)
        if not isinstance(nodes := dig(answer.data, "discussions", "nodes"), list):
            raise QueryError(answer.reason)
        if None in nodes:
            self._space.add_failure("discussions", f"A Discussion could not be listed: {answer.reason}")
        return answer.data["discussions"], False

    def _fetch(self, number: int, listed: Json | None = None) -> None:
        """Archives one Discussion with all that could be read of it, and notes why the rest could not."""
        path, failed = f"discussions/{number}", self._cursor.failed
        self._tried.add(number)
        discussion = listed
        try:
            if discussion := listed or self._look_up(number):
                self._complete(discussion)
        except QueryError as error:
            failed[number] = str(error)
            if not discussion or path in self._space.stamps:
                return
        else:
            failed.pop(number, None)
        if not discussion:
            self._space.remove(path)
        elif not self._space.has_mark(path, mark := hash_values(discussion)[:10]):
            payload, _ = self._space.edit(path)
            payload.clear()
            payload |= {"__typename": "Discussion", **discussion}
            self._space.stamps[path] = Stamp({mark})

    def _look_up(self, number: int) -> Json | None:
        answer = self._graphql.ask_repository(_ONE % "...Whole", self._whole, "$number: Int!", number=number)
        if isinstance(found := answer.data.get("discussion"), dict):
            return found
        if "discussion" in answer.data and all(each.get("type") == "NOT_FOUND" for each in answer.errors):
            return None
        raise QueryError(answer.reason)

    def _complete(self, discussion: Json) -> None:
        def list_comments(after: str) -> object:
            fields, types = (
                _ONE % "comments(first: 50, after: $after) { ...Talk }",
                "$number: Int!, $after: String",
            )
            found = self._graphql.ask_repository(
                fields, self._talk, types, number=discussion["number"], after=after
            )
            return dig(found.data, "discussion", "comments")

        for comment in _extend(discussion.get("comments"), list_comments):

            def list_replies(after: str, id: str = comment.get("id", "")) -> object:
                return self._graphql.ask(f"{_REPLIES}\n{self._said}", "node", id=id, after=after).data.get(
                    "replies"
                )

            _extend(comment.get("replies", {"nodes": []}), list_replies)


def _extend(connection: object, fetch_page: Callable[[str], object]) -> list[Json]:
    """Adds the later pages to a connection's nodes, and returns them all."""
    nodes, page, seen = dig(connection, "nodes"), connection, set()
    while isinstance(nodes, list) and (after := find_next(page)) and after not in seen:
        seen.add(after)
        page = fetch_page(after)
        # A page that failed counts as one null node.
        nodes += more if isinstance(more := dig(page, "nodes"), list) else [None]
    if (complete := list_nodes(connection)) is None:
        raise QueryError("The server left out some of its comments")
    return complete
