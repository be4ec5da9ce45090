"""Stores and reads Proposed Change Sets, and finds the changes that no longer fit their Matter."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from lore_pipelines.errors import ConflictError
from lore_pipelines.matters.enums import CLOSED, ChangeSetStatus, ChangeStatus, TaskStatus, to_term
from lore_pipelines.matters.queries.matters import Matter, read_matter
from lore_pipelines.matters.queries.pagination import to_record
from lore_pipelines.matters.queries.tasks import read_task
from lore_pipelines.matters.review import operations as op
from lore_pipelines.matters.review.declined import decode_change, identify
from lore_pipelines.matters.review.operations import Change, CreateMatter, Operation
from lore_pipelines.matters.tables import change_sets, matter_events, proposed_changes
from lore_pipelines.storage.json_records import encode_record
from lore_pipelines.text.reasons import Reason, encode_reason, phrase


@dataclass(frozen=True)
class ProposedChange:
    number: int
    operation: str
    arguments: Operation
    description: str
    reason: Reason
    evidence: str
    communication_id: str
    depends_on: tuple[int, ...]
    status: ChangeStatus
    obstacle: Reason | None = None
    """Why approving the change would be refused now, if it would be."""

    def to_change(self) -> Change:
        return Change(self.arguments, self.communication_id, self.reason, self.evidence)

    @property
    def key(self) -> str:
        """What the change has in common with itself in another set."""
        return identify(self.to_change())


@dataclass(frozen=True)
class ChangeSet:
    id: int
    status: ChangeSetStatus
    matter_code: str | None
    """The set's Matter, or None if its first change creates the Matter."""
    created_at: datetime
    changes: tuple[ProposedChange, ...]


@dataclass(frozen=True)
class DraftSet:
    item_id: int
    matter_code: str | None
    changes: Sequence[Change]
    is_first: bool


_changes = proposed_changes.c


def read_current_set(connection: sa.Connection, item_id: int) -> ChangeSet | None:
    newest = sa.select(change_sets).where(change_sets.c.review_item_id == item_id)
    found = connection.execute(newest.order_by(change_sets.c.id.desc()).limit(1)).first()
    if not found:
        return None
    rows = connection.execute(
        sa.select(proposed_changes).filter_by(last_set_id=found.id).order_by("position")
    )
    changes = tuple(_to_change(number, row) for number, row in enumerate(rows, 1))
    return to_record(ChangeSet, found, status=ChangeSetStatus(found.status), changes=changes)


def report_replaced(item_id: str, seen: int | None) -> ConflictError:
    """Returns the error for somebody who acts on a set that is no longer the item's current one."""
    message = phrase(
        "Set {number} is not the current proposal of {id}: later mail has replaced it",
        number=str(seen),
        id=item_id,
    )
    return ConflictError(message, f"Look at the new one with `lore review show {item_id}`.")


def _read_positions(connection: sa.Connection, current: ChangeSet) -> dict[int, int]:
    """Returns the position of each change of an item's current set, by the change's number."""
    query = sa.select(_changes.position).filter_by(last_set_id=current.id).order_by("position")
    return dict(enumerate(connection.scalars(query), 1))


def _to_change(number: int, row: sa.Row[Any]) -> ProposedChange:
    change = decode_change(row)
    return to_record(
        ProposedChange,
        row,
        number=number,
        arguments=change.operation,
        description=op.describe(change.operation),
        reason=change.reason,
        depends_on=tuple(row.depends_on),
        status=ChangeStatus(row.status),
        obstacle=None,
    )


def mark_changes(
    connection: sa.Connection, current: ChangeSet, numbers: Collection[int], status: ChangeStatus
) -> None:
    """Gives the status to those of the numbered changes that are pending. Earlier sets stay as they were."""
    positions = _read_positions(connection, current)
    pending = sa.update(proposed_changes).filter_by(last_set_id=current.id, status=ChangeStatus.PENDING)
    chosen = pending.where(_changes.position.in_([positions[number] for number in numbers]))
    connection.execute(chosen.values(status=status, decided_in=current.id))


def store_sets(connection: sa.Connection, drafts: Sequence[DraftSet]) -> None:
    """Replaces each item's set. A change that a person rejected or overruled keeps that status."""
    if not drafts:
        return
    earlier = [None if draft.is_first else read_current_set(connection, draft.item_id) for draft in drafts]
    retire_sets(connection, [draft.item_id for draft in drafts if not draft.is_first])
    shared = {"status": ChangeSetStatus.PENDING, "created_at": datetime.now(UTC)}
    sets = [{"review_item_id": draft.item_id, "matter_code": draft.matter_code, **shared} for draft in drafts]
    insert = sa.insert(change_sets).returning(*change_sets.c["review_item_id", "id"])
    ids = {row.review_item_id: row.id for row in connection.execute(insert, sets)}
    rows = []
    for draft, old in zip(drafts, earlier, strict=True):
        id = ids[draft.item_id]
        if old and old.matter_code == draft.matter_code:
            rows += _share_changes(connection, draft, id, old)
        else:
            numbered = enumerate(draft.changes, 1)
            rows += [_to_row(draft, id, n, n, _carry_over(change, None)) for n, change in numbered]
    if rows:
        connection.execute(sa.insert(proposed_changes), rows)


def _share_changes(
    connection: sa.Connection, draft: DraftSet, set_id: int, old: ChangeSet
) -> list[dict[str, object]]:
    """Extends the old set's changes to the new set where it repeats them, and returns rows for the rest.

    Without this, a thread of n mails would store n links for each of its n sets.
    """
    positions = _read_positions(connection, old)
    known = {each.key: each for each in old.changes}
    sets = sa.select(change_sets.c.id).filter_by(review_item_id=draft.item_id)
    of_item = sa.update(proposed_changes).where(_changes.change_set_id.in_(sets))
    rows: list[dict[str, object]] = []
    kept: list[int] = []
    last_kept = 0
    for number, change in enumerate(draft.changes, 1):
        earlier = known.get(identify(change))
        if earlier and _is_repeated(change, earlier) and positions[earlier.number] > last_kept:
            last_kept = positions[earlier.number]
            kept.append(last_kept + len(rows))
            continue
        # All later changes of the item make room, so that every earlier set keeps its order.
        position = last_kept + len(rows) + 1
        connection.execute(
            of_item.where(_changes.position >= position).values(position=_changes.position + 1)
        )
        rows.append(_to_row(draft, set_id, number, position, _carry_over(change, earlier)))
    repeated = sa.update(proposed_changes).filter_by(last_set_id=old.id).where(_changes.position.in_(kept))
    connection.execute(repeated.values(last_set_id=set_id))
    return rows


def _is_repeated(change: Change, earlier: ProposedChange) -> bool:
    stored = earlier.arguments, earlier.reason, earlier.evidence
    return (change.operation, change.reason, change.evidence) == stored


def _to_row(
    draft: DraftSet, set_id: int, number: int, position: int, status: ChangeStatus
) -> dict[str, object]:
    change = draft.changes[number - 1]
    return {
        "change_set_id": set_id,
        "number": number,
        "last_set_id": set_id,
        "position": position,
        "operation": change.operation.name,
        "arguments": encode_record(change.operation),
        "depends_on": [] if draft.matter_code or isinstance(change.operation, CreateMatter) else [1],
        "reason": change.reason,
        "coded_reason": encode_reason(change.reason),
        "evidence": change.evidence,
        "communication_id": change.communication_id,
        "status": status,
    }


def _carry_over(change: Change, earlier: ProposedChange | None) -> ChangeStatus:
    if change.is_declined:
        return ChangeStatus.REJECTED
    if earlier and getattr(earlier.arguments, "was", None) != getattr(change.operation, "was", None):
        return ChangeStatus.OUTRUN
    return earlier.status if earlier else ChangeStatus.PENDING


def retire_sets(connection: sa.Connection, item_ids: Sequence[int]) -> None:
    sets = change_sets.c
    is_current = sets.review_item_id.in_(item_ids) & (sets.status == ChangeSetStatus.PENDING)
    connection.execute(sa.update(change_sets).where(is_current), {"status": ChangeSetStatus.SUPERSEDED})


def find_obstacles(connection: sa.Connection, change_set: ChangeSet) -> dict[int, Reason]:
    """Returns, by the change's number, the reason why a pending change no longer fits its Matter."""
    if not change_set.matter_code:
        return {}
    matter, events = read_matter(connection, change_set.matter_code), matter_events.c
    moved = sa.exists().where(
        events.matter_code == matter.code,
        events.kind == "status_changed",
        events.occurred_at >= change_set.created_at,
    )
    is_closed_since = matter.status in CLOSED and bool(connection.scalar(sa.select(moved)))
    return {
        change.number: obstacle
        for change in change_set.changes
        if change.status is ChangeStatus.PENDING
        and (
            obstacle := _find_obstacle(change.arguments, matter, is_closed_since)
            or _find_task_obstacle(connection, change.arguments)
        )
    }


def _find_task_obstacle(connection: sa.Connection, operation: Operation) -> Reason | None:
    if not isinstance(operation, op.MoveTask | op.CompleteTask):
        return None
    task = read_task(connection, operation.task_id)
    if isinstance(operation, op.MoveTask):
        is_changed = task.due not in (operation.due, operation.was)
    else:
        is_changed = task.status not in (operation.status, TaskStatus.OPEN)
    return phrase("Task {id} has since been changed", id=str(task.id)) if is_changed else None


def _find_obstacle(operation: Operation, matter: Matter, is_closed_since: bool) -> Reason | None:
    code, status, day = matter.code, to_term(matter.status), matter.deadline
    match operation:
        case op.LinkCommunication() | op.LinkDocument():
            return None
        case _ if is_closed_since:
            return phrase("{matter} has since been marked {status}", matter=code, status=status)
        case op.SetDeadline(deadline, was) if day not in (deadline, was):
            if day:
                return phrase("the deadline of {matter} has since been set to {day}", matter=code, day=day)
            return phrase("the deadline of {matter} has since been set to none", matter=code)
        case op.UpdateSummary(summary, was) if matter.summary not in (summary, was):
            return phrase("the summary of {matter} has since been rewritten", matter=code)
        case op.SetStatus(proposed, was) if matter.status not in (proposed, was):
            return phrase("the status of {matter} has since been set to {status}", matter=code, status=status)
    return None
