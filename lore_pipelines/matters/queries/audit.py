"""The query for the audit log, which has an event for everything that a person changes."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial

import sqlalchemy as sa

from lore_pipelines.home import Home
from lore_pipelines.matters.queries.pagination import Page, Window, read_page, to_record
from lore_pipelines.storage.ledger.tables.events import events


@dataclass(frozen=True)
class Event:
    id: int
    occurred_at: datetime
    actor: str
    action: str
    entity_type: str
    entity_id: str
    details: dict[str, object]


def list_events(home: Home, entity_type: str | None, entity_id: str | None, window: Window) -> Page[Event]:
    """Lists the events, newest first."""
    filters = {"entity_type": entity_type, "entity_id": entity_id}
    query = sa.select(events).filter_by(**{name: value for name, value in filters.items() if value})
    with home.ledger.read() as connection:
        return read_page(connection, query.order_by(events.c.id.desc()), window, partial(to_record, Event))
