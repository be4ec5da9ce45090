"""Stores people's corrections of an item and their verdicts on duplicates. No later run undoes them."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import sqlalchemy as sa

from lore_pipelines.errors import ConflictError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.storage.ledger.database import upsert
from lore_pipelines.storage.ledger.tables.events import record_event
from lore_pipelines.tracker.records import EntityType
from lore_pipelines.triage.enums import Actionability, ItemType, Severity, Tone
from lore_pipelines.triage.records import TriageItem
from lore_pipelines.triage.tables import duplicate_verdicts, triage_corrections

_FIELDS: Mapping[str, Callable[[str], object]] = {
    "item_type": ItemType,
    "severity": Severity,
    "tone": Tone,
    "actionability": Actionability,
    "upkeep": lambda stored: stored == str(True),
}


@dataclass(frozen=True)
class Correction:
    """The values that a person has set. A field that is None keeps the value that Lore found."""

    item_type: ItemType | None = None
    severity: Severity | None = None
    tone: Tone | None = None
    actionability: Actionability | None = None
    upkeep: bool | None = None

    @property
    def given(self) -> dict[str, str | bool]:
        return {name: value for name, value in vars(self).items() if value is not None}


@dataclass(frozen=True)
class Verdict:
    item_id: str
    other_id: str
    is_duplicate: bool


def read_corrections(home: Home) -> Mapping[str, Correction]:
    """Returns the corrections by item ID."""
    table, fields = triage_corrections, defaultdict[str, dict[str, object]](dict)
    with home.ledger.read() as connection:
        for row in connection.execute(sa.select(table).order_by(table.c.item_id, table.c.field)):
            fields[row.item_id][row.field] = _FIELDS[row.field](row.value)
    return {item_id: Correction(**given) for item_id, given in fields.items()}  # type: ignore[arg-type]


def read_verdicts(home: Home) -> Sequence[Verdict]:
    """Returns the verdicts on duplicates, latest first."""
    table = duplicate_verdicts
    with home.ledger.read() as connection:
        rows = connection.execute(sa.select(table).order_by(table.c.corrected_at.desc(), table.c.item_id))
        return [Verdict(row.item_id, row.other_id, row.is_duplicate) for row in rows]


def correct_item(home: Home, item_id: str, correction: Correction) -> None:
    """Stores a correction. Earlier corrections of the item's other fields are kept."""
    if not correction.given:
        advice = "Give --type, --severity, --tone, --actionability, --upkeep or --no-upkeep."
        raise UsageError("Nothing was given to set", advice)
    now = datetime.now(UTC)
    rows = [
        {"item_id": item_id, "field": name, "value": str(value), "corrected_at": now}
        for name, value in correction.given.items()
    ]
    with home.ledger.write() as connection:
        upsert(connection, triage_corrections, rows)
        record_event(connection, "triage_corrected", "tracker_item", item_id, correction.given)


def rule_on_duplicate(home: Home, item: TriageItem, other: TriageItem, *, is_duplicate: bool) -> None:
    """Stores whether two issues are duplicates. If they are, `other` is the one to keep."""
    if item.id == other.id:
        raise UsageError(f"{item.id} is named twice", "Name two issues.")
    if item.project != other.project or EntityType.MR in (item.entity_type, other.entity_type):
        raise UsageError(f"{item.id} and {other.id} are not two issues of one project", "Name two issues.")
    table, pair = duplicate_verdicts, (item.id, other.id)
    row = {"item_id": item.id, "other_id": other.id, "is_duplicate": is_duplicate}
    with home.ledger.write() as connection:
        connection.execute(sa.delete(table).where(table.c.item_id.in_(pair), table.c.other_id.in_(pair)))
        connection.execute(sa.insert(table), {**row, "corrected_at": datetime.now(UTC)})
        action = "duplicate_confirmed" if is_duplicate else "duplicate_rejected"
        record_event(connection, action, "tracker_item", item.id, {"other": other.id})


def reset_item(home: Home, item_id: str) -> None:
    """Deletes every correction of an item and every verdict that names it."""
    is_in_pair = (duplicate_verdicts.c.item_id == item_id) | (duplicate_verdicts.c.other_id == item_id)
    deletions = [
        sa.delete(triage_corrections).where(triage_corrections.c.item_id == item_id),
        sa.delete(duplicate_verdicts).where(is_in_pair),
    ]
    with home.ledger.write() as connection:
        if not sum(connection.execute(each).rowcount for each in deletions):
            raise ConflictError(f"Nobody has corrected {item_id}", "There is nothing to undo.")
        record_event(connection, "triage_reset", "tracker_item", item_id)
