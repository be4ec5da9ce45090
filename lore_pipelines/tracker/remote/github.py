"""GitHub's lists, and the requests for the parts of an item."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property

from lore_pipelines.errors import RemoteNotFoundError
from lore_pipelines.hashes import hash_values
from lore_pipelines.tracker.payloads.fields import Json
from lore_pipelines.tracker.remote.client import FAILED_REQUEST, Client
from lore_pipelines.tracker.remote.feeds import Feed, build_url
from lore_pipelines.tracker.remote.github_batches import PartBatches
from lore_pipelines.tracker.remote.graphql import GraphQL
from lore_pipelines.tracker.remote.stamps import ITEM, Stamp, hash_object, read_number
from lore_pipelines.tracker.remote.workspace import Workspace

COMMENTS, INLINE = "comments", "review_comments"
_OF_PULLS = ("pull", "reviews", "commits", "files")
_REPEATED = ("commented", "line-commented")
"""The entries of a timeline that repeat comments, which are archived from their own lists."""


def _find_number(listed: Json) -> int:
    """Returns the number of the issue or pull request that a listed object is or belongs to."""
    if number := listed.get("number") or (listed.get("issue") or {}).get("number"):
        return int(number)
    url = listed.get("pull_request_url") or listed.get("issue_url") or ""
    return int(url.rpartition("/")[2] or 0)


def _locate(listed: Json) -> str:
    if not (number := _find_number(listed)):
        raise KeyError("number")
    return f"issues/{number}"


def _count_sub_issues(issue: Json) -> int:
    return (issue.get("sub_issues_summary") or {}).get("total") or 0


def _mark_issue(issue: Json) -> str:
    """An issue's type, parent and sub-issues can change while its update time stays."""
    family = (issue.get("type"), issue.get("parent_issue_url"), _count_sub_issues(issue))
    return hash_object(issue) + (hash_values(*family)[:6] if any(family) else "")


def _is_inline(comment: Json) -> bool:
    return any(comment.get(key) for key in ("pull_request_url", "path", "diff_hunk"))


def _restamp(payload: Json, stamp: Stamp) -> None:
    stamp.marks = set(map(hash_object, payload.get(COMMENTS, ())))
    if issue := payload.get("issue"):
        stamp.marks.add(_mark_issue(issue))
        stamp.is_open = issue.get("state") == "open"


def _check_count(payload: Json, stamp: Stamp) -> None:
    """The issue's own count shows a comment that was deleted, or that the repository's list left out."""
    held = sum(not _is_inline(each) for each in payload.get(COMMENTS, ()))
    stamp.owed.discard(COMMENTS)
    if payload.get("issue", {}).get(COMMENTS, held) != held:
        stamp.owed.add(COMMENTS)


class GitHub:
    parts: Sequence[str] = (ITEM, COMMENTS, INLINE, "pull", "timeline", *_OF_PULLS[1:], "sub_issues")

    def __init__(self, client: Client, space: Workspace, graphql: GraphQL) -> None:
        self._client, self._space = client, space
        self._batches = PartBatches(graphql, space)
        self._repository_lists: dict[str, dict[int, list[Json]]] = {}

    def list_feeds(self, since: datetime | None) -> list[Feed]:
        # Oldest first, so that a new object changes only the last page.
        items = self.make_item_feed("issues", state="all", sort="created", direction="asc", since=since)
        return [items, *self.list_comment_feeds(since)]

    def make_item_feed(self, name: str, **query: str | datetime | None) -> Feed:
        return Feed(name, build_url(self._client, "issues", **query), _locate, self._merge_issue, _mark_issue)

    def list_comment_feeds(self, since: datetime | None) -> list[Feed]:
        def make_feed(path: str) -> Feed:
            url = build_url(self._client, path, sort="updated", direction="asc", since=since)
            return Feed(path, url, _locate, self._merge_comment, is_capped=True)

        return [make_feed("issues/comments"), make_feed("pulls/comments")]

    def list_detail_feeds(self) -> list[Feed]:
        """Returns the lists, newest first, that give a first reading some parts of many items at once."""
        pulls = build_url(self._client, "pulls", state="all", sort="created", direction="desc")
        return [
            Feed("pulls", pulls, _locate, self._merge_pull, lambda _: ""),
            Feed("issues/events", build_url(self._client, "issues/events"), _locate, self._merge_event),
        ]

    def may_lack(self, feed: Feed, error: Exception) -> bool:
        return feed.is_capped

    def is_optional(self, part: str, error: Exception) -> bool:
        return isinstance(error, RemoteNotFoundError)

    def doubt(self, path: str, marks: set[str]) -> None:
        payload, stamp = self._space.edit(path)
        unlisted = [each for each in payload.get(COMMENTS, ()) if hash_object(each) in marks]
        stamp.owed |= {INLINE if _is_inline(each) else COMMENTS for each in unlisted}
        if _mark_issue(payload.get("issue", {})) in marks:
            stamp.owed.add(ITEM)

    def rank(self, part: str, owed: set[str]) -> int:
        """What people wrote comes first: comments, and then the reviews in a pull request's timeline."""
        if part in (ITEM, COMMENTS, INLINE, "sub_issues"):
            return 0
        return 3 if part == "files" else 1 if owed.intersection(_OF_PULLS) else 2

    def _merge_issue(self, path: str, issue: Json) -> None:
        payload, stamp = self._space.edit(path)
        old = payload.get("issue")
        if old and old.get("id") != issue.get("id"):
            # The source's name was that of another project.
            payload.clear()
        if not old or hash_object(old) != hash_object(issue):
            stamp.owed |= {"timeline", *(_OF_PULLS if issue.get("pull_request") is not None else ())}
        if not old and payload.get("pull", {}).get("state", "") == issue.get("state"):
            stamp.owed.discard("pull")
        if _count_sub_issues(issue):
            stamp.owed.add("sub_issues")
        else:
            payload.pop("sub_issues", None)
        payload["issue"], stamp.is_hidden = issue, False
        payload.setdefault(COMMENTS, [])
        stamp.owed.discard(ITEM)
        _restamp(payload, stamp)
        _check_count(payload, stamp)

    def _merge_comment(self, path: str, comment: Json) -> None:
        payload, stamp = self._space.edit(path)
        comments, is_inline = payload.setdefault(COMMENTS, []), _is_inline(comment)
        for old in [e for e in comments if e.get("id") == comment.get("id") and _is_inline(e) == is_inline]:
            comments.remove(old)
            stamp.marks.discard(hash_object(old))
        comments.append(comment)
        # The IDs keep the order of comments that were written in the same second.
        comments.sort(key=lambda each: str(each.get("id")).zfill(20))
        stamp.marks.add(hash_object(comment))
        if is_inline:
            stamp.owed |= {"timeline", "reviews"}
        else:
            _check_count(payload, stamp)

    def _lacks(self, path: str, part: str) -> bool:
        stamp = self._space.stamps.get(path)
        return stamp is None or stamp.is_hidden or part in stamp.owed

    def _merge_pull(self, path: str, pull: Json) -> None:
        if self._lacks(path, "pull"):
            payload, stamp = self._space.edit(path)
            payload["pull"] = pull
            stamp.owed.discard("pull")

    def _merge_event(self, path: str, event: Json) -> None:
        """The list repeats the whole item in each of its events. That copy is left out."""
        if self._lacks(path, "timeline"):
            events = self._space.edit(path)[0].setdefault("events", [])
            if (own := {key: value for key, value in event.items() if key != "issue"}) not in events:
                events.insert(0, own)

    def fetch_ahead(self, paths: Sequence[str]) -> int:
        return self._batches.fetch(paths)

    def fetch_part(self, path: str, part: str) -> None:
        number = read_number(path)
        if part == ITEM:
            if issue := self._client.get_item(path):
                self._merge_issue(path, issue)
            else:
                self._space.remove(path)
            return
        try:
            if part in (COMMENTS, INLINE):
                self._fetch_comments(path, is_inline=part == INLINE)
            elif part == "timeline":
                self._fetch_timeline(path)
            elif part == "pull":
                self._fetch_pull(path)
            else:
                listed = self._client.list_all(
                    f"{path if part == 'sub_issues' else f'pulls/{number}'}/{part}"
                )
                self._space.edit(path)[0][part] = listed
        except RemoteNotFoundError:
            if self._serves_items and not self._client.get_item(path):
                self._space.remove(path)
            elif part != "timeline":
                raise

    def _fetch_comments(self, path: str, *, is_inline: bool) -> None:
        fetched = self._list("pulls" if is_inline else "issues", read_number(path), COMMENTS)
        payload, stamp = self._space.edit(path)
        payload[COMMENTS] = [e for e in payload.get(COMMENTS, ()) if _is_inline(e) != is_inline] + fetched
        _restamp(payload, stamp)

    def _fetch_pull(self, path: str) -> None:
        number = read_number(path)
        pull = self._client.get_item(f"pulls/{number}")
        if not (pull or self._serves_items):
            pull = next(iter(self._select(build_url(self._client, "pulls", state="all"), number)), None)
        if pull:
            payload, stamp = self._space.edit(path)
            payload["pull"] = pull
            held = sum(map(_is_inline, payload.get(COMMENTS, ())))
            stamp.owed |= {INLINE} if pull.get(INLINE, held) != held else set()

    def _fetch_timeline(self, path: str) -> None:
        """A pull request's timeline has its reviews and commits, which saves two requests."""
        try:
            timeline = self._client.list_all(f"{path}/timeline")
        except FAILED_REQUEST as error:
            # The events are the timeline without the mentions in other items.
            self._fetch_events(path)
            if isinstance(error, RemoteNotFoundError):
                return
            raise
        payload, stamp = self._space.edit(path)
        payload["timeline"] = [each for each in timeline if each.get("event") not in _REPEATED]
        kinds = {each.get("event") for each in timeline}
        self._space.cursor.timeline_has_reviews |= "reviewed" in kinds
        # Every pull request has a commit, so a timeline without one is that of a server that leaves them out.
        if "committed" in kinds:
            for part in ("commits", "reviews") if self._space.cursor.timeline_has_reviews else ("commits",):
                payload.pop(part, None)
                stamp.owed.discard(part)
        if not stamp.is_open and kinds.isdisjoint(("closed", "merged")):
            self._fetch_events(path)

    def _fetch_events(self, path: str) -> None:
        events = self._list("issues", read_number(path), "events")
        self._space.edit(path)[0]["events"] = events

    def _list(self, kind: str, number: int, part: str) -> list[Json]:
        try:
            return self._client.list_all(f"{kind}/{number}/{part}")
        except RemoteNotFoundError:
            if self._serves_items:
                raise
            return self._select(build_url(self._client, f"{kind}/{part}"), number)

    @cached_property
    def _serves_items(self) -> bool:
        """A proxy may have only the repository's lists. There, a 404 does not mean that an item is gone."""
        paths = [path for path, stamp in self._space.list_items().items() if ITEM not in stamp.owed]
        return any(map(self._client.get_item, dict.fromkeys([*paths[:2], *paths[-2:]])))

    def _select(self, url: str, number: int) -> list[Json]:
        if url not in self._repository_lists:
            by_number = defaultdict(list)
            with suppress(RemoteNotFoundError):
                for each in self._client.follow(url):
                    by_number[_find_number(each)].append(each)
            self._repository_lists[url] = by_number
        return list(self._repository_lists[url][number])
