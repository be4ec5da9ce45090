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
from lore_pipelines.text.field_changes import Seen, select_changes
from lore_pipelines.text.limits import check_fields
from lore_pipelines.text.reasons import CLAUSES, Reason, Wording, join, phrase


class TaskChanges(TypedDict, total=False):
    title: str
    status: TaskStatus
    due: date | None


def add_task(
    home: Home, title: str, *, matter: str | None = None, project: str | None = None, due: date | None = None
) -> Task:
    check_fields({"title": title})
    with home.ledger.write() as connection:
        if matter and not project:
            owner = read_matter(connection, matter)
            id = MatterWriter(connection).add_task(owner.project_code, owner.code, title, due)
        elif project and not matter:
            id = MatterWriter(connection).add_task(read_project(connection, project).code, None, title, due)
        else:
            raise UsageError(
                phrase("A Task belongs to a Matter or to a Project"), phrase("Name one of the two.")
            )
        return read_task(connection, id)


_STATUS_EDITS: dict[object, Wording] = {
    TaskStatus.DONE: reasons.TASK_DONE,
    TaskStatus.OPEN: reasons.TASK_REOPENED,
    TaskStatus.CANCELLED: reasons.TASK_CANCELLED,
}


def _describe_edit(field: str, was: Task, now: Task) -> Reason:
    if field == "status":
        return _STATUS_EDITS[now.status](id=now.id, title=now.title)
    if field == "title":
        return reasons.TASK_RENAMED(id=now.id, now=now.title, was=was.title)
    days = {name: day for name, day in {"day": now.due, "was": was.due}.items() if day}
    wording = reasons.TASK_UNDATED if not now.due else reasons.TASK_MOVED if was.due else reasons.TASK_DATED
    return wording(id=now.id, title=now.title, **days)


def _to_details(changed: dict[str, object], was_due: date | None) -> dict[str, object]:
    return changed | {"was_due": was_due} if "due" in changed else changed


def edit_task(home: Home, id: int, *, seen: Seen = None, **changes: Unpack[TaskChanges]) -> Task:
    if "title" in changes:
        changes["title"] = check_text(changes["title"], "title")
    with home.ledger.write() as connection:
        changed = select_changes(vars(read_task(connection, id)), changes, seen)
        check_fields(changed)
        change_task(MatterWriter(connection), id, **changed)
        return read_task(connection, id)


def change_task(writer: MatterWriter, id: int, **changes: Unpack[TaskChanges]) -> None:
    was = read_task(writer.connection, id)
    if changed := select_changes(vars(was), changes):
        writer.check_day(changed.get("due"))
        writer.connection.execute(sa.update(tasks).where(tasks.c.id == id), changed)
        now = read_task(writer.connection, id)
        description = join((_describe_edit(field, was, now) for field in changed), CLAUSES)
        writer.log_task(id, was.matter_code, "task_changed", description, **_to_details(changed, was.due))


class MilestoneChanges(TypedDict, total=False):
    title: str
    due: date
    is_reached: bool


def add_milestone(home: Home, matter: str, title: str, due: date) -> Milestone:
    check_fields({"title": title})
    with home.ledger.write() as connection:
        id = MatterWriter(connection).add_milestone(read_matter(connection, matter).code, title, due)
        return read_milestone(connection, id)


def _describe_milestone_edit(field: str, was: Milestone, now: Milestone) -> Reason:
    if field == "title":
        return reasons.MILESTONE_RENAMED(now=now.title, was=was.title)
    if field == "due":
        return reasons.MILESTONE_MOVED(day=now.due, was=was.due, title=now.title)
    return (reasons.MILESTONE_REACHED if now.is_reached else reasons.MILESTONE_REOPENED)(title=now.title)


def edit_milestone(
    home: Home, id: int, *, seen: Seen = None, **changes: Unpack[MilestoneChanges]
) -> Milestone:
    if "title" in changes:
        changes["title"] = check_text(changes["title"], "title")
    with home.ledger.write() as connection:
        changed = select_changes(vars(read_milestone(connection, id)), changes, seen)
        check_fields(changed)
        change_milestone(MatterWriter(connection), id, **changed)
        return read_milestone(connection, id)


def change_milestone(writer: MatterWriter, id: int, **changes: Unpack[MilestoneChanges]) -> None:
    was = read_milestone(writer.connection, id)
    if changed := select_changes(vars(was), changes):
        writer.check_day(changed.get("due"))
        writer.connection.execute(sa.update(milestones).where(milestones.c.id == id), changed)
        now = read_milestone(writer.connection, id)
        description = join((_describe_milestone_edit(field, was, now) for field in changed), CLAUSES)
        writer.log(
            now.matter_code, "milestone_changed", description, milestone=id, **_to_details(changed, was.due)
        )


def remove_milestone(home: Home, id: int) -> Milestone:
    with home.ledger.write() as connection:
        gone = read_milestone(connection, id)
        connection.execute(sa.delete(milestones).where(milestones.c.id == id))
        description = reasons.MILESTONE_REMOVED(title=gone.title)
        MatterWriter(connection).log(gone.matter_code, "milestone_removed", description, milestone=gone)
    return gone
