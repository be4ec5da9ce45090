"""The audit log of everything that people changed."""

from collections.abc import Mapping
from datetime import UTC, datetime
from json import loads

import sqlalchemy as sa

from lore_pipelines.serialization import to_json
from lore_pipelines.storage.ledger.schema import UtcDateTime, metadata

events = sa.Table(
    "events",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("occurred_at", UtcDateTime, nullable=False),
    sa.Column("actor", sa.Text, nullable=False),
    sa.Column("action", sa.Text, nullable=False),
    sa.Column("entity_type", sa.Text, nullable=False),
    sa.Column("entity_id", sa.Text, nullable=False),
    sa.Column("details", sa.JSON, nullable=False),
    sa.Index(None, "entity_type", "entity_id"),
)


def record_event(
    connection: sa.Connection,
    action: str,
    entity_type: str,
    entity_id: object,
    details: Mapping[str, object] | None = None,
    *,
    actor: str = "user",
) -> None:
    """Logs an action, such as `project_created`. Call this in the transaction that makes the change."""
    connection.execute(
        sa.insert(events),
        {
            "occurred_at": datetime.now(UTC),
            "actor": actor,
            "action": action,
            "entity_type": entity_type,
            "entity_id": str(entity_id),
            "details": loads(to_json(dict(details or {}))),
        },
    )
