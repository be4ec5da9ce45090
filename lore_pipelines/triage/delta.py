"""What has changed in a project's triage since a person last looked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import sqlalchemy as sa

from lore_pipelines.home import Home
from lore_pipelines.storage.ledger.database import upsert
from lore_pipelines.triage.records import TriageItem
from lore_pipelines.triage.tables import triage_snapshots as table

_COMPARED = (
    "title",
    "item_type",
    "severity",
    "tone",
    "actionability",
    "duplicate_of",
    "next_action",
    "active_at",
)
# Every item ages between two looks, so only a move into the top counts as a change.
_TOP = 10

_Snapshot = Mapping[str, Mapping[str, str | None]]


@dataclass(frozen=True)
class Difference:
    field: str
    before: str | None
    after: str | None

    def __str__(self) -> str:
        if self.field == "active_at":
            return "new replies"
        return f"{self.field.replace('_', ' ')}: {self.before or 'none'} → {self.after or 'none'}"


@dataclass(frozen=True)
class Moved:
    id: str
    title: str
    rank: int | None
    differences: tuple[Difference, ...] = ()


@dataclass(frozen=True)
class Delta:
    project: str
    since: datetime | None
    """None the first time, when every item is new."""
    new: tuple[Moved, ...]
    """Or reopened."""
    changed: tuple[Moved, ...]
    closed: tuple[Moved, ...]
    """Or merged, or gone from the source."""


def find_delta(home: Home, project: str, ranked: Sequence[TriageItem]) -> Delta:
    """`ranked` is all of the project's open items."""
    with home.ledger.read() as connection:
        last = connection.execute(sa.select(table).where(table.c.project == project)).mappings().first()
    before: _Snapshot = last["items"] if last else {}
    now = _take_snapshot(ranked)
    compared = (
        Moved(item.id, item.title, item.rank, _compare(before[item.id], now[item.id]))
        for item in ranked
        if item.id in before
    )
    return Delta(
        project,
        last["taken_at"] if last else None,
        tuple(Moved(item.id, item.title, item.rank) for item in ranked if item.id not in before),
        tuple(each for each in compared if each.differences),
        tuple(Moved(id, was["title"] or "", None) for id, was in before.items() if id not in now),
    )


def mark_seen(home: Home, project: str, ranked: Sequence[TriageItem]) -> None:
    with home.ledger.write() as connection:
        upsert(
            connection,
            table,
            [{"project": project, "taken_at": datetime.now(UTC), "items": _take_snapshot(ranked)}],
        )


def _take_snapshot(ranked: Sequence[TriageItem]) -> _Snapshot:
    return {
        item.id: {
            name: None if (value := getattr(item, name)) is None else str(value)
            for name in (*_COMPARED, "rank")
        }
        for item in ranked
    }


def _compare(before: Mapping[str, str | None], after: Mapping[str, str | None]) -> tuple[Difference, ...]:
    names = [name for name in _COMPARED if before.get(name) != after[name]]
    has_risen = int(after["rank"] or 0) <= _TOP < int(before["rank"] or 0)
    return tuple(
        Difference(name, before.get(name), after[name]) for name in (*names, *(["rank"] if has_risen else []))
    )
