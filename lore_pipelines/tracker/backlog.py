"""What the last sync of a tracker server left unread, and when it goes on. The stage's receipt keeps it."""

import json
from dataclasses import asdict, dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Self

from lore_pipelines.home import Home
from lore_pipelines.storage.receipt import to_receipt_path
from lore_pipelines.text.reasons import SENTENCES, Reason, join, phrase

NO_TOKEN = "no_token"


class Halt(StrEnum):
    """Why a sync stopped with work left."""

    LIMIT = "rate_limit"
    ROUND = "indexing"
    """To let what has arrived be indexed. A command then goes on by itself."""
    SHARE = "request_share"
    """It has made as many requests as one sync may."""
    ERROR = "error"


class Gap(StrEnum):
    """What an item lacks."""

    COMMENTS = "comments"
    EVENTS = "reviews_or_events"
    FILES = "files"


def _describe_gap(gap: str, count: str) -> Reason:
    if gap == Gap.COMMENTS:
        return phrase("Items that still lack comments: {count}.", count=count)
    if gap == Gap.FILES:
        return phrase("Items that still lack their changed files: {count}.", count=count)
    return phrase("Items that still lack reviews or events: {count}.", count=count)


@dataclass(frozen=True)
class Backlog:
    unread_items: int
    """About how many items have not arrived at all."""
    unfinished_items: int
    """How many have arrived without some of their comments, reviews, files or events."""
    halt: Halt
    resumes_at: datetime
    """From when the rest can be fetched."""
    has_token: bool
    gaps: dict[str, int] = field(default_factory=dict)
    """How many items have each `Gap`."""
    highest: dict[str, int] = field(default_factory=dict)
    """The highest number of an item with each `Gap`. The newest items are completed first."""

    def describe(self, name: str) -> str:
        sentences = [phrase("“{name}” is partly read.", name=name)]
        if self.unread_items:
            count = f"{self.unread_items:,}"
            sentences.append(phrase("Items still to come: about {count}.", count=count))
        sentences += [_describe_gap(gap, f"{self.gaps[gap]:,}") for gap in Gap if gap in self.gaps]
        if self.halt is not Halt.LIMIT:
            return join([*sentences, phrase("The next fetch goes on from there.")], SENTENCES)
        time = f"{self.resumes_at.astimezone():%Y-%m-%d %H:%M %Z}"
        sentences.append(
            phrase("The server’s rate limit resets at {time}, and a fetch then goes on.", time=time)
        )
        if not self.has_token:
            sentences.append(phrase("A token raises the limit."))
        return join(sentences, SENTENCES)


@dataclass(frozen=True)
class Remainder:
    backlog: Backlog | None = None
    discussion_problem: str | None = None
    """Why GitHub Discussions could not be read: `NO_TOKEN`, or the server's words."""

    def list_notes(self, name: str) -> list[str]:
        notes = [self.backlog.describe(name)] if self.backlog else []
        if self.discussion_problem == NO_TOKEN:
            notes.append(
                phrase("The GitHub Discussions of “{name}” cannot be read without a token.", name=name)
            )
        elif cause := self.discussion_problem:
            notes.append(
                phrase(
                    "The GitHub Discussions of “{name}” could not be read: {cause}", name=name, cause=cause
                )
            )
        return notes

    def encode(self) -> str:
        return "" if self == Remainder() else json.dumps(asdict(self), default=datetime.isoformat)

    @classmethod
    def decode(cls, details: str) -> Self:
        stored = json.loads(details)
        if backlog := stored["backlog"]:
            typed = {
                "halt": Halt(backlog["halt"]),
                "resumes_at": datetime.fromisoformat(backlog["resumes_at"]),
            }
            backlog = Backlog(**backlog | typed)
        return cls(backlog, stored["discussion_problem"])


def read_remainders(home: Home) -> dict[str, Remainder]:
    """Returns what is left of each tracker that has anything left, by its name."""
    receipts = home.lake.read_receipts("tracker_items")
    return {name: Remainder.decode(each.details) for name, each in receipts.items() if each.details}


def read_backlogs(home: Home) -> dict[str, Backlog]:
    return {name: each.backlog for name, each in read_remainders(home).items() if each.backlog}


def list_item_gaps(home: Home, item_id: str, name: str, number: int) -> list[str]:
    """Says what one item of a tracker lacks, or may lack. Opening the lake would load Arrow."""
    try:
        receipt = json.loads((home.root / "lake" / to_receipt_path("tracker_items", name)).read_bytes())
    except (OSError, ValueError):
        return []
    notes = [failure["reason"] for failure in receipt["failures"] if failure["item"] == item_id]
    backlog = Remainder.decode(receipt["details"]).backlog if receipt.get("details") else None
    if backlog and (gaps := [gap for gap in Gap if number <= backlog.highest.get(gap, 0)]):
        parts = ", ".join(gaps).replace("_", " ")
        notes.append(f"“{name}” is partly read, so this item may lack: {parts}. `lore sync` goes on.")
    return notes


def list_resumptions(home: Home) -> dict[str, datetime]:
    """Returns when each partly read tracker should be asked again. One that fails keeps its usual times."""
    return {
        name: each.resumes_at for name, each in read_backlogs(home).items() if each.halt is not Halt.ERROR
    }
