"""The query for how a mail is classified, with the decisions and feedback that led there."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

import sqlalchemy as sa

from lore_pipelines.home import Home
from lore_pipelines.matters import stored_readings, tables
from lore_pipelines.matters.enums import CorrectionStatus, Outcome, ReviewStatus
from lore_pipelines.matters.queries.intake import IntakeItem, read_intake_mail
from lore_pipelines.matters.queries.mail_lines import MailLine, find_mail_line, read_mail_lines
from lore_pipelines.matters.queries.pagination import to_record
from lore_pipelines.matters.queries.requests import read_requests
from lore_pipelines.matters.queries.review import ReviewItem, list_open_items, read_item
from lore_pipelines.matters.records import READINGS, MailRequest, Reading, TopicReading
from lore_pipelines.matters.routing.edits import InterpretationEdit, add_topic, list_days
from lore_pipelines.months import to_month
from lore_pipelines.storage.arrow_rows import keep_rows
from lore_pipelines.text.reasons import Reason, decode_reason

_OPEN = (ReviewStatus.PENDING, ReviewStatus.DEFERRED)


@dataclass(frozen=True)
class ClassificationDecision:
    id: int
    outcome: Outcome
    project_code: str | None
    matter_type: str | None
    deadline: date | None
    confidence: float
    rationale: Reason
    evidence: str
    signals: list[str]
    model_name: str
    prompt_version: int
    correction_status: CorrectionStatus
    change_set_id: int | None
    decided_at: datetime


@dataclass(frozen=True)
class Feedback:
    field: str
    value: str | None
    note: str
    decision_id: int | None
    given_at: datetime


@dataclass(frozen=True)
class Interpretation:
    mail: MailLine
    relevant: bool | None
    """Whether the mail is business, or None if no model has read it yet."""
    summary: str
    topics: tuple[TopicReading, ...]
    is_edited: bool
    matters: list[str]
    review_items: list[ReviewItem]
    decisions: list[ClassificationDecision]
    """Every decision on the mail, with the current one first."""
    feedback: list[Feedback]
    requests: list[MailRequest]
    dates: list[date]
    """The dates of its deadlines and requests. A correction can name the one that it `replaces`."""


def _read_rows(connection: sa.Connection, table: sa.Table, id: str) -> list[sa.Row[Any]]:
    query = sa.select(table).where(table.c.communication_id == id)
    return list(connection.execute(query.order_by(*(key.desc() for key in table.primary_key))))


def _to_decision(row: sa.Row[Any]) -> ClassificationDecision:
    return to_record(
        ClassificationDecision,
        row,
        outcome=Outcome(row.outcome),
        rationale=decode_reason(row.rationale, row.coded_rationale),
        signals=row.signals.split(),
        correction_status=CorrectionStatus(row.correction_status),
    )


def read_edit(connection: sa.Connection, id: str) -> InterpretationEdit | None:
    rows = _read_rows(connection, tables.interpretation_edits, id)
    return to_record(InterpretationEdit, rows[0]) if rows else None


def read_readings(home: Home, connection: sa.Connection, mail: Sequence[MailLine]) -> dict[str, Reading]:
    """Returns the reading of each of these mails that has one, with a person's edits, in the same order."""
    ids, found = [each.id for each in mail], {}
    for month in {to_month(each.sent_at) for each in mail}:
        rows = stored_readings.read_readings(home.lake, month)
        for reading in READINGS.to_records(keep_rows(rows, "communication_id", ids)):
            edit = read_edit(connection, reading.communication_id)
            found[reading.communication_id] = edit.apply(reading) if edit else reading
    return {id: found[id] for id in ids if id in found}


def read_shown_deadline(home: Home, connection: sa.Connection, item: ReviewItem | IntakeItem) -> date | None:
    """Returns the deadline that an item's dialog shows. One that is only in Intake has its latest mail's."""
    if isinstance(item, ReviewItem):
        return item.deadline
    if item.review_item and (question := read_item(connection, item.review_item)).status in _OPEN:
        return question.deadline
    readings = read_readings(home, connection, read_mail_lines(home, read_intake_mail(connection, item.id)))
    return next(filter(None, (add_topic(each).deadline for each in reversed(readings.values()))), None)


def interpret_mail(home: Home, communication: str) -> Interpretation:
    mail = find_mail_line(home, communication)
    with home.ledger.read() as connection:
        reading = read_readings(home, connection, [mail]).get(mail.id)
        edit = read_edit(connection, mail.id)
        decisions = _read_rows(connection, tables.classification_decisions, mail.id)
        feedback = _read_rows(connection, tables.classification_feedback, mail.id)
        links = _read_rows(connection, tables.matter_links, mail.id)
    return Interpretation(
        mail,
        relevant=reading.relevant if reading else None,
        summary=reading.summary if reading else "",
        topics=reading.topics if reading else (),
        is_edited=edit is not None,
        matters=sorted(link.matter_code for link in links),
        review_items=list_open_items(home, [mail.id]),
        decisions=list(map(_to_decision, decisions)),
        feedback=[to_record(Feedback, row) for row in feedback],
        requests=read_requests(home, [mail.id]),
        dates=sorted({day for _, day in list_days(add_topic(reading))}) if reading else [],
    )
