"""What a sync needs from a kind of server."""

from collections.abc import Sequence
from datetime import datetime
from typing import Protocol

from lore_pipelines.tracker.remote.feeds import Feed


class Host(Protocol):
    parts: Sequence[str]
    """The names of all parts, in the order in which those of one item are fetched."""

    def list_feeds(self, since: datetime | None) -> list[Feed]:
        """Returns the lists that show every change since that time."""

    def may_lack(self, feed: Feed, error: Exception) -> bool:
        """Tells whether the sync can go on without a feed that failed."""

    def is_optional(self, part: str, error: Exception) -> bool:
        """Tells whether the error may only mean that the server's version or plan lacks the part."""

    def doubt(self, path: str, marks: set[str]) -> None:
        """Makes an item owe the parts that have these marks, which the lists lack."""

    def rank(self, part: str, owed: set[str]) -> int:
        """Ranks an owed part of an old, closed item. Lower ranks are fetched first, and 0 at once."""

    def fetch_ahead(self, paths: Sequence[str]) -> int:
        """Fetches the parts of the first few items in one request. Returns how many items it took on."""

    def fetch_part(self, path: str, part: str) -> None:
        """Puts one part into its item, or removes the item if it is gone."""
