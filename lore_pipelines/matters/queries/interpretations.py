"""How a mail is understood now, and the decisions and feedback that led there."""

from dataclasses import dataclass, fields
from datetime import date, datetime

import sqlalchemy as sa

from lore_pipelines.home import Home
from lore_pipelines.matters import tables
from lore_pipelines.matters.enums import CorrectionStatus, Outcome
from lore_pipelines.matters.queries.mail_lines import MailLine, find_mail_line
from lore_pipelines.matters.queries.review import ReviewItem, list_open_items
from lore_pipelines.matters.records import READINGS, TopicReading
from lore_pipelines.matters.routing.facts import InterpretationEdit
from lore_pipelines.matters.tables import matter_links
from lore_pipelines.months import to_month


@dataclass(frozen=True)
class ClassificationDecision:
    id: int
    outcome: Outcome
    project_code: str | None
    matter_type: str | None
    deadline: date | None
    confidence: float
    rationale: str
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
    """None if no model has read it yet."""
    summary: str
    topics: tuple[TopicReading, ...]
    is_edited: bool
    matters: list[str]
    review_items: list[ReviewItem]
    decisions: list[ClassificationDecision]
    """The current one first."""
    feedback: list[Feedback]


def _read_rows(connection: sa.Connection, table: sa.Table, record: type, id: str) -> list[sa.RowMapping]:
    query = sa.select(*(table.c[field.name] for field in fields(record))).where(
        table.c.communication_id == id
    )
    return list(connection.execute(query.order_by(*(key.desc() for key in table.primary_key))).mappings())


def _to_decision(row: sa.RowMapping) -> ClassificationDecision:
    typed = {
        "outcome": Outcome(row["outcome"]),
        "signals": row["signals"].split(),
        "correction_status": CorrectionStatus(row["correction_status"]),
    }
    return ClassificationDecision(**{**row, **typed})


def interpret_mail(home: Home, communication: str) -> Interpretation:
    mail = find_mail_line(home, communication)
    month = home.lake.read(READINGS, to_month(mail.sent_at))
    reading = next((each for each in month if each.communication_id == mail.id), None)
    with home.ledger.read() as connection:
        edits = _read_rows(connection, tables.interpretation_edits, InterpretationEdit, mail.id)
        decisions = _read_rows(connection, tables.classification_decisions, ClassificationDecision, mail.id)
        feedback = _read_rows(connection, tables.classification_feedback, Feedback, mail.id)
        linked = sa.select(matter_links.c.matter_code).where(matter_links.c.communication_id == mail.id)
        matters = sorted(connection.scalars(linked))
    if reading and edits:
        reading = InterpretationEdit(**edits[0]).apply(reading)
    return Interpretation(
        mail,
        relevant=reading.relevant if reading else None,
        summary=reading.summary if reading else "",
        topics=reading.topics if reading else (),
        is_edited=bool(edits),
        matters=matters,
        review_items=list_open_items(home, [mail.id]),
        decisions=list(map(_to_decision, decisions)),
        feedback=[Feedback(**row) for row in feedback],
    )
