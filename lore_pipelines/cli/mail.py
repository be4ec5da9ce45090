"""`lore mail`: reading the archive, and mending threads."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

import click

from lore_pipelines.actions.mail import join_threads, split_thread
from lore_pipelines.catalog.search import resolve_filters
from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.mail_decisions import COMMANDS
from lore_pipelines.cli.output import respond, say, say_table, say_wrapped
from lore_pipelines.cli.search import SHORT_ID, add_filter_options
from lore_pipelines.mail.export import export_mail
from lore_pipelines.mail.queries import ArchivedMail, ThreadedMail, read_mail, read_thread
from lore_pipelines.mail.records import FileRole
from lore_pipelines.search.queries import Filters, list_entries
from lore_pipelines.text.sentences import shorten


@click.group("mail", commands=COMMANDS)
def mail_command() -> None:
    """Read archived mail, and correct what Lore made of it.

    The first characters of an ID are enough.
    """


@mail_command.command("list")
@add_filter_options
def list_mail(
    project: str | None,
    matter: str | None,
    sender: str | None,
    since: date | None,
    until: date | None,
    limit: int,
) -> None:
    """List mail, newest first."""
    home = open_home()
    items, total = list_entries(
        home, resolve_filters(home, Filters(["mail"], sender, since, until, project), matter), limit
    )

    def show(_: object) -> None:
        rows = (
            [item.id[:SHORT_ID], (item.date or "")[:10], shorten(item.author or "", 40), item.title]
            for item in items
        )
        say_table(["id", "date", "from", "subject"], rows)
        say(f"{len(items):,} of {total:,}", dim=True)

    respond({"items": items, "total": total}, show)


@mail_command.command("show")
@click.argument("id")
def show_mail(id: str) -> None:
    """Show one message, its files and where it was seen."""
    respond(read_mail(open_home(), id), _show_mail)


def _show_mail(mail: ArchivedMail) -> None:
    message = mail.communication
    say(message.subject or "(no subject)", bold=True)
    lines = [("From", f"{message.sender_name} <{message.sender}>".strip())]
    lines += [
        (label, ", ".join(to.address for to in all))
        for label, all in [("To", message.to), ("Cc", message.cc)]
    ]
    lines += [
        ("Date", f"{message.sent_at:%Y-%m-%d %H:%M} UTC" if message.sent_at else ""),
        ("ID", message.id),
    ]
    lines += [("Seen", f"{place.source}: {place.location}") for place in mail.locations]
    parts = [file for file in mail.files if file.role in (FileRole.ATTACHMENT, FileRole.INLINE)]
    lines += [
        ("File", f"{file.filename} ({file.content_type}, {file.size:,} bytes)".strip()) for file in parts
    ]
    for label, value in lines:
        if value:
            say(f"{label + ':':6}{value}", dim=True)
    say(f"\n{message.text}")


@mail_command.command("export")
@click.argument("id")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def export(id: str, folder: Path) -> None:
    """Save a message's original and its attachments in FOLDER."""
    paths = export_mail(open_home(), id, folder)
    respond({"files": paths}, lambda _: say("\n".join(map(str, paths))))


@mail_command.command("thread")
@click.argument("id")
def show_thread(id: str) -> None:
    """Show the thread that a message is in."""
    messages = read_thread(open_home(), id)
    respond({"messages": messages}, lambda _: _show_thread(messages))


def _show_thread(messages: Sequence[ThreadedMail]) -> None:
    for mail in messages:
        message, link = mail.communication, mail.link
        say(
            f"{message.id[:SHORT_ID]}  {message.sent_on or 'undated'}  {message.sender}  {message.subject}",
            bold=True,
        )
        if link.parent_id:
            why = ", ".join(filter(None, [link.method, link.strength, link.drift])).replace("_", " ")
            say(f"  follows {link.parent_id[:SHORT_ID]} ({why})", dim=True)
        say_wrapped(shorten(message.new_text, 300), 2)
        say()


@mail_command.command("split")
@click.argument("id")
def split(id: str) -> None:
    """Make a message, with the replies to it, a thread of its own."""
    home = open_home()
    edit = split_thread(home, id)
    respond(edit, lambda _: say(f"{edit.communication_id[:SHORT_ID]} now starts a thread."))


@mail_command.command("join")
@click.argument("id")
@click.argument("other")
def join(id: str, other: str) -> None:
    """Put the thread of ID into the thread of OTHER."""
    home = open_home()
    edit = join_threads(home, id, other)
    respond(edit, lambda _: say("The two threads are now one."))
