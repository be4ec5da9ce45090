"""Intake Items: mail whose Project, Responsibility or Matter is still to be settled."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

import sqlalchemy as sa

from lore_pipelines.home import Home
from lore_pipelines.matters.clock import get_today
from lore_pipelines.matters.codes import INTAKE_ITEM, REVIEW_ITEM
from lore_pipelines.matters.enums import IntakeStatus
from lore_pipelines.matters.queries.mail_lines import MailLine, read_mail_lines
from lore_pipelines.matters.queries.pagination import ALL, Page, Window, read_page
from lore_pipelines.matters.tables import intake_items, intake_mail, review_items
from lore_pipelines.text.reasons import Reason, decode_reason


@dataclass(frozen=True)
class IntakeItem:
    id: str
    status: IntakeStatus
    title: str
    reason: Reason
    project_code: str | None
    project_candidates: list[str]
    matter_candidates: list[str]
    deferred_until: date | None
    last_mail_at: datetime | None
    mail_count: int
    review_item: str | None


@dataclass(frozen=True)
class IntakeDetail(IntakeItem):
    mail: list[MailLine]


def show_status(table: sa.Table) -> sa.ColumnElement[str]:
    """A deferral ends by the calendar, with no write."""
    is_deferred = table.c.closed_at.is_(None) & (table.c.deferred_until > get_today())
    return sa.case((is_deferred, "deferred"), else_=table.c.status)


def _select() -> sa.Select[Any]:
    count = sa.select(sa.func.count()).where(intake_mail.c.intake_item_id == intake_items.c.id)
    asker = sa.select(sa.func.max(review_items.c.id)).where(
        review_items.c.intake_item_id == intake_items.c.id
    )
    return sa.select(
        intake_items,
        show_status(intake_items).label("shown"),
        count.scalar_subquery().label("mail_count"),
        asker.scalar_subquery().label("review_item"),
    )


def _to_item(row: sa.Row[Any]) -> IntakeItem:
    return IntakeItem(
        INTAKE_ITEM.to_code(row.id),
        IntakeStatus(row.shown),
        row.title,
        decode_reason(row.reason, row.coded_reason),
        row.project_code,
        row.project_candidates,
        row.matter_candidates,
        row.deferred_until if row.shown == IntakeStatus.DEFERRED else None,
        row.last_mail_at,
        row.mail_count,
        row.review_item and REVIEW_ITEM.to_code(row.review_item),
    )


def read_intake_item(connection: sa.Connection, id: str) -> IntakeItem:
    if row := connection.execute(_select().where(intake_items.c.id == INTAKE_ITEM.to_number(id))).first():
        return _to_item(row)
    raise INTAKE_ITEM.refuse(id)


def read_intake_mail(connection: sa.Connection, id: str) -> list[str]:
    is_its = intake_mail.c.intake_item_id == INTAKE_ITEM.to_number(id)
    return list(connection.scalars(sa.select(intake_mail.c.communication_id).where(is_its)))


def list_intake(home: Home, *, status: IntakeStatus | None = None, window: Window = ALL) -> Page[IntakeItem]:
    """Newest first. Without a status, those that need something."""
    needs = (IntakeStatus.NEEDS_PROJECT, IntakeStatus.NEEDS_RESPONSIBILITY, IntakeStatus.NEEDS_MATTER)
    query = _select().where(show_status(intake_items).in_([status] if status else needs))
    query = query.order_by(intake_items.c.last_mail_at.desc().nulls_last(), intake_items.c.id)
    with home.ledger.read() as connection:
        return read_page(connection, query, window, _to_item)


def describe_intake_item(home: Home, id: str) -> IntakeDetail:
    with home.ledger.read() as connection:
        item, mail = read_intake_item(connection, id), read_intake_mail(connection, id)
    return IntakeDetail(**vars(item), mail=read_mail_lines(home, mail))
