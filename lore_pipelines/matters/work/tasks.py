"""Adding and editing Tasks and Milestones."""

from datetime import date
from typing import TypedDict, Unpack

import sqlalchemy as sa

from lore_pipelines.errors import UsageError
from lore_pipelines.home import Home
from lore_pipelines.matters import reasons
from lore_pipelines.matters.enums import TaskStatus
from lore_pipelines.matters.queries.matters import read_matter
from lore_pipelines.matters.queries.tasks import Milestone, Task, read_milestone, read_task
from lore_pipelines.matters.tables import matter_milestones as milestones
from lore_pipelines.matters.tables import tasks
from lore_pipelines.matters.work.writer import MatterWriter, check_text
from lore_pipelines.projects.queries.projects import read_project
from lore_pipelines.text.reasons import Reason, Wording


class TaskChanges(TypedDict, total=False):
    title: str
    status: TaskStatus
    due: date | None


def add_task(
    home: Home, title: str, *, matter: str | None = None, project: str | None = None, due: date | None = None
) -> Task:
    with home.ledger.write() as connection:
        if matter and not project:
            owner = read_matter(connection, matter)
            id = MatterWriter(connection).add_task(owner.project_code, owner.code, title, due)
        elif project and not matter:
            id = MatterWriter(connection).add_task(read_project(connection, project).code, None, title, due)
        else:
            raise UsageError("A Task belongs to a Matter or to a Project", "Name one of the two.")
        return read_task(connection, id)


_STATUS_EDITS: dict[object, Wording] = {
    TaskStatus.DONE: reasons.TASK_DONE,
    TaskStatus.OPEN: reasons.TASK_REOPENED,
    TaskStatus.CANCELLED: reasons.TASK_CANCELLED,
}


def _describe_edit(task: Task, changed: dict[str, object]) -> Reason:
    if changed.keys() == {"status"}:
        return _STATUS_EDITS[changed["status"]](id=task.id, title=task.title)
    changes = ", ".join(f"{name} {value or 'none'}" for name, value in changed.items())
    return reasons.TASK_CHANGED(id=task.id, title=task.title, changes=changes)


def edit_task(home: Home, id: int, **changes: Unpack[TaskChanges]) -> Task:
    if "title" in changes:
        changes["title"] = check_text(changes["title"], "title")
    with home.ledger.write() as connection:
        change_task(MatterWriter(connection), id, **changes)
        return read_task(connection, id)


def change_task(writer: MatterWriter, id: int, **changes: Unpack[TaskChanges]) -> None:
    task = read_task(writer.connection, id)
    if changed := {name: value for name, value in changes.items() if value != getattr(task, name)}:
        writer.connection.execute(sa.update(tasks).where(tasks.c.id == id), changed)
        writer.log_task(id, task.matter_code, "task_changed", _describe_edit(task, changed), **changed)


class MilestoneChanges(TypedDict, total=False):
    title: str
    due: date
    is_reached: bool


def add_milestone(home: Home, matter: str, title: str, due: date) -> Milestone:
    with home.ledger.write() as connection:
        id = MatterWriter(connection).add_milestone(read_matter(connection, matter).code, title, due)
        return read_milestone(connection, id)


def edit_milestone(home: Home, id: int, **changes: Unpack[MilestoneChanges]) -> Milestone:
    if "title" in changes:
        changes["title"] = check_text(changes["title"], "title")
    with home.ledger.write() as connection:
        if not changes:
            return read_milestone(connection, id)
        connection.execute(sa.update(milestones).where(milestones.c.id == id), dict(changes))
        now = read_milestone(connection, id)
        if now.is_reached:
            reason = reasons.MILESTONE_REACHED(title=now.title)
        else:
            reason = reasons.MILESTONE_SET(day=now.due, title=now.title)
        MatterWriter(connection).log(now.matter_code, "milestone_changed", reason, milestone=id, **changes)
    return now


def remove_milestone(home: Home, id: int) -> Milestone:
    with home.ledger.write() as connection:
        gone = read_milestone(connection, id)
        connection.execute(sa.delete(milestones).where(milestones.c.id == id))
        description = reasons.MILESTONE_REMOVED(title=gone.title)
        MatterWriter(connection).log(gone.matter_code, "milestone_removed", description, milestone=gone)
    return gone
