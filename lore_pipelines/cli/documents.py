"""`lore document`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from lore_pipelines.actions import matters as actions
from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.output import respond, say, say_table
from lore_pipelines.cli.record_options import NUMBER, Command, add_window, require_changes, respond_page
from lore_pipelines.matters.queries import documents
from lore_pipelines.matters.queries.documents import Document, DocumentFile, Shelf


def _add_shelf(command: Command) -> Command:
    command = click.option("--matter", metavar="CODE")(command)
    command = click.option("-p", "--project", metavar="CODE")(command)
    return click.option("--company", metavar="NAME")(command)


_add_mail = click.option("--mail", metavar="ID", help="The file is an attachment of this mail.")


def _find_file(name: str, mail: str | None) -> DocumentFile:
    if mail:
        return documents.find_attachment(open_home(), mail, name)
    return actions.import_file(open_home(), Path(name).expanduser())


def _show(items: Sequence[Document]) -> None:
    rows = (
        [
            d.id,
            d.title,
            ", ".join([*d.matters, *d.projects, *d.companies]),
            ", ".join(f.filename for f in d.files),
        ]
        for d in items
    )
    say_table(["id", "title", "filed under", "files"], rows)


def _respond(document: Document) -> None:
    respond(document, lambda _: _show([document]))


@click.group("document")
def document_command() -> None:
    """File attachments and other files under a Company, a Project or a Matter. A file is stored once."""


@document_command.command("list")
@_add_shelf
@add_window
def list_documents(**filters: Any) -> None:
    """List Documents. A Project's include those of its Matters."""
    respond_page(documents.list_documents(open_home(), **filters), _show, "No Documents.")


@document_command.command("show")
@click.argument("id", type=NUMBER)
def show_document(id: int) -> None:
    """Show a Document."""
    _respond(documents.get_document(open_home(), id))


@document_command.command("export")
@click.argument("id", type=NUMBER)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def export(id: int, folder: Path) -> None:
    """Save a Document's files in FOLDER."""
    paths = documents.export_document(open_home(), id, folder)
    respond({"files": paths}, lambda _: say("\n".join(map(str, paths))))


@document_command.command("add")
@click.argument("file")
@_add_mail
@click.option("--title", help="By default the file's name.")
@_add_shelf
def add(file: str, mail: str | None, title: str | None, **shelf: Any) -> None:
    """Make a Document of a file, or of a mail's attachment."""
    _respond(actions.add_document(open_home(), _find_file(file, mail), Shelf(**shelf), title))


@document_command.command("edit")
@click.argument("id", type=NUMBER)
@click.option("--title")
@click.option("--add-file", "file", metavar="FILE", help="Such as a new revision.")
@_add_mail
def edit(id: int, title: str | None, file: str | None, mail: str | None) -> None:
    """Rename a Document, or add a file to it."""
    require_changes({"title": title, "file": file})
    _respond(
        actions.edit_document(open_home(), id, title=title, file=_find_file(file, mail) if file else None)
    )


@document_command.command("link")
@click.argument("id", type=NUMBER)
@_add_shelf
def link(id: int, **shelf: Any) -> None:
    """File a Document in another place too."""
    _respond(actions.link_document(open_home(), id, Shelf(**shelf)))


@document_command.command("unlink")
@click.argument("id", type=NUMBER)
@_add_shelf
def unlink(id: int, **shelf: Any) -> None:
    """Take a Document out of a place. Its files are kept."""
    _respond(actions.unlink_document(open_home(), id, Shelf(**shelf)))
