"""What the ledger notes beside an archived item, so that a sync need not open the item to plan its work.

A *mark* is a short hash of one listed object. An item is out of date when a list has a mark that its stamp
lacks. A *part* is something of an item that takes a request of its own, such as its files.
"""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Self

from lore_pipelines.hashes import hash_values
from lore_pipelines.tracker.archive import HIDDEN
from lore_pipelines.tracker.payloads.fields import Json, to_utc

ITEM = "item"
"""The part that is the item itself. It is owed when the lists leave open whether the item exists."""
_OPEN, _OWED = "=open", "+"


@dataclass
class Stamp:
    marks: set[str] = field(default_factory=set)
    owed: set[str] = field(default_factory=set)
    """The parts that are missing or out of date."""
    is_open: bool = False
    is_hidden: bool = False
    """Whether only comments or events have arrived so far. Such a payload is not parsed."""

    @classmethod
    def parse(cls, text: str) -> Self:
        words = set(text.split())
        owed = {word for word in words if word[0] == _OWED}
        return cls(
            words - owed - {_OPEN, HIDDEN}, {word[1:] for word in owed}, _OPEN in words, HIDDEN in words
        )

    def format(self) -> str:
        flags = [_OPEN] * (self.is_open and bool(self.owed)) + [HIDDEN] * self.is_hidden
        return " ".join([*sorted(self.marks), *sorted(_OWED + part for part in self.owed), *flags])


def hash_object(listed: Json) -> str:
    fields = ("id", "updated_at", "title", "state", "body", "description", "comments", "user_notes_count")
    return hash_values(*map(listed.get, fields))[:10]


def read_time(listed: Json, *keys: str) -> datetime | None:
    """Returns the time under the first key that has one, or None if it is no time."""
    try:
        return to_utc(datetime.fromisoformat(next(filter(None, map(listed.get, keys)), "")))
    except (TypeError, ValueError):
        return None


def read_update_time(listed: Json) -> datetime | None:
    return read_time(listed, "updated_at", "created_at")


def read_number(path: str) -> int:
    return int(path.rpartition("/")[2])
