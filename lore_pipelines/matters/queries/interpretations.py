"""The query for how a mail is classified, with the decisions and feedback that led there."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

import sqlalchemy as sa

from lore_pipelines.home import Home
from lore_pipelines.matters import tables
from lore_pipelines.matters.enums import CorrectionStatus, Outcome
from lore_pipelines.matters.queries.mail_lines import MailLine, find_mail_line
from lore_pipelines.matters.queries.pagination import to_record
from lore_pipelines.matters.queries.requests import read_requests
from lore_pipelines.matters.queries.review import ReviewItem, list_open_items
from lore_pipelines.matters.records import READINGS, MailRequest, TopicReading
from lore_pipelines.matters.routing.edits import InterpretationEdit
from lore_pipelines.matters.stored_readings import read_readings
from lore_pipelines.months import to_month
from lore_pipelines.text.reasons import Reason, decode_reason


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


def interpret_mail(home: Home, communication: str) -> Interpretation:
    mail = find_mail_line(home, communication)
    month = READINGS.to_records(read_readings(home.lake, to_month(mail.sent_at)))
    reading = next((each for each in month if each.communication_id == mail.id), None)
    with home.ledger.read() as connection:
        edits = _read_rows(connection, tables.interpretation_edits, mail.id)
        decisions = _read_rows(connection, tables.classification_decisions, mail.id)
        feedback = _read_rows(connection, tables.classification_feedback, mail.id)
        links = _read_rows(connection, tables.matter_links, mail.id)
    if reading and edits:
        reading = to_record(InterpretationEdit, edits[0]).apply(reading)
    return Interpretation(
        mail,
        relevant=reading.relevant if reading else None,
        summary=reading.summary if reading else "",
        topics=reading.topics if reading else (),
        is_edited=bool(edits),
        matters=sorted(link.matter_code for link in links),
        review_items=list_open_items(home, [mail.id]),
        decisions=list(map(_to_decision, decisions)),
        feedback=[to_record(Feedback, row) for row in feedback],
        requests=read_requests(home, [mail.id]),
    )
