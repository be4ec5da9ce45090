"""A person's word on which Project a Communication belongs to. It outranks every signal."""

from datetime import UTC, datetime

import sqlalchemy as sa

from lore_pipelines.projects.queries.projects import read_project
from lore_pipelines.projects.tables import project_corrections
from lore_pipelines.storage.ledger.database import upsert
from lore_pipelines.storage.ledger.tables.events import record_event


def read_corrections(connection: sa.Connection) -> dict[str, str | None]:
    """The Project's code, or None for "no Project", by Communication."""
    query = sa.select(project_corrections.c.communication_id, project_corrections.c.project_code)
    return {row.communication_id: row.project_code for row in connection.execute(query)}


def record_correction(connection: sa.Connection, communication_id: str, code: str | None) -> str | None:
    """None says that it belongs to no Project. Returns the code as the Project writes it."""
    code = None if code is None else read_project(connection, code).code
    row = {"communication_id": communication_id, "project_code": code, "corrected_at": datetime.now(UTC)}
    upsert(connection, project_corrections, [row])
    record_event(connection, "project_corrected", "communication", communication_id, {"project_code": code})
    return code
