"""Stores the changes that an agent proposes. Like those from mail, they cite evidence and await approval."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime

import sqlalchemy as sa

from lore_pipelines.errors import ConflictError, UsageError
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.mail.queries import read_mail
from lore_pipelines.mail.records import Communication
from lore_pipelines.matters import enums
from lore_pipelines.matters.codes import REVIEW_ITEM
from lore_pipelines.matters.enums import MatterPriority, MatterStatus
from lore_pipelines.matters.queries.matters import Matter, check_type, read_matter
from lore_pipelines.matters.queries.review import ReviewDetail, describe_item
from lore_pipelines.matters.review import operations as op
from lore_pipelines.matters.review.change_sets import DraftSet, store_sets
from lore_pipelines.matters.review.lifecycle import close_item
from lore_pipelines.matters.tables import matter_links, review_items
from lore_pipelines.matters.work.writer import check_text
from lore_pipelines.projects.queries.projects import read_project
from lore_pipelines.storage.ledger.tables.events import record_event
from lore_pipelines.text.given_days import check_day
from lore_pipelines.text.limits import check_fields
from lore_pipelines.text.reasons import Reason
from lore_pipelines.text.sentences import is_quoted_from, squash


@dataclass(frozen=True)
class NewMatter:
    project: str
    title: str
    matter_type: str


@dataclass(frozen=True)
class Suggestion:
    """The changes that an agent proposes for one Matter, on the evidence of one mail."""

    matter: str | NewMatter
    mail: str
    quote: str
    reason: str
    deadline: date | None = None
    status: MatterStatus | None = None
    summary: str | None = None
    tasks: Sequence[op.CreateTask] = ()
    milestones: Sequence[op.AddMilestone] = ()


def suggest(home: Home, suggestion: Suggestion, agent: str) -> ReviewDetail:
    """Adds the suggestion to the queue. A repeat returns the open item, or is refused if that was decided."""
    check_fields({"reason": suggestion.reason, "summary": suggestion.summary})
    for titled in (suggestion.matter, *suggestion.tasks, *suggestion.milestones):
        check_fields({"title": None if isinstance(titled, str) else titled.title})
    for day in (
        suggestion.deadline,
        *(each.due for each in suggestion.tasks),
        *(each.due for each in suggestion.milestones),
    ):
        check_day(day)
    mail = read_mail(home, suggestion.mail).communication
    if not any(is_quoted_from(suggestion.quote, text) for text in (mail.text, mail.subject)):
        raise UsageError(f'The quote is not in the mail "{mail.subject}"', "Copy its words exactly.")
    reason, quote = Reason(check_text(suggestion.reason, "reason")), squash(suggestion.quote)
    with home.ledger.write() as connection:
        subject = _find_matter(connection, suggestion.matter)
        operations = list(_list_operations(connection, subject, suggestion, mail))
        if not operations:
            raise UsageError("The Matter is already as proposed", "Propose something that differs.")
        code = subject.code if isinstance(subject, Matter) else None
        digest = hash_values(code, mail.id, operations)
        number = _find_earlier(connection, digest)
        if number is None:
            row = {
                "type": enums.ReviewType.PROPOSED_CHANGE_SET,
                "priority": enums.ReviewPriority.NORMAL,
                "status": enums.ReviewStatus.PENDING,
                "title": subject.title,
                "project_code": subject.project_code,
                "matter_code": code,
                "matter_type": subject.matter_type,
                "deadline": suggestion.deadline,
                "last_mail_at": mail.sent_at,
                "proposed_by": agent,
                "digest": digest,
                "created_at": datetime.now(UTC),
            }
            insert = sa.insert(review_items).returning(review_items.c.id)
            number = connection.execute(insert, row).scalar_one()
            changes = [op.Change(operation, mail.id, reason, quote) for operation in operations]
            store_sets(connection, [DraftSet(number, code, changes, is_first=True)])
            item_code = REVIEW_ITEM.to_code(number)
            record_event(connection, "changes_proposed", "review_item", item_code, {"by": agent})
    return describe_item(home, REVIEW_ITEM.to_code(number))


def withdraw_orphans(home: Home) -> None:
    """Withdraws agents' proposals whose Project has been removed. Routing sees to its own."""
    orphans = sa.select(review_items.c.id).filter_by(project_code=None, closed_at=None)
    with home.ledger.write() as connection:
        for number in connection.scalars(orphans.where(review_items.c.proposed_by.is_not(None))).all():
            close_item(connection, REVIEW_ITEM.to_code(number), enums.ReviewStatus.WITHDRAWN)


def _find_matter(connection: sa.Connection, given: str | NewMatter) -> Matter | op.CreateMatter:
    if isinstance(given, str):
        return read_matter(connection, given)
    project, matter_type = read_project(connection, given.project), check_type(connection, given.matter_type)
    return op.CreateMatter(project.code, matter_type, check_text(given.title, "title"), MatterPriority.NORMAL)


def _list_operations(
    connection: sa.Connection, subject: Matter | op.CreateMatter, suggestion: Suggestion, mail: Communication
) -> Iterator[op.Operation]:
    deadline, status, summary, is_linked = None, MatterStatus.NEW, "", False
    if isinstance(subject, Matter):
        deadline, status, summary = subject.deadline, subject.status, subject.summary
        link = sa.select(matter_links).filter_by(matter_code=subject.code, communication_id=mail.id)
        is_linked = connection.execute(link).first() is not None
    else:
        yield subject
    if not is_linked:
        yield op.LinkCommunication(mail.subject, mail.sender, mail.sent_on)
    if suggestion.deadline and suggestion.deadline != deadline:
        yield op.SetDeadline(suggestion.deadline, deadline)
    yield from (op.AddMilestone(check_text(each.title, "title"), each.due) for each in suggestion.milestones)
    yield from (op.CreateTask(check_text(each.title, "title"), each.due) for each in suggestion.tasks)
    if suggestion.summary and squash(suggestion.summary) not in ("", squash(summary)):
        yield op.UpdateSummary(squash(suggestion.summary), summary)
    if suggestion.status and suggestion.status != status:
        yield op.SetStatus(suggestion.status, status)


def _find_earlier(connection: sa.Connection, digest: str) -> int | None:
    items = review_items.c
    query = sa.select(review_items).where(items.digest == digest, items.proposed_by.is_not(None))
    earlier = connection.execute(query).first()
    if earlier and earlier.closed_at:
        raise ConflictError(
            f"This was proposed as {REVIEW_ITEM.to_code(earlier.id)}, and a person has {earlier.status} it",
            "That decision stands.",
        )
    return earlier.id if earlier else None
