"""Queries for Milestones, which are a Matter's dated events other than its deadline."""

from dataclasses import dataclass
from datetime import date

import sqlalchemy as sa

from lore_pipelines.errors import NotFoundError
from lore_pipelines.matters.tables import matter_milestones as milestones


@dataclass(frozen=True)
class Milestone:
    id: int
    matter_code: str
    title: str
    due: date
    is_reached: bool


def read_milestones(connection: sa.Connection, matter_code: str) -> list[Milestone]:
    query = sa.select(milestones).where(milestones.c.matter_code == matter_code)
    return [Milestone(*row) for row in connection.execute(query.order_by(*milestones.c["due", "id"]))]


def read_milestone(connection: sa.Connection, id: int) -> Milestone:
    if row := connection.execute(sa.select(milestones).where(milestones.c.id == id)).first():
        return Milestone(*row)
    raise NotFoundError(f"There is no Milestone {id}", "`lore matter show CODE` lists a Matter's.")
