"""Milestones: a Matter's dated points besides its one deadline."""

from dataclasses import dataclass
from datetime import date
from typing import TypedDict, Unpack

import sqlalchemy as sa

from lore_pipelines.errors import NotFoundError
from lore_pipelines.home import Home
from lore_pipelines.matters.tables import matter_milestones as milestones
from lore_pipelines.matters.work.journal import Journal, check_text
from lore_pipelines.matters.work.matter import read_matter


@dataclass(frozen=True)
class Milestone:
    id: int
    matter_code: str
    title: str
    due: date
    is_reached: bool


class MilestoneChanges(TypedDict, total=False):
    title: str
    due: date
    is_reached: bool


def read_milestones(connection: sa.Connection, matter_code: str) -> list[Milestone]:
    query = sa.select(milestones).where(milestones.c.matter_code == matter_code)
    return [Milestone(*row) for row in connection.execute(query.order_by(*milestones.c["due", "id"]))]


def _read_milestone(connection: sa.Connection, id: int) -> Milestone:
    if row := connection.execute(sa.select(milestones).where(milestones.c.id == id)).first():
        return Milestone(*row)
    raise NotFoundError(f"There is no Milestone {id}", "`lore matter show CODE` lists a Matter's.")


def add_milestone(home: Home, matter: str, title: str, due: date) -> Milestone:
    with home.ledger.write() as connection:
        id = Journal(connection).add_milestone(read_matter(connection, matter).code, title, due)
        return _read_milestone(connection, id)


def edit_milestone(home: Home, id: int, **changes: Unpack[MilestoneChanges]) -> Milestone:
    if "title" in changes:
        changes["title"] = check_text(changes["title"], "title")
    with home.ledger.write() as connection:
        if not changes:
            return _read_milestone(connection, id)
        connection.execute(sa.update(milestones).where(milestones.c.id == id), dict(changes))
        now = _read_milestone(connection, id)
        description = f"Milestone {'reached' if now.is_reached else f'on {now.due}'}: {now.title}"
        Journal(connection).log(now.matter_code, "milestone_changed", description, milestone=id, **changes)
    return now


def remove_milestone(home: Home, id: int) -> Milestone:
    with home.ledger.write() as connection:
        gone = _read_milestone(connection, id)
        connection.execute(sa.delete(milestones).where(milestones.c.id == id))
        description = f"Milestone removed: {gone.title}"
        Journal(connection).log(gone.matter_code, "milestone_removed", description, milestone=gone)
    return gone
