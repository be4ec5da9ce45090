"""A Project Matter: one business thread of a Project."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

import sqlalchemy as sa

from lore_pipelines.matters.codes import MATTER
from lore_pipelines.matters.enums import MatterPriority, MatterStatus
from lore_pipelines.matters.tables import matters


@dataclass(frozen=True)
class Matter:
    code: str
    project_code: str
    title: str
    matter_type: str
    status: MatterStatus
    priority: MatterPriority
    owner: str
    deadline: date | None
    summary: str
    created_at: datetime
    updated_at: datetime


def to_matter(row: sa.Row[Any]) -> Matter:
    fields = {**row._asdict(), "status": MatterStatus(row.status), "priority": MatterPriority(row.priority)}
    del fields["number"]
    return Matter(**fields)


def read_matter(connection: sa.Connection, code: str) -> Matter:
    row = connection.execute(sa.select(matters).where(matters.c.number == MATTER.to_number(code))).first()
    if not row:
        raise MATTER.refuse(code)
    return to_matter(row)
