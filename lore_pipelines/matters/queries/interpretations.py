"""How a mail is understood now, and the decisions and feedback that led there."""

from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any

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
from lore_pipelines.storage.json_records import decode_record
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
    """None if no model has read it yet."""
    summary: str
    topics: tuple[TopicReading, ...]
    is_edited: bool
    matters: list[str]
    review_items: list[ReviewItem]
    decisions: list[ClassificationDecision]
    """The current one first."""
    feedback: list[Feedback]


def _read_rows(connection: sa.Connection, table: sa.Table, id: str) -> list[dict[str, Any]]:
    query = sa.select(table).where(table.c.communication_id == id)
    rows = connection.execute(query.order_by(*(key.desc() for key in table.primary_key))).mappings()
    # SQLAlchemy's column names are a subclass of `str`, which msgspec refuses.
    return [{str(name): value for name, value in row.items()} for row in rows]


def _to_decision(row: dict[str, Any]) -> ClassificationDecision:
    decision = decode_record(ClassificationDecision, {**row, "signals": row["signals"].split()})
    return replace(decision, rationale=decode_reason(row["rationale"], row["coded_rationale"]))


def interpret_mail(home: Home, communication: str) -> Interpretation:
    mail = find_mail_line(home, communication)
    month = home.lake.read(READINGS, to_month(mail.sent_at))
    reading = next((each for each in month if each.communication_id == mail.id), None)
    with home.ledger.read() as connection:
        edits = _read_rows(connection, tables.interpretation_edits, mail.id)
        decisions = _read_rows(connection, tables.classification_decisions, mail.id)
        feedback = _read_rows(connection, tables.classification_feedback, mail.id)
        linked = sa.select(matter_links.c.matter_code).where(matter_links.c.communication_id == mail.id)
        matters = sorted(connection.scalars(linked))
    if reading and edits:
        reading = decode_record(InterpretationEdit, edits[0]).apply(reading)
    return Interpretation(
        mail,
        relevant=reading.relevant if reading else None,
        summary=reading.summary if reading else "",
        topics=reading.topics if reading else (),
        is_edited=bool(edits),
        matters=matters,
        review_items=list_open_items(home, [mail.id]),
        decisions=list(map(_to_decision, decisions)),
        feedback=[decode_record(Feedback, row) for row in feedback],
    )
