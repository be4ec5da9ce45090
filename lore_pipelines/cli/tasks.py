"""`lore task`."""

from collections.abc import Sequence
from typing import Any

import click

from lore_pipelines.actions import matters as actions
from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.options import DAY, NUMBER, make_choice, require_changes, window_options
from lore_pipelines.cli.output import echo_table, respond, respond_page
from lore_pipelines.matters.enums import TaskStatus
from lore_pipelines.matters.queries import tasks


@click.group("task")
def task_command() -> None:
    """List, add and finish Tasks: the things that you have to do for a Matter or a Project."""


def _show_task(task: tasks.Task) -> None:
    _show_tasks([task])


def _show_tasks(items: Sequence[tasks.Task]) -> None:
    rows = ([t.id, t.due, t.project_code, t.matter_code, t.status, t.title] for t in items)
    echo_table(["id", "due", "project", "matter", "status", "title"], rows)


@task_command.command("list")
@click.option("-p", "--project", metavar="CODE", help="Only this Project's Tasks.")
@click.option("--matter", metavar="CODE", help="Only this Matter's Tasks.")
@click.option("--all", "include_closed", is_flag=True, help="Include done and cancelled Tasks.")
@window_options
def list_tasks(**filters: Any) -> None:
    """List open Tasks, the one due soonest first."""
    respond_page(tasks.list_tasks(open_home(), **filters), _show_tasks, "No Tasks.")


@task_command.command("add")
@click.argument("title")
@click.option("--matter", metavar="CODE", help="The Matter that the Task belongs to.")
@click.option("-p", "--project", metavar="CODE", help="The Project, for a Task that has no Matter.")
@click.option("--due", type=DAY, help="The day on which the Task is due.")
def add_task(title: str, **fields: Any) -> None:
    """Add a Task to a Matter or a Project."""
    respond(actions.add_task(open_home(), title, **fields), _show_task)


@task_command.command("edit")
@click.argument("id", type=NUMBER)
@click.option("--title", help="The Task's new title.")
@click.option("--due", metavar="DATE|none", help="The Task's new due date.")
@click.option("--status", type=make_choice(TaskStatus), help="The Task's new status.")
def edit_task(id: int, **fields: Any) -> None:
    """Change a Task."""
    respond(actions.edit_task(open_home(), id, **require_changes(fields, "due")), _show_task)


@task_command.command("done")
@click.argument("id", type=NUMBER)
def finish_task(id: int) -> None:
    """Mark a Task as done."""
    respond(actions.edit_task(open_home(), id, status=TaskStatus.DONE), _show_task)
