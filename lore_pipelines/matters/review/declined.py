"""Recognises a change that is proposed again, and finds those that a person has turned down one by one."""

from collections.abc import Iterator
from typing import Any, get_args

import sqlalchemy as sa

from lore_pipelines.hashes import hash_values
from lore_pipelines.matters import reasons
from lore_pipelines.matters.enums import ChangeSetStatus, ChangeStatus
from lore_pipelines.matters.review import operations as op
from lore_pipelines.matters.review.operations import Change, Operation
from lore_pipelines.matters.tables import change_sets, proposed_changes, review_items
from lore_pipelines.storage.json_records import decode_record
from lore_pipelines.text.reasons import decode_reason

_OPERATIONS = {kind.name: kind for kind in get_args(Operation)}


def decode_change(row: sa.Row[*tuple[Any, ...]]) -> Change:
    operation = decode_record(_OPERATIONS[row.operation], row.arguments)
    return Change(operation, row.communication_id, decode_reason(row.reason, row.coded_reason), row.evidence)


def identify(change: Change) -> str:
    """Returns a key for the same change in two sets, whatever type or date a correction gives it."""
    operation = change.operation
    about: object
    match operation:
        case op.CreateMatter() | op.LinkCommunication():
            about = None
        case op.CreateTask(title):
            about = change.evidence or title
        case op.SetDeadline(day):
            # A person who gives a date means it, even after rejecting the same date from the model.
            about = day, change.reason == reasons.USER_DATED()
        case op.MoveTask(id, _, day):
            about = id, day
        case _:
            about = next(iter(vars(operation).values()))
    return hash_values(change.communication_id, operation.name, about)


def to_declined_key(change: Change, matter_code: str | None) -> str:
    """A rejected link concerns one Matter. Any other change stays rejected wherever its mail goes."""
    is_link = isinstance(change.operation, op.LinkCommunication)
    return f"{identify(change)} {matter_code if is_link else ''}"


def select_declined() -> sa.Select[*tuple[Any, ...]]:
    """Selects the rejected changes, except those of a set that was rejected whole, which can be reopened."""
    changes, sets = proposed_changes.c, change_sets.c
    return (
        sa.select(proposed_changes, review_items.c.matter_code)
        .join(change_sets, sets.id == changes.last_set_id)
        .join(review_items, review_items.c.id == sets.review_item_id)
        .where(changes.status == ChangeStatus.REJECTED, sets.status != ChangeSetStatus.REJECTED)
        .where(review_items.c.proposed_by.is_(None))
    )


def gather_declined(rows: Iterator[sa.Row[*tuple[Any, ...]]]) -> dict[str, set[str]]:
    """Returns the keys of the rows of `select_declined`, by their mail."""
    declined: dict[str, set[str]] = {}
    for row in rows:
        key = to_declined_key(decode_change(row), row.matter_code)
        declined.setdefault(row.communication_id, set()).add(key)
    return declined
