"""`lore review`."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

import click

from lore_pipelines.actions import review as actions
from lore_pipelines.actions.review import Resolution, defer_item, resolve_item
from lore_pipelines.cli import review_output as output
from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.options import DAY
from lore_pipelines.cli.output import respond, say
from lore_pipelines.cli.record_options import NUMBER, Command, add_window, choose_from, keep_given, say_total
from lore_pipelines.errors import UsageError
from lore_pipelines.matters.enums import ReviewPriority, ReviewStatus, ReviewType
from lore_pipelines.matters.queries.pagination import Window
from lore_pipelines.matters.queries.review import (
    ReviewFilter,
    count_unqueued_intake,
    describe_item,
    list_review,
)

_MANY = 100


def _combine(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def add(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add


_add_filters = _combine(
    click.option("-p", "--project", metavar="CODE", help="Only this Project's items."),
    click.option("--type", type=choose_from(ReviewType), help="Only items of this type."),
    click.option("--priority", type=choose_from(ReviewPriority), help="Only items of this priority."),
    click.option("--before", type=DAY, help="Only items whose latest mail is older."),
)
_add_selection = _combine(
    click.argument("ids", nargs=-1, metavar="ID..."),
    click.option("--only", metavar="N,...", help="Only these changes, such as 1,2,5-7."),
    click.option(
        "--set", "change_set", type=NUMBER, metavar="N", help="Refuse if this set has been replaced."
    ),
    click.option("--all", "is_all", is_flag=True, help="Every pending item that passes the filters."),
    _add_filters,
)
add_resolution_options = _combine(
    click.option("-p", "--project", metavar="CODE", help="The mail belongs to this Project."),
    click.option("--matter", metavar="CODE", help="Link the mail to this Matter."),
    click.option("--new-matter", metavar="TITLE", help="Create a Matter, and link the mail to it."),
    click.option("--type", "matter_type", metavar="TYPE", help="The mail's Matter Type."),
    click.option("--irrelevant", is_flag=True, help="The mail makes no work."),
    click.option("--note", default="", help="Why. It becomes the Link Rationale."),
)


@click.group("review")
def review_command() -> None:
    """Decide on what mail proposes. Nothing changes until you do."""


@review_command.command("list")
@_add_filters
@click.option("--status", type=choose_from(ReviewStatus), help="Instead of the pending ones.")
@add_window
def list_items(window: Window, **filters: Any) -> None:
    """List what waits for you, the most pressing first."""
    home = open_home()
    page, unqueued = (
        list_review(home, ReviewFilter(**keep_given(filters)), window),
        count_unqueued_intake(home),
    )

    def show(_: object) -> None:
        if page.items:
            output.show_items(page.items)
            say_total(page)
            say(f"`lore review show {page.items[0].id}` shows one with its evidence.", dim=True)
        else:
            say("No item is like that." if keep_given(filters) else "Nothing waits for review.")
        if unqueued:
            say(f"Threads that name no Project: {unqueued:,}. See `lore intake list`.", dim=True)
        if page.total > _MANY and not home.config.mail.active_since:
            say(f"To keep old mail out of the queue, set mail.activeSince in {home.config_path}.", dim=True)

    respond({"items": page.items, "total": page.total, "intake_only": unqueued}, show)


@review_command.command("show")
@click.argument("id")
def show_item(id: str) -> None:
    """Show an item's mail, and each change with its reason."""
    respond(describe_item(open_home(), id), output.show_detail)


@review_command.command("approve")
@_add_selection
def approve(
    ids: Sequence[str], only: str | None, change_set: int | None, is_all: bool, **filters: Any
) -> None:
    """Carry out an item's changes. With --only, the others are rejected.

    For a question with one obvious answer, this gives that answer. --all takes only proposals, unless --type
    says otherwise.
    """
    if wanted := _check_selection(ids, only, change_set, is_all, filters):
        ids = _list_ids(replace(wanted, type=wanted.type or ReviewType.PROPOSED_CHANGE_SET))
    if len(ids) == 1 and not is_all:
        respond(actions.approve(open_home(), ids[0], _parse_numbers(only), change_set), output.show_verdict)
    else:
        respond(actions.approve_all(open_home(), ids), output.show_verdicts)


@review_command.command("reject")
@_add_selection
def reject(
    ids: Sequence[str], only: str | None, change_set: int | None, is_all: bool, **filters: Any
) -> None:
    """Turn an item down for good. With --only, it stays open for its other changes."""
    if wanted := _check_selection(ids, only, change_set, is_all, filters):
        ids = _list_ids(wanted)
    if len(ids) == 1 and not is_all:
        respond(actions.reject(open_home(), ids[0], _parse_numbers(only), change_set), output.show_verdict)
    else:
        respond(actions.reject_all(open_home(), ids), output.show_verdicts)


@review_command.command("resolve")
@click.argument("id")
@add_resolution_options
def resolve(id: str, **answer: Any) -> None:
    """Say where an item's mail belongs. It is then routed again."""
    resolved = resolve_item(open_home(), id, Resolution(**answer))
    respond(resolved, output.show_resolved)


@review_command.command("defer")
@click.argument("id")
@click.option("--until", type=DAY, help="A week from now by default; today brings it back.")
def defer(id: str, until: date | None) -> None:
    """Hide an item until a day, or until new mail joins it."""
    item = defer_item(open_home(), id, until)
    state = f"deferred until {item.deferred_until}" if item.deferred_until else "in the queue"
    respond(item, lambda _: say(f"{item.id} is {state}."))


def _check_selection(
    ids: Sequence[str], only: str | None, change_set: int | None, is_all: bool, filters: dict[str, Any]
) -> ReviewFilter | None:
    if bool(ids) == is_all or (ids and keep_given(filters)):
        raise UsageError("Give either IDs, or --all with its filters", "`lore review list` shows the IDs.")
    if len(ids) != 1 and (only is not None or change_set):
        raise UsageError("--only and --set apply to one item", "Decide on that item by itself.")
    return ReviewFilter(**keep_given(filters)) if is_all else None


def _list_ids(wanted: ReviewFilter) -> list[str]:
    """Oldest first, so that Matters are numbered as they arose."""
    items = list_review(open_home(), wanted).items
    return sorted((item.id for item in items), key=lambda id: (len(id), id))


def _parse_numbers(text: str | None) -> set[int] | None:
    if text is None:
        return None
    numbers: set[int] = set()
    for part in re.split(r"[,、\s]+", unicodedata.normalize("NFKC", text).strip(", ")):
        found = re.fullmatch(r"([0-9]{1,4})(?:-([0-9]{1,4}))?", part)
        if not (found and (span := range(int(found[1]), int(found[2] or found[1]) + 1))):
            raise UsageError(f'--only "{text}" is not a list of changes', "Write it like 1,2,5-7.")
        numbers.update(span)
    return numbers
