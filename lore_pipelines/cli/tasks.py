"""`lore task`."""

from collections.abc import Sequence
from typing import Any

import click

from lore_pipelines.actions import matters as actions
from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.options import DAY
from lore_pipelines.cli.output import respond, say_table
from lore_pipelines.cli.record_options import NUMBER, add_window, choose_from, require_changes, respond_page
from lore_pipelines.matters.enums import TaskStatus
from lore_pipelines.matters.queries import tasks


@click.group("task")
def task_command() -> None:
    """Keep your list of things to do."""


def _show(items: Sequence[tasks.Task]) -> None:
    rows = ([t.id, t.due, t.project_code, t.matter_code, t.status, t.title] for t in items)
    say_table(["id", "due", "project", "matter", "status", "title"], rows)


@task_command.command("list")
@click.option("-p", "--project", metavar="CODE")
@click.option("--matter", metavar="CODE")
@click.option("--all", "include_closed", is_flag=True, help="Done and cancelled ones too.")
@add_window
def list_tasks(**filters: Any) -> None:
    """List open Tasks, the one due soonest first."""
    respond_page(tasks.list_tasks(open_home(), **filters), _show, "No Tasks.")


@task_command.command("add")
@click.argument("title")
@click.option("--matter", metavar="CODE", help="The Matter that it serves.")
@click.option("-p", "--project", metavar="CODE", help="Instead, for administrative work.")
@click.option("--due", type=DAY)
def add(title: str, **fields: Any) -> None:
    """Add a Task to a Matter or a Project."""
    respond(actions.add_task(open_home(), title, **fields), lambda task: _show([task]))


@task_command.command("edit")
@click.argument("id", type=NUMBER)
@click.option("--title")
@click.option("--due", metavar="DATE|none")
@click.option("--status", type=choose_from(TaskStatus))
def edit(id: int, **fields: Any) -> None:
    """Change a Task."""
    respond(actions.edit_task(open_home(), id, **require_changes(fields, "due")), lambda task: _show([task]))


@task_command.command("done")
@click.argument("id", type=NUMBER)
def finish(id: int) -> None:
    """Mark a Task as done."""
    respond(actions.edit_task(open_home(), id, status=TaskStatus.DONE), lambda task: _show([task]))
