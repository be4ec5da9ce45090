"""Adding, editing and removing Milestones."""

from datetime import date
from typing import TypedDict, Unpack

import sqlalchemy as sa

from lore_pipelines.home import Home
from lore_pipelines.matters import reasons
from lore_pipelines.matters.queries.matters import read_matter
from lore_pipelines.matters.queries.milestones import Milestone, read_milestone
from lore_pipelines.matters.tables import matter_milestones as milestones
from lore_pipelines.matters.work.journal import Journal, check_text


class MilestoneChanges(TypedDict, total=False):
    title: str
    due: date
    is_reached: bool


def add_milestone(home: Home, matter: str, title: str, due: date) -> Milestone:
    with home.ledger.write() as connection:
        id = Journal(connection).add_milestone(read_matter(connection, matter).code, title, due)
        return read_milestone(connection, id)


def edit_milestone(home: Home, id: int, **changes: Unpack[MilestoneChanges]) -> Milestone:
    if "title" in changes:
        changes["title"] = check_text(changes["title"], "title")
    with home.ledger.write() as connection:
        if not changes:
            return read_milestone(connection, id)
        connection.execute(sa.update(milestones).where(milestones.c.id == id), dict(changes))
        now = read_milestone(connection, id)
        description = (
            reasons.MILESTONE_REACHED(title=now.title)
            if now.is_reached
            else reasons.MILESTONE_SET(day=now.due, title=now.title)
        )
        Journal(connection).log(now.matter_code, "milestone_changed", description, milestone=id, **changes)
    return now


def remove_milestone(home: Home, id: int) -> Milestone:
    with home.ledger.write() as connection:
        gone = read_milestone(connection, id)
        connection.execute(sa.delete(milestones).where(milestones.c.id == id))
        description = reasons.MILESTONE_REMOVED(title=gone.title)
        Journal(connection).log(gone.matter_code, "milestone_removed", description, milestone=gone)
    return gone
