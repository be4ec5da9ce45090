"""`lore intake`."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import click

from lore_pipelines.actions.review import (
    Resolution,
    archive_intake_items,
    defer_intake_item,
    resolve_intake_item,
)
from lore_pipelines.cli import review_output as output
from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.options import DAY
from lore_pipelines.cli.output import respond, say, say_table
from lore_pipelines.cli.record_options import add_window, choose_from, respond_page
from lore_pipelines.cli.review import add_resolution_options
from lore_pipelines.errors import UsageError
from lore_pipelines.matters.enums import IntakeStatus, to_words
from lore_pipelines.matters.queries.intake import IntakeDetail, IntakeItem, describe_intake_item, list_intake
from lore_pipelines.matters.queries.pagination import Window
from lore_pipelines.text.sentences import shorten


@click.group("intake")
def intake_command() -> None:
    """Place the mail that Lore could not."""


@intake_command.command("list")
@click.option("--status", type=choose_from(IntakeStatus), help="By default, those that need something.")
@add_window
def list_items(status: IntakeStatus | None, window: Window) -> None:
    """List Intake Items, newest first."""
    respond_page(list_intake(open_home(), status=status, window=window), _show_items, "Nothing is in Intake.")


def _show_items(items: Sequence[IntakeItem]) -> None:
    rows = (
        [
            i.id,
            to_words(i.status),
            i.last_mail_at and i.last_mail_at.date(),
            i.mail_count,
            shorten(i.title, 60),
            i.reason,
        ]
        for i in items
    )
    say_table(["id", "status", "last mail", "mails", "title", "why"], rows)


@intake_command.command("show")
@click.argument("id")
def show_item(id: str) -> None:
    """Show an item's mail, and what it needs."""

    def show(item: IntakeDetail) -> None:
        say(f"{item.id}  {item.title}  ({to_words(item.status)})", bold=True)
        output.show_mail_lines(item.mail)
        output.show_question(item)
        if item.status not in (IntakeStatus.ARCHIVED, IntakeStatus.RESOLVED):
            output.suggest_answers(f"lore intake resolve {item.id}", item)

    respond(describe_intake_item(open_home(), id), show)


@intake_command.command("resolve")
@click.argument("id")
@add_resolution_options
def resolve(id: str, **answer: Any) -> None:
    """Say where an item's mail belongs. It is then routed again."""
    resolved = resolve_intake_item(open_home(), id, Resolution(**answer))
    respond(resolved, output.show_resolved)


@intake_command.command("defer")
@click.argument("id")
@click.option("--until", type=DAY, help="A week from now by default; today brings it back.")
def defer(id: str, until: date | None) -> None:
    """Hide an item until a day, or until new mail joins it."""
    item = defer_intake_item(open_home(), id, until)
    state = f"deferred until {item.deferred_until}" if item.deferred_until else "back in Intake"
    respond(item, lambda _: say(f"{item.id} is {state}."))


@intake_command.command("archive")
@click.argument("ids", nargs=-1, metavar="ID...")
@click.option("--all", "is_all", is_flag=True, help="Every item that `list` shows.")
@click.option("--status", type=choose_from(IntakeStatus), help="With --all: only those with this status.")
def archive(ids: Sequence[str], is_all: bool, status: IntakeStatus | None) -> None:
    """Close items without placing their mail. It stays searchable."""
    if bool(ids) == is_all or (ids and status):
        raise UsageError("Give either IDs or --all", "`lore intake list` shows the IDs.")
    home = open_home()
    items = archive_intake_items(home, ids or [item.id for item in list_intake(home, status=status).items])
    respond({"items": items}, lambda _: say(f"Archived: {len(items):,}."))
