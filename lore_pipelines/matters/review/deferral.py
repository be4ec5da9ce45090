"""Puts an item out of sight until a day, or until new mail joins it."""

from datetime import date, timedelta

import sqlalchemy as sa

from lore_pipelines.home import Home
from lore_pipelines.matters.clock import get_today
from lore_pipelines.matters.codes import INTAKE_ITEM, REVIEW_ITEM
from lore_pipelines.matters.queries.intake import IntakeItem, read_intake_item
from lore_pipelines.matters.queries.review import ReviewItem, read_item
from lore_pipelines.matters.review.closure import claim_intake_item, claim_item
from lore_pipelines.matters.tables import intake_items, review_items
from lore_pipelines.storage.ledger.tables.events import record_event

_BY_DEFAULT = timedelta(days=7)


def defer_item(home: Home, id: str, until: date | None = None) -> ReviewItem:
    """A day that is not in the future brings it back."""
    with home.ledger.write() as connection:
        item = claim_item(connection, id)
        _defer(connection, item.id, item.intake_item, until)
        return read_item(connection, id)


def defer_intake_item(home: Home, id: str, until: date | None = None) -> IntakeItem:
    with home.ledger.write() as connection:
        item = claim_intake_item(connection, id)
        _defer(connection, item.review_item, item.id, until)
        return read_intake_item(connection, id)


def _defer(connection: sa.Connection, review: str | None, intake: str | None, until: date | None) -> None:
    values = {"deferred_until": until or get_today() + _BY_DEFAULT}
    for noun, table, numbering, id in [
        ("review_item", review_items, REVIEW_ITEM, review),
        ("intake_item", intake_items, INTAKE_ITEM, intake),
    ]:
        if id:
            connection.execute(sa.update(table).where(table.c.id == numbering.to_number(id)), values)
            record_event(connection, f"{noun}_deferred", noun, id, values)
