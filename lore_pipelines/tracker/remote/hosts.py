"""What differs between GitHub and GitLab: the lists that show changes, and the requests that fetch an item.

An item is archived as one JSON object that holds the server's objects unchanged. A *mark* is a short hash of
one listed object. An archived item is out of date when a list has a mark that the archived copy lacks.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from urllib.parse import urlencode

from lore_pipelines.errors import RemoteNotFoundError
from lore_pipelines.hashes import hash_values
from lore_pipelines.tracker.payloads.fields import Json, to_utc
from lore_pipelines.tracker.remote.client import Client, ForbiddenError

# GitLab changes `updated_at` at most once a minute, so an item updated more recently is fetched again.
_SETTLING = timedelta(seconds=70)
_UNSETTLED = "unsettled"


@dataclass(frozen=True)
class Feed:
    url: str
    locate: Callable[[Json], str]
    """Returns the path of the item that a listed object is or belongs to."""
    lists_items: bool = True


@dataclass(frozen=True)
class Fetched:
    payload: Json
    marks: list[str]


def hash_object(listed: Json) -> str:
    fields = ("id", "updated_at", "title", "state", "body", "description", "comments", "user_notes_count")
    return hash_values(*map(listed.get, fields))[:10]


def read_update_time(listed: Json) -> datetime | None:
    text = listed.get("updated_at") or listed.get("created_at")
    return to_utc(datetime.fromisoformat(text)) if text else None


def _build_url(client: Client, path: str, **query: str | None) -> str:
    given = {name: value for name, value in query.items() if value}
    return f"{client.api}/{path}?{urlencode({**given, 'per_page': 100})}"


def _read_number(listed: Json) -> int:
    """Returns the number of the issue or pull request that a listed GitHub object is or belongs to."""
    if number := listed.get("number") or (listed.get("issue") or {}).get("number"):
        return int(number)
    url = listed.get("pull_request_url") or listed.get("issue_url") or ""
    return int(url.rpartition("/")[2] or 0)


def _locate_on_github(listed: Json) -> str:
    if not (number := _read_number(listed)):
        raise KeyError("number")
    return f"issues/{number}"


@dataclass(frozen=True)
class GitHub:
    """Fetches from GitHub. If a server or proxy lacks per-item lists, reads the repository's lists once."""

    client: Client
    _repository_lists: dict[str, dict[int, list[Json]]] = field(default_factory=dict)

    def list_feeds(self, since: str | None) -> Iterator[Feed]:
        # Oldest first, so that a new object changes only the last page.
        order = {"sort": "created", "direction": "asc", "since": since}
        yield Feed(_build_url(self.client, "issues", state="all", **order), _locate_on_github)
        yield Feed(_build_url(self.client, "issues/comments", **order), _locate_on_github, False)
        yield Feed(_build_url(self.client, "pulls/comments", **order), _locate_on_github, False)

    def fetch_item(self, path: str, issue: Json, *, trust_counts: bool) -> Fetched:
        """Fetches an item's parts. With `trust_counts`, a list whose count is 0 is not requested."""
        client, number = self.client, issue["number"]
        has_no_comments = trust_counts and issue.get("comments") == 0
        comments = [] if has_no_comments else self._list("issues", number, "comments")
        payload: Json = {"issue": issue, "events": []}
        with suppress(RemoteNotFoundError, ForbiddenError):
            payload["events"] = self._list("issues", number, "events")
        if issue.get("pull_request") is not None:
            path = f"pulls/{number}"
            pull = payload["pull"] = client.get_item(path) or self._find_pull(number)
            if not (trust_counts and pull.get("review_comments") == 0):
                comments += self._list("pulls", number, "comments")
            for part in ("reviews", "commits", "files"):
                payload[part] = client.list_all(f"{path}/{part}", optional=True)
        return Fetched({**payload, "comments": comments}, [hash_object(each) for each in (issue, *comments)])

    def _list(self, kind: str, number: int, part: str) -> list[Json]:
        try:
            return self.client.list_all(f"{kind}/{number}/{part}")
        except RemoteNotFoundError:
            return self._select(_build_url(self.client, f"{kind}/{part}"), number)

    def _find_pull(self, number: int) -> Json:
        return next(iter(self._select(_build_url(self.client, "pulls", state="all"), number)), {})

    def _select(self, url: str, number: int) -> list[Json]:
        if url not in self._repository_lists:
            by_number = defaultdict(list)
            with suppress(RemoteNotFoundError):
                for each in self.client.follow(url):
                    by_number[_read_number(each)].append(each)
            self._repository_lists[url] = by_number
        return list(self._repository_lists[url][number])


@dataclass(frozen=True)
class GitLab:
    client: Client

    def list_feeds(self, since: str | None) -> Iterator[Feed]:
        query = {"scope": "all", "state": "all", "order_by": "created_at", "sort": "asc"}
        issues = _build_url(self.client, "issues", **query, updated_after=since)
        requests = _build_url(self.client, "merge_requests", **query, updated_after=since)
        yield Feed(issues, lambda it: f"issues/{it['iid']}")
        yield Feed(requests, lambda it: f"merge_requests/{it['iid']}")

    def fetch_item(self, path: str, item: Json, *, trust_counts: bool) -> Fetched:
        client = self.client
        updated_at = read_update_time(item)
        is_settled = updated_at is not None and client.server_time - updated_at > _SETTLING
        parts = ["resource_state_events", "resource_label_events"]
        parts += ["links"] if path.startswith("issues") else ["commits", "diffs", "closes_issues"]
        payload = {**item, "discussions": client.list_all(f"{path}/discussions")}
        payload |= {part: client.list_all(f"{path}/{part}", optional=True) for part in parts}
        if payload.get("diffs") == []:
            # Servers before 15.7 have only this older form.
            payload["diffs"] = (client.get_item(f"{path}/changes") or {}).get("changes", [])
        return Fetched(payload, [hash_object(item) if is_settled else _UNSETTLED])
