"""What has changed in a project's triage since a person last looked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import sqlalchemy as sa

from lore_pipelines.home import Home
from lore_pipelines.storage.ledger.database import upsert
from lore_pipelines.triage.records import TriageItem
from lore_pipelines.triage.tables import triage_snapshots as table

_FINDINGS = ("item_type", "severity", "tone", "actionability")
_COMPARED_FIELDS = ("title", *_FINDINGS, "duplicate_of", "next_action", "active_at")
# Ranks shift as items age, so a new rank counts as a change only if the item has entered the top ten.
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
class ChangedItem:
    id: str
    title: str
    rank: int | None
    differences: tuple[Difference, ...] = ()


@dataclass(frozen=True)
class Delta:
    project: str
    since: datetime | None
    """When the person last looked. It is None the first time, when every item is new."""
    new: tuple[ChangedItem, ...]
    """Includes reopened items."""
    changed: tuple[ChangedItem, ...]
    closed: tuple[ChangedItem, ...]
    """Includes the items that were merged or are gone from the source."""


def find_delta(home: Home, project: str, ranked: Sequence[TriageItem]) -> Delta:
    """Compares `ranked`, which must be all of a project's open items, with the last snapshot."""
    with home.ledger.read() as connection:
        last = connection.execute(sa.select(table).where(table.c.project == project)).mappings().first()
    before: _Snapshot = last["items"] if last else {}
    now = _take_snapshot(ranked)
    compared = (
        ChangedItem(item.id, item.title, item.rank, _compare(before[item.id], now[item.id]))
        for item in ranked
        if item.id in before
    )
    return Delta(
        project,
        last["taken_at"] if last else None,
        tuple(ChangedItem(item.id, item.title, item.rank) for item in ranked if item.id not in before),
        tuple(each for each in compared if each.differences),
        tuple(ChangedItem(id, was["title"] or "", None) for id, was in before.items() if id not in now),
    )


def mark_seen(home: Home, project: str, ranked: Sequence[TriageItem]) -> None:
    row = {"project": project, "taken_at": datetime.now(UTC), "items": _take_snapshot(ranked)}
    with home.ledger.write() as connection:
        upsert(connection, table, [row])


def _take_snapshot(ranked: Sequence[TriageItem]) -> _Snapshot:
    return {
        item.id: {
            name: None if (value := getattr(item, name)) is None else str(value)
            for name in (*_COMPARED_FIELDS, "rank")
        }
        for item in ranked
    }


def _compare(before: Mapping[str, str | None], after: Mapping[str, str | None]) -> tuple[Difference, ...]:
    names = [name for name in _COMPARED_FIELDS if before.get(name) != after[name]]
    if int(after["rank"] or 0) <= _TOP < int(before["rank"] or 0):
        names.append("rank")
    return tuple(Difference(name, before.get(name), after[name]) for name in names)
