"""`lore mail`: reads the archive, and corrects threads and how a message was classified."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from lore_pipelines.actions.mail import join_threads, split_thread
from lore_pipelines.catalog.search import resolve_filters
from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.mail_decisions import COMMANDS
from lore_pipelines.cli.options import FOLDER
from lore_pipelines.cli.output import SHORT_ID, echo, echo_table, echo_wrapped, respond
from lore_pipelines.cli.search import filter_options
from lore_pipelines.mail.export import export_mail
from lore_pipelines.mail.queries import ArchivedMail, ThreadedMail, read_mail, read_thread
from lore_pipelines.mail.records import FileRole
from lore_pipelines.search.queries import Filters, list_entries
from lore_pipelines.text.sentences import shorten


@click.group("mail", commands=COMMANDS)
def mail_command() -> None:
    """Read archived mail, and correct its threads and classification. The start of an ID is enough."""


@mail_command.command("list")
@filter_options
def list_mail(matter: str | None, limit: int, **filters: Any) -> None:
    """List mail, newest first."""
    home = open_home()
    items, total = list_entries(home, resolve_filters(home, Filters(["mail"], **filters), matter), limit)

    def show(_: object) -> None:
        rows = (
            [item.id[:SHORT_ID], (item.date or "")[:10], shorten(item.author or "", 40), item.title]
            for item in items
        )
        echo_table(["id", "date", "from", "subject"], rows)
        echo(f"{len(items):,} of {total:,}", dim=True)

    respond({"items": items, "total": total}, show)


@mail_command.command("show")
@click.argument("id")
def show_mail(id: str) -> None:
    """Show one message, its files, and where in the sources it was found."""
    respond(read_mail(open_home(), id), _show_mail)


def _show_mail(mail: ArchivedMail) -> None:
    message = mail.communication
    echo(message.subject or "(no subject)", bold=True)
    parts = [file for file in mail.files if file.role in (FileRole.ATTACHMENT, FileRole.INLINE)]
    lines = [
        ("From", f"{message.sender_name} <{message.sender}>".strip()),
        ("To", ", ".join(each.address for each in message.to)),
        ("Cc", ", ".join(each.address for each in message.cc)),
        ("Date", f"{message.sent_at:%Y-%m-%d %H:%M} UTC" if message.sent_at else ""),
        ("ID", message.id),
        *(("Seen", f"{place.source}: {place.location}") for place in mail.locations),
        *(("File", f"{file.filename} ({file.content_type}, {file.size:,} bytes)".strip()) for file in parts),
    ]
    for label, value in lines:
        if value:
            echo(f"{label + ':':6}{value}", dim=True)
    echo(f"\n{message.text}")


@mail_command.command("export")
@click.argument("id")
@click.argument("folder", type=FOLDER)
def export(id: str, folder: Path) -> None:
    """Save a message's original and its attachments in FOLDER."""
    paths = export_mail(open_home(), id, folder)
    respond({"files": paths}, "\n".join(map(str, paths)))


@mail_command.command("thread")
@click.argument("id")
def show_thread(id: str) -> None:
    """Show the thread that a message is in."""
    messages = read_thread(open_home(), id)
    respond({"messages": messages}, lambda _: _show_thread(messages))


def _show_thread(messages: Sequence[ThreadedMail]) -> None:
    for mail in messages:
        message, link = mail.communication, mail.link
        day = message.sent_on or "undated"
        echo(f"{message.id[:SHORT_ID]}  {day}  {message.sender}  {message.subject}", bold=True)
        if link.parent_id:
            why = ", ".join(filter(None, [link.method, link.strength, link.drift])).replace("_", " ")
            echo(f"  follows {link.parent_id[:SHORT_ID]} ({why})", dim=True)
        echo_wrapped(shorten(message.new_text, 300), 2)
        echo()


@mail_command.command("split")
@click.argument("id")
def split(id: str) -> None:
    """Make a message, with the replies to it, a thread of its own."""
    edit = split_thread(open_home(), id)
    respond(edit, f"{edit.communication_id[:SHORT_ID]} now starts a thread.")


@mail_command.command("join")
@click.argument("id")
@click.argument("other")
def join(id: str, other: str) -> None:
    """Merge the thread of message ID into the thread of message OTHER."""
    respond(join_threads(open_home(), id, other), "The two threads are now one.")
