"""Tasks. Most belong to a Matter; administrative ones may belong to a Project alone."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, TypedDict, Unpack

import sqlalchemy as sa

from lore_pipelines.errors import NotFoundError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.matters.enums import TaskStatus
from lore_pipelines.matters.queries.pagination import ALL, Page, Window, read_page
from lore_pipelines.matters.tables import tasks
from lore_pipelines.matters.work.journal import Journal, check_text
from lore_pipelines.matters.work.matter import read_matter
from lore_pipelines.projects.queries.projects import read_project


@dataclass(frozen=True)
class Task:
    id: int
    project_code: str
    matter_code: str | None
    title: str
    status: TaskStatus
    due: date | None
    communication_id: str | None
    created_at: datetime


class TaskChanges(TypedDict, total=False):
    title: str
    status: TaskStatus
    due: date | None


def _to_task(row: sa.Row[Any]) -> Task:
    return Task(**{**row._asdict(), "status": TaskStatus(row.status)})


def _read_task(connection: sa.Connection, id: int) -> Task:
    if row := connection.execute(sa.select(tasks).where(tasks.c.id == id)).first():
        return _to_task(row)
    raise NotFoundError(f"There is no Task {id}", "`lore task list` shows them.")


def get_task(home: Home, id: int) -> Task:
    with home.ledger.read() as connection:
        return _read_task(connection, id)


def list_tasks(
    home: Home,
    *,
    project: str | None = None,
    matter: str | None = None,
    include_closed: bool = False,
    window: Window = ALL,
) -> Page[Task]:
    """The one due soonest first."""
    query = sa.select(tasks).order_by(tasks.c.due.nulls_last(), tasks.c.id)
    if not include_closed:
        query = query.where(tasks.c.status == TaskStatus.OPEN)
    with home.ledger.read() as connection:
        if project:
            query = query.where(tasks.c.project_code == read_project(connection, project).code)
        if matter:
            query = query.where(tasks.c.matter_code == read_matter(connection, matter).code)
        return read_page(connection, query, window, _to_task)


def add_task(
    home: Home, title: str, *, matter: str | None = None, project: str | None = None, due: date | None = None
) -> Task:
    with home.ledger.write() as connection:
        if matter and not project:
            owner = read_matter(connection, matter)
            id = Journal(connection).add_task(owner.project_code, owner.code, title, due)
        elif project and not matter:
            id = Journal(connection).add_task(read_project(connection, project).code, None, title, due)
        else:
            raise UsageError("A Task belongs to a Matter or to a Project", "Name one of the two.")
        return _read_task(connection, id)


def edit_task(home: Home, id: int, **changes: Unpack[TaskChanges]) -> Task:
    if "title" in changes:
        changes["title"] = check_text(changes["title"], "title")
    with home.ledger.write() as connection:
        task = _read_task(connection, id)
        if changed := {name: value for name, value in changes.items() if value != getattr(task, name)}:
            connection.execute(sa.update(tasks).where(tasks.c.id == id), changed)
            told = ", ".join(f"{name} {value or 'none'}" for name, value in changed.items())
            description = f"Task {id} ({task.title}): {told}"
            Journal(connection).log_task(id, task.matter_code, "task_changed", description, **changed)
        return _read_task(connection, id)
