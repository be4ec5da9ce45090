"""Stores and reads Proposed Change Sets, and finds the changes that no longer fit their Matter."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, get_args

import sqlalchemy as sa

from lore_pipelines.matters.enums import CLOSED, ChangeSetStatus, ChangeStatus, to_term
from lore_pipelines.matters.queries.matters import Matter, read_matter
from lore_pipelines.matters.queries.pagination import to_record
from lore_pipelines.matters.review import operations as op
from lore_pipelines.matters.review.operations import Change, CreateMatter, Operation
from lore_pipelines.matters.tables import change_sets, matter_events, proposed_changes
from lore_pipelines.storage.json_records import decode_record, encode_record
from lore_pipelines.text.reasons import Reason, decode_reason, encode_reason, phrase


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


_OPERATIONS = {kind.name: kind for kind in get_args(Operation)}


def read_current_set(connection: sa.Connection, item_id: int) -> ChangeSet | None:
    newest = sa.select(change_sets).where(change_sets.c.review_item_id == item_id)
    found = connection.execute(newest.order_by(change_sets.c.id.desc()).limit(1)).first()
    if not found:
        return None
    query = sa.select(proposed_changes).where(proposed_changes.c.change_set_id == found.id)
    changes = tuple(map(_to_change, connection.execute(query.order_by(proposed_changes.c.number))))
    return to_record(ChangeSet, found, status=ChangeSetStatus(found.status), changes=changes)


def _to_change(row: sa.Row[Any]) -> ProposedChange:
    operation = decode_record(_OPERATIONS[row.operation], row.arguments)
    return to_record(
        ProposedChange,
        row,
        arguments=operation,
        description=op.describe(operation),
        reason=decode_reason(row.reason, row.coded_reason),
        depends_on=tuple(row.depends_on),
        status=ChangeStatus(row.status),
        obstacle=None,
    )


def store_sets(connection: sa.Connection, drafts: Sequence[DraftSet]) -> None:
    """Replaces each item's set. A change that a person rejected or overruled keeps that status."""
    if not drafts:
        return
    earlier = [_read_earlier(connection, draft) for draft in drafts]
    retire_sets(connection, [draft.item_id for draft in drafts if not draft.is_first])
    shared = {"status": ChangeSetStatus.PENDING, "created_at": datetime.now(UTC)}
    sets = [{"review_item_id": draft.item_id, "matter_code": draft.matter_code, **shared} for draft in drafts]
    insert = sa.insert(change_sets).returning(*change_sets.c["review_item_id", "id"])
    stored = connection.execute(insert, sets)
    ids = {row.review_item_id: row.id for row in stored}
    rows = [
        {
            "change_set_id": ids[draft.item_id],
            "number": number,
            "operation": change.operation.name,
            "arguments": encode_record(change.operation),
            "depends_on": [] if draft.matter_code or isinstance(change.operation, CreateMatter) else [1],
            "reason": change.reason,
            "coded_reason": encode_reason(change.reason),
            "evidence": change.evidence,
            "communication_id": change.communication_id,
            "status": _carry_over(change, known.get(_identify(change.communication_id, change.operation))),
        }
        for draft, known in zip(drafts, earlier, strict=True)
        for number, change in enumerate(draft.changes, 1)
    ]
    connection.execute(sa.insert(proposed_changes), rows)


def _read_earlier(connection: sa.Connection, draft: DraftSet) -> dict[object, ProposedChange]:
    old = None if draft.is_first else read_current_set(connection, draft.item_id)
    changes = old.changes if old and old.matter_code == draft.matter_code else ()
    return {_identify(change.communication_id, change.arguments): change for change in changes}


def _identify(communication_id: str, operation: Operation) -> tuple[object, ...]:
    """Returns a key for the same change in two sets. An operation's first field says what it is about."""
    return communication_id, operation.name, next(iter(vars(operation).values()))


def _carry_over(change: Change, earlier: ProposedChange | None) -> ChangeStatus:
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
        and (obstacle := _find_obstacle(change.arguments, matter, is_closed_since))
    }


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
