"""`lore today`, and its subcommands that mark a row."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

import click

from lore_pipelines.cli.invocation import open_home, wants_json
from lore_pipelines.cli.options import DAY, StrictGroup, make_choice, window_options
from lore_pipelines.cli.output import SHORT_ID, echo, echo_wrapped, join_facts, respond, respond_page
from lore_pipelines.cli.saving import out_options, save_today
from lore_pipelines.days import format_day
from lore_pipelines.errors import UsageError
from lore_pipelines.matters.queries.pagination import Window
from lore_pipelines.matters.today.items import ItemKind, MarkedItem, Note, Section, Today, TodayItem
from lore_pipelines.matters.today.queries import list_marked, read_today
from lore_pipelines.matters.today.warnings import list_warnings
from lore_pipelines.sources import list_sources

_SHOWN = 15
_HEADINGS = {
    Section.OVERDUE: "Overdue",
    Section.DUE: "Due within seven days",
    Section.LATER: "Later",
    Section.UNANSWERED: "Asked of you, unanswered",
    Section.WAITING: "Waiting on others",
    Section.UNSURE: "Unsure",
}
_NOTES = {
    Note.MOVED_BY_USER: "you moved it; the mail says {day}",
    Note.MOVED_BY_MAIL: "a later mail moved it; you had {day}",
    Note.ASKED_AGAIN: "asked again since you closed it",
    Note.TURNED_DOWN: "you turned its proposal down",
    Note.WATCHED: "asked of someone else",
    Note.REPLIED: "a reply may have answered it",
    Note.PASSED: "its moment has passed",
    Note.NOT_ADDRESSED: "you are not in To or Cc",
    Note.BULK: "bulk mail",
    Note.UNDATED: "its mail has no date, and may be old",
}


@click.group("today", cls=StrictGroup, invoke_without_command=True)
@click.option("--on", type=DAY, help="Show this day as it was, without the mail that was sent later.")
@click.option("--section", type=make_choice(Section), help="Show only this section, with all its rows.")
@click.option("--sender", metavar="ADDRESS", help="Show only the rows of this sender, and all of them.")
@out_options
@window_options
def today_command(
    on: date | None,
    section: Section | None,
    sender: str | None,
    out: Path | None,
    force: bool,
    language: str | None,
    window: Window,
) -> None:
    """Show what is overdue, due, asked of you and awaited from others.

    --limit and --offset apply to each section. The start of a row's ID is enough to mark it.
    """
    if name := click.get_current_context().invoked_subcommand:
        if on or section or sender or out or window != Window():
            raise UsageError(f"The options of `lore today` do not apply to `{name}`", "Leave them out.")
        return
    home, is_whole = open_home(), bool(window.limit or section or sender or out or wants_json())
    today = read_today(
        home, on, section=section, sender=sender, window=window if is_whole else Window(_SHOWN, window.offset)
    )
    if out:
        save_today(today.items, out, force=force, language=language)
        return
    warnings = list_warnings(home)

    def show(_: object) -> None:
        for each in warnings:
            echo(each.message, color="yellow")
        _show_today(today, section, f"lore today{f' --on {on}' if on else ''}")

    respond({**vars(today), "warnings": warnings}, show)


def _show_today(today: Today, only: Section | None, command: str) -> None:
    echo(f"{today.on:%A} {today.on}", bold=True)
    counts = {section: count for section, count in today.counts.items() if count and only in (None, section)}
    if not counts:
        advice = "" if list_sources(open_home()) else "`lore source add mail FOLDER` names your mail, and "
        echo(f"Nothing is open here. {advice}`lore run` reads new mail.")
    for section, count in counts.items():
        items = [each for each in today.items if each.section is section]
        echo(
            f"\n{_HEADINGS[section]} ({count:,})",
            bold=True,
            color="red" if section is Section.OVERDUE else None,
        )
        for item in items:
            _show_item(item)
        if len(items) < count:
            echo(f"  {len(items):,} of {count:,}. `{command} --section {section}` shows all.", dim=True)


def _show_item(item: TodayItem) -> None:
    when = f"{item.starts_at:%Y-%m-%d %H:%M}" if item.starts_at else item.due
    echo_wrapped(join_facts(when, "URGENT" * item.is_urgent, item.title), 2)
    if item.change_quote:
        echo_wrapped(f'"{item.change_quote}"', 4, dim=True)
    if item.reply_mail:
        echo_wrapped(f'Reply {item.reply_mail[:SHORT_ID]}: "{item.reply_quote}"', 4, dim=True)
    is_timed = item.section in (Section.WAITING, Section.UNANSWERED) and item.days_open
    facts = join_facts(
        item.id if "-" in item.id else item.id[:8],
        "" if item.kind is ItemKind.REQUEST else item.kind,
        *dict.fromkeys([item.customer, item.person]),
        is_timed and f"for {item.days_open} day{'s' * (item.days_open != 1)}",
        item.matter_code or item.project_code,
        item.communication_ids and f"mail {item.communication_ids[-1][:SHORT_ID]}",
        item.unclear_date and f"unclear date: {item.unclear_date}",
        item.other_quotes and f"{len(item.other_quotes)} more in this mail",
        item.more_from_sender and f"{item.more_from_sender} more with --sender {item.sender}",
        item.note and _NOTES[item.note].format(day=item.other_due or "no date"),
    )
    echo_wrapped(facts, 4, dim=True)


def _confirm(item: TodayItem, what: str) -> None:
    respond(item, f"{what}: {item.title}")


@today_command.command("done")
@click.argument("id")
def mark_done(id: str) -> None:
    """Mark a row as done, with its Task or Milestone."""
    from lore_pipelines.actions import today as actions

    _confirm(actions.mark_done(open_home(), id), "Done")


@today_command.command("move")
@click.argument("id")
@click.argument("day", type=DAY)
def move_item(id: str, day: date) -> None:
    """Move a row to another day, with its Task, its Milestone or its Matter's deadline."""
    from lore_pipelines.actions import today as actions

    _confirm(actions.move(open_home(), id, day), f"Moved to {day}")


@today_command.command("not-mine")
@click.argument("id")
def mark_not_mine(id: str) -> None:
    """Take a row off Today, and cancel its Task."""
    from lore_pipelines.actions import today as actions

    _confirm(actions.mark_not_mine(open_home(), id), "Not yours")


@today_command.command("real")
@click.argument("id")
def mark_real(id: str) -> None:
    """Say that an unsure row is work."""
    from lore_pipelines.actions import today as actions

    item = actions.mark_real(open_home(), id)
    _confirm(item, f"Now under {item.section}")


@today_command.command("unmark")
@click.argument("id")
def unmark(id: str) -> None:
    """Take a row's latest mark back."""
    from lore_pipelines.actions import today as actions

    _confirm(actions.unmark(open_home(), id), "Taken back")


@today_command.command("ignore-sender")
@click.argument("id")
def ignore_sender(id: str) -> None:
    """Say that nothing from a row's sender is work."""
    from lore_pipelines.actions import today as actions

    sender = actions.ignore_sender(open_home(), id)
    respond(
        {"sender": sender}, f"Mail from {sender} makes no work. `lore today heed-sender` takes that back."
    )


@today_command.command("heed-sender")
@click.argument("address")
def heed_sender(address: str) -> None:
    """Let an ignored sender's mail make work again."""
    from lore_pipelines.actions import today as actions

    sender = actions.heed_sender(open_home(), address)
    respond({"sender": sender}, f"Mail from {sender} makes work again.")


@today_command.command("marked")
@window_options
def show_marked(window: Window) -> None:
    """List the rows that you have marked, newest first."""

    def show(marked: Sequence[MarkedItem]) -> None:
        for each in marked:
            echo(
                f"{format_day(each.marked_at)} {each.mark.replace('_', ' ')} {each.day or ''}".strip(),
                bold=True,
            )
            _show_item(each.item)

    respond_page(list_marked(open_home(), window), show, "You have marked nothing.")
