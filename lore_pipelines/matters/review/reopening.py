"""Takes back the rejection of a Review Item, or the archiving of an Intake Item."""

from collections.abc import Collection

import sqlalchemy as sa

from lore_pipelines.errors import ConflictError
from lore_pipelines.home import Home
from lore_pipelines.matters.codes import INTAKE_ITEM, REVIEW_ITEM
from lore_pipelines.matters.enums import IntakeStatus, ReviewStatus
from lore_pipelines.matters.queries.intake import IntakeItem, read_intake_item, read_intake_mail
from lore_pipelines.matters.queries.review import ReviewItem, read_item
from lore_pipelines.matters.review import lifecycle
from lore_pipelines.matters.review.change_sets import DraftSet, read_current_set, store_sets
from lore_pipelines.matters.tables import intake_items, matter_links, review_items, review_mail, settlements
from lore_pipelines.storage.ledger.tables.events import record_event
from lore_pipelines.text.reasons import Term, phrase

_OPEN = {"closed_at": None, "deferred_until": None}
_STALE = {"digest": ""}
"""Makes routing write the item again, as its mail and its Matter stand now."""


def reopen_item(home: Home, id: str) -> tuple[str, list[str]]:
    """Opens a rejected item again under its ID. Returns that ID, and the mail that is undecided again."""
    number = REVIEW_ITEM.to_number(id)
    with home.ledger.write() as connection:
        connection.execute(sa.select(review_items).filter_by(id=number).with_for_update())
        item = read_item(connection, id)
        if item.status is not ReviewStatus.REJECTED:
            raise _refuse(item)
        if item.intake_item:
            return item.id, _reopen_question(connection, item.intake_item)
        held = lifecycle.read_item_mail(connection, id)
        mail = [each for each, topics in held.items() if _release(connection, number, each, topics)]
        if not (mail or item.proposed_by):
            raise _refuse_moved(item.id)
        _open(connection, item)
        if old := read_current_set(connection, number):
            changes = [each.to_change() for each in old.changes]
            store_sets(connection, [DraftSet(number, old.matter_code, changes, is_first=True)])
    return item.id, mail


def reopen_intake_item(home: Home, id: str) -> tuple[str, list[str]]:
    with home.ledger.write() as connection:
        return read_intake_item(connection, id).id, _reopen_question(connection, id)


def _reopen_question(connection: sa.Connection, id: str) -> list[str]:
    number = INTAKE_ITEM.to_number(id)
    connection.execute(sa.select(intake_items).filter_by(id=number).with_for_update())
    intake = read_intake_item(connection, id)
    if intake.status is not IntakeStatus.ARCHIVED:
        raise _refuse(intake)
    archived = sa.select(settlements.c.communication_id).where(
        settlements.c.communication_id.in_(read_intake_mail(connection, id)),
        settlements.c.change_set_id.is_(None),
        ~sa.exists().where(matter_links.c.communication_id == settlements.c.communication_id),
    )
    if not (mail := list(connection.scalars(archived))):
        raise _refuse_moved(intake.id)
    for each in mail:
        lifecycle.unsettle_mail(connection, each)
    status = IntakeStatus.NEEDS_MATTER if intake.project_code else IntakeStatus.NEEDS_PROJECT
    connection.execute(sa.update(intake_items).filter_by(id=number), {**_OPEN, **_STALE, "status": status})
    record_event(connection, "intake_item_reopened", "intake_item", intake.id)
    item = read_item(connection, intake.review_item) if intake.review_item else None
    if item and item.status is ReviewStatus.REJECTED:
        _open(connection, item)
    return mail


def _open(connection: sa.Connection, item: ReviewItem) -> None:
    values = {**_OPEN, **({} if item.proposed_by else _STALE), "status": ReviewStatus.PENDING}
    connection.execute(sa.update(review_items).filter_by(id=REVIEW_ITEM.to_number(item.id)), values)
    record_event(connection, "review_item_reopened", "review_item", item.id)


def _release(connection: sa.Connection, number: int, mail: str, topics: Collection[str]) -> bool:
    """Unsettles the item's topics of a mail. Returns False if they were corrected or decided anew since."""
    settled = sa.select(settlements).filter_by(communication_id=mail)
    if not connection.execute(settled).first():
        return False
    items = review_items.c
    holding = sa.select(*items["id", "status"], review_mail.c.topics).join(review_mail)
    is_decided = items.status.in_([ReviewStatus.APPROVED, ReviewStatus.REJECTED])
    others = connection.execute(
        holding.where(review_mail.c.communication_id == mail, items.id != number, is_decided)
    ).all()
    same = [row for row in others if _overlap(row.topics, topics)]
    if any(row.id > number for row in same):
        return False
    update = sa.update(settlements).filter_by(communication_id=mail)
    is_linked = connection.execute(sa.select(matter_links).filter_by(communication_id=mail)).first()
    if others and is_linked and not topics:
        # The item only followed up a corrected date.
        connection.execute(update, {"is_redated": True})
    elif rest := sorted({topic for row in others if row not in same for topic in row.topics}):
        connection.execute(update, {"topics": rest})
    else:
        lifecycle.unsettle_mail(connection, mail)
    return True


def _overlap(first: Collection[str], second: Collection[str]) -> bool:
    """Tells whether two items cover the same part of a mail. One with no topics covers all of it."""
    marks = [{each for each in topics if each.startswith("@")} for topics in (first, second)]
    if all(marks) and marks[0] != marks[1]:
        return False
    types = set(first) - marks[0], set(second) - marks[1]
    return not all(types) or bool(types[0] & types[1])


def _refuse(item: ReviewItem | IntakeItem) -> ConflictError:
    return ConflictError(
        phrase(
            "{id} is {status}, so there is no rejection to take back", id=item.id, status=Term(item.status)
        ),
        "`lore mail correct` changes where a mail belongs.",
    )


def _refuse_moved(id: str) -> ConflictError:
    return ConflictError(
        phrase("{id} cannot be reopened, because its mail has since been corrected or decided again", id=id),
        "`lore mail interpret` shows where a mail is now.",
    )
