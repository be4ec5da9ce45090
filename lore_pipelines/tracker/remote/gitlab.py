"""GitLab's lists, and the requests for the parts of an item."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from lore_pipelines.errors import RemoteNotFoundError
from lore_pipelines.tracker.payloads.fields import Json
from lore_pipelines.tracker.remote.client import Client, ForbiddenError, ServerError
from lore_pipelines.tracker.remote.feeds import Feed, build_url
from lore_pipelines.tracker.remote.stamps import ITEM, hash_object, read_update_time
from lore_pipelines.tracker.remote.workspace import Workspace

# GitLab changes `updated_at` at most once a minute, so an item updated more recently is fetched again.
_SETTLING = timedelta(seconds=70)
_UNSETTLED = "unsettled"
_DIFFS_PER_PAGE = 30
"""Some servers fail on more."""
_SHARED = ("discussions", "resource_state_events", "resource_label_events")
_OF_ISSUES, _OF_REQUESTS = ("links",), ("commits", "diffs", "closes_issues")
_LACKING = (RemoteNotFoundError, ForbiddenError)


class GitLab:
    parts: Sequence[str] = (ITEM, *_SHARED, *_OF_ISSUES, *_OF_REQUESTS)

    def __init__(self, client: Client, space: Workspace) -> None:
        self._client, self._space = client, space

    def list_feeds(self, since: datetime | None) -> list[Feed]:
        # Oldest first, so that a new item changes only the last page.
        query = {"scope": "all", "state": "all", "order_by": "created_at", "sort": "asc"}

        def make_feed(kind: str) -> Feed:
            url = build_url(self._client, kind, **query, updated_after=since)
            return Feed(kind, url, lambda it: f"{kind}/{int(it['iid'])}", self._merge_item)

        return [make_feed("issues"), make_feed("merge_requests")]

    def may_lack(self, feed: Feed, error: Exception) -> bool:
        """A project may have its issues or its merge requests switched off."""
        return isinstance(error, _LACKING)

    def is_optional(self, part: str, error: Exception) -> bool:
        return part not in (ITEM, "discussions", "diffs") and isinstance(error, ForbiddenError)

    def doubt(self, path: str, marks: set[str]) -> None:
        """An item's only mark is its own, and the list has just given the item."""

    def rank(self, part: str, owed: set[str]) -> int:
        return 0

    def fetch_ahead(self, paths: Sequence[str]) -> int:
        return len(paths)

    def _merge_item(self, path: str, item: Json) -> None:
        payload, stamp = self._space.edit(path)
        kept = {part: payload[part] for part in self.parts if part in payload}
        payload.clear()
        payload |= {**item, **kept}
        updated_at = read_update_time(item)
        is_settled = updated_at is not None and self._client.server_time - updated_at > _SETTLING
        stamp.marks = {hash_object(item) if is_settled else _UNSETTLED}
        stamp.owed = {*_SHARED, *(_OF_ISSUES if path.startswith("issues") else _OF_REQUESTS)}
        stamp.is_open, stamp.is_hidden = item.get("state") == "opened", False

    def fetch_part(self, path: str, part: str) -> None:
        if part == ITEM:
            if item := self._client.get_item(path):
                self._merge_item(path, item)
            else:
                self._space.remove(path)
        elif part == "discussions":
            self._fetch_discussions(path)
        else:
            listed = self._list_diffs(path) if part == "diffs" else self._list_optional(f"{path}/{part}")
            self._space.edit(path)[0][part] = listed

    def _fetch_discussions(self, path: str) -> None:
        try:
            threads = self._client.list_all(f"{path}/discussions")
        except RemoteNotFoundError:
            if self._client.get_item(path):
                raise
            self._space.remove(path)
        else:
            self._space.edit(path)[0]["discussions"] = threads

    def _list_optional(self, path: str) -> list[Json]:
        """The list is empty if the server's version lacks it."""
        with suppress(RemoteNotFoundError):
            return self._client.list_all(path)
        return []

    def _list_diffs(self, path: str) -> list[Json]:
        """Servers before 15.7 have only the older `changes`, which may also work where `diffs` fails."""
        try:
            if diffs := self._client.list_all(f"{path}/diffs", _DIFFS_PER_PAGE):
                return diffs
        except _LACKING:
            pass
        except ServerError:
            with suppress(ServerError, ForbiddenError):
                if changes := self._list_changes(path):
                    return changes
            raise
        return self._list_changes(path)

    def _list_changes(self, path: str) -> list[Json]:
        return list((self._client.get_item(f"{path}/changes") or {}).get("changes") or [])
