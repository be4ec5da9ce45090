"""`lore intake`."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import click

from lore_pipelines.actions import review as actions
from lore_pipelines.cli import review_output as output
from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.options import make_choice, window_options
from lore_pipelines.cli.output import echo, echo_table, respond, respond_page
from lore_pipelines.cli.review import resolution_options, until_option
from lore_pipelines.errors import UsageError
from lore_pipelines.matters.enums import IntakeStatus, to_words
from lore_pipelines.matters.queries.intake import IntakeDetail, IntakeItem, describe_intake_item, list_intake
from lore_pipelines.matters.queries.pagination import Window
from lore_pipelines.text.sentences import shorten


@click.group("intake")
def intake_command() -> None:
    """Handle the mail that Lore could not assign to a Project or a Matter."""


@intake_command.command("list")
@click.option("--status", type=make_choice(IntakeStatus), help="List this status instead of the open items.")
@window_options
def list_intake_items(status: IntakeStatus | None, window: Window) -> None:
    """List Intake Items, newest first."""
    page = list_intake(open_home(), status=status, window=window)
    respond_page(page, _show_intake, "Nothing is in Intake.")


def _show_intake(items: Sequence[IntakeItem]) -> None:
    rows = []
    for i in items:
        day = i.last_mail_at and i.last_mail_at.date()
        rows.append([i.id, to_words(i.status), day, i.mail_count, shorten(i.title, 60), i.reason])
    echo_table(["id", "status", "last mail", "mails", "title", "why"], rows)


@intake_command.command("show")
@click.argument("id")
def show_intake_item(id: str) -> None:
    """Show an Intake Item's mail, and what you need to decide about it."""

    def show(item: IntakeDetail) -> None:
        echo(f"{item.id}  {item.title}  ({to_words(item.status)})", bold=True)
        output.show_mail_lines(item.mail)
        output.show_question(item)
        if item.status not in (IntakeStatus.ARCHIVED, IntakeStatus.RESOLVED):
            output.suggest_answers(f"lore intake resolve {item.id}", item)

    respond(describe_intake_item(open_home(), id), show)


@intake_command.command("resolve")
@click.argument("id")
@resolution_options
def resolve_intake_item(id: str, **answer: Any) -> None:
    """Say which Project or Matter an item's mail belongs to. Lore then routes the mail again."""
    respond(actions.resolve_intake_item(open_home(), id, actions.Resolution(**answer)), output.show_resolved)


@intake_command.command("defer")
@click.argument("id")
@until_option
def defer_intake_item(id: str, until: date | None) -> None:
    """Hide an item until a given day, or until new mail joins it. Today's date brings it back."""
    item = actions.defer_intake_item(open_home(), id, until)
    state = f"deferred until {item.deferred_until}" if item.deferred_until else "back in Intake"
    respond(item, f"{item.id} is {state}.")


@intake_command.command("archive")
@click.argument("ids", nargs=-1, metavar="ID...")
@click.option("--all", "is_all", is_flag=True, help="Archive every item that `lore intake list` shows.")
@click.option("--status", type=make_choice(IntakeStatus), help="With --all: only items with this status.")
def archive(ids: Sequence[str], is_all: bool, status: IntakeStatus | None) -> None:
    """Close items without assigning their mail, which stays searchable."""
    if bool(ids) == is_all or (ids and status):
        raise UsageError("Give either IDs or --all", "`lore intake list` shows the IDs.")
    home = open_home()
    ids = ids or [item.id for item in list_intake(home, status=status).items]
    items = actions.archive_intake_items(home, ids)
    respond({"items": items}, f"Archived: {len(items):,}.")
