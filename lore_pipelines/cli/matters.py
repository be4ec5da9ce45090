"""`lore matter`."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import click

from lore_pipelines.actions import matters as actions
from lore_pipelines.actions.matters import link_mail, unlink_mail
from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.options import DAY
from lore_pipelines.cli.output import respond, say, say_table, say_wrapped
from lore_pipelines.cli.record_options import (
    NUMBER,
    Command,
    add_window,
    choose_from,
    keep_given,
    require_changes,
    respond_page,
)
from lore_pipelines.cli.search import SHORT_ID
from lore_pipelines.matters.enums import MatterPriority, MatterStatus, to_words
from lore_pipelines.matters.queries import matter_detail, matter_types, matters
from lore_pipelines.matters.queries.matters import Matter
from lore_pipelines.text.sentences import shorten


def _add_fields(command: Command) -> Command:
    for option in [
        click.option("--summary", help="Where it stands."),
        click.option("--deadline", metavar="DATE|none", help="Its one primary due date."),
        click.option("--owner", help="Who handles it."),
        click.option("--priority", type=choose_from(MatterPriority)),
        click.option("--status", type=choose_from(MatterStatus)),
        click.option("--type", "matter_type", metavar="TYPE", help="See `lore matter type list`."),
    ]:
        command = option(command)
    return command


@click.group("matter")
def matter_command() -> None:
    """Follow the business threads of your Projects. Your changes are written at once."""


@matter_command.command("list")
@click.option("-p", "--project", metavar="CODE")
@click.option("--status", type=choose_from(MatterStatus))
@click.option("--type", "matter_type", metavar="TYPE")
@click.option("--due-by", type=DAY, help="Only those due on or before this day.")
@click.option("--all", "include_closed", is_flag=True, help="Done and cancelled ones too.")
@add_window
def list_matters(**filters: Any) -> None:
    """List open Matters, the nearest deadline first."""
    none = "No Matters. They come from `lore review approve`, or from `lore matter add`."
    respond_page(matters.list_matters(open_home(), **filters), _show_matters, none)


def _show_matters(items: Sequence[Matter]) -> None:
    rows = (
        [
            m.code,
            m.project_code,
            to_words(m.matter_type),
            to_words(m.status),
            m.priority,
            m.deadline,
            shorten(m.title, 70),
        ]
        for m in items
    )
    say_table(["code", "project", "type", "status", "priority", "deadline", "title"], rows)


@matter_command.command("show")
@click.argument("code")
def show_matter(code: str) -> None:
    """Show a Matter with its Tasks, Milestones, Documents, mail and Timeline."""
    respond(matter_detail.describe_matter(open_home(), code), _show_detail)


def _show_detail(matter: matter_detail.MatterDetail) -> None:
    say(f"{matter.code}  {matter.title}", bold=True)
    kind, status = to_words(matter.matter_type), to_words(matter.status)
    say(f"{kind} in {matter.project_code}, {status}, {matter.priority} priority")
    say(f"Deadline: {matter.deadline or 'none'}    Owner: {matter.owner}")
    if matter.summary:
        say_wrapped(matter.summary)
    sections = {
        "Tasks": [f"{t.id}  {t.status}  {f'due {t.due}  ' if t.due else ''}{t.title}" for t in matter.tasks],
        "Milestones": [f"{m.id}  {m.due}  {'reached  ' * m.is_reached}{m.title}" for m in matter.milestones],
        "Documents": [f"{document.id}  {document.title}" for document in matter.documents],
        "Mail": [
            f"{link.mail.id[:SHORT_ID]}  {link.mail.sent_at.date() if link.mail.sent_at else 'undated'}  "
            f"{link.mail.sender}  {link.mail.subject}\n      {link.rationale}"
            for link in matter.links
        ],
        "Timeline": [
            f"{event.occurred_at.astimezone():%Y-%m-%d %H:%M}  {shorten(event.description, 90)}"
            + (f"  ({event.review_item})" if event.review_item else "")
            for event in matter.timeline
        ],
    }
    for heading, lines in sections.items():
        if lines:
            say(f"\n{heading}", bold=True)
            say("\n".join(f"  {line}" for line in lines))


@matter_command.command("add")
@click.argument("project")
@click.argument("title")
@_add_fields
def add(project: str, **fields: Any) -> None:
    """Create a Matter in PROJECT."""
    matter = actions.add_matter(open_home(), project, **keep_given(fields, "deadline"))
    respond(matter, lambda _: say(f"Created {matter.code} in {matter.project_code}."))


@matter_command.command("edit")
@click.argument("code")
@click.option("--title")
@_add_fields
def edit(code: str, **fields: Any) -> None:
    """Change a Matter."""
    matter = actions.edit_matter(open_home(), code, **require_changes(fields, "deadline"))
    status = to_words(matter.status)
    respond(matter, lambda _: say(f"{matter.code}: {status}, deadline {matter.deadline or 'none'}."))


@matter_command.command("link")
@click.argument("code")
@click.argument("mail")
@click.option("--rationale", required=True, help="Why the mail belongs to this Matter.")
def link(code: str, mail: str, rationale: str) -> None:
    """Link a mail to a Matter, beside its other links."""
    id = link_mail(open_home(), code, mail, rationale)
    respond({"communication_id": id}, lambda _: say(f"Linked {id[:SHORT_ID]} to {code}."))


@matter_command.command("unlink")
@click.argument("code")
@click.argument("mail")
def unlink(code: str, mail: str) -> None:
    """Take a mail out of a Matter. It is not proposed again."""
    id = unlink_mail(open_home(), code, mail)
    respond({"communication_id": id}, lambda _: say(f"Took {id[:SHORT_ID]} out of {code}."))


@matter_command.group("milestone")
def milestone() -> None:
    """Keep a Matter's other dates."""


@milestone.command("add")
@click.argument("code")
@click.argument("due", type=DAY, metavar="DATE")
@click.argument("title")
def add_milestone(code: str, due: date, title: str) -> None:
    """Add a Milestone to a Matter."""
    added = actions.add_milestone(open_home(), code, title, due)
    respond(added, lambda _: say(f"Added Milestone {added.id} to {added.matter_code}."))


@milestone.command("edit")
@click.argument("id", type=NUMBER)
@click.option("--title")
@click.option("--due", type=DAY)
@click.option("--reached/--not-reached", "is_reached", default=None)
def edit_milestone(id: int, **fields: Any) -> None:
    """Change a Milestone, or mark it as reached."""
    changed = actions.edit_milestone(open_home(), id, **require_changes(fields))
    respond(changed, lambda _: say(f"Changed Milestone {id}."))


@milestone.command("remove")
@click.argument("id", type=NUMBER)
def remove_milestone(id: int) -> None:
    """Remove a Milestone. The Timeline keeps a line about it."""
    respond(actions.remove_milestone(open_home(), id), lambda _: say(f"Removed Milestone {id}."))


@matter_command.group("type")
def matter_type() -> None:
    """Keep the list of Matter Types."""


@matter_type.command("list")
def list_types() -> None:
    """List the Matter Types."""
    items = matter_types.list_types(open_home())
    rows = (
        [each.key, each.label, each.label_zh, "yes" if each.enabled else "no", each.description]
        for each in items
    )
    respond(
        {"items": items}, lambda _: say_table(["key", "label", "Chinese", "enabled", "description"], rows)
    )


@matter_type.command("set")
@click.argument("key")
@click.option("--label")
@click.option("--label-zh", help="Its Chinese label.")
@click.option("--description")
@click.option("--enable/--disable", "enabled", default=None, help="A disabled type is proposed as `other`.")
@click.option("--sort-order", type=NUMBER)
def set_type(key: str, **fields: Any) -> None:
    """Add a Matter Type, or change one."""
    saved = actions.save_type(open_home(), key, **keep_given(fields))
    respond(saved, lambda _: say(f"Saved the type {key}."))
