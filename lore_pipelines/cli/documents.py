"""`lore document`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from lore_pipelines.actions import matters as actions
from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.options import FOLDER, NUMBER, combine, require_changes, window_options
from lore_pipelines.cli.output import echo_table, respond, respond_page
from lore_pipelines.matters.queries import documents
from lore_pipelines.matters.queries.documents import Document, DocumentFile, FilingPlace

_place_options = combine(
    click.option("--company", metavar="NAME", help="Filed under this Company."),
    click.option("-p", "--project", metavar="CODE", help="Filed under this Project."),
    click.option("--matter", metavar="CODE", help="Filed under this Matter."),
)
_mail_option = click.option("--mail", metavar="ID", help="Take FILE from the attachments of this mail.")


def _find_file(name: str, mail: str | None) -> DocumentFile:
    if mail:
        return documents.find_attachment(open_home(), mail, name)
    return actions.import_file(open_home(), Path(name).expanduser())


def _show(items: Sequence[Document]) -> None:
    rows = []
    for document in items:
        places = ", ".join([*document.matters, *document.projects, *document.companies])
        rows.append([document.id, document.title, places, ", ".join(f.filename for f in document.files)])
    echo_table(["id", "title", "filed under", "files"], rows)


def _respond(document: Document) -> None:
    respond(document, lambda _: _show([document]))


@click.group("document")
def document_command() -> None:
    """File attachments and other files as Documents of a Company, a Project or a Matter."""


@document_command.command("list")
@_place_options
@window_options
def list_documents(**filters: Any) -> None:
    """List Documents. A Project's list includes the Documents of its Matters."""
    respond_page(documents.list_documents(open_home(), **filters), _show, "No Documents.")


@document_command.command("show")
@click.argument("id", type=NUMBER)
def show_document(id: int) -> None:
    """Show a Document."""
    _respond(documents.get_document(open_home(), id))


@document_command.command("export")
@click.argument("id", type=NUMBER)
@click.argument("folder", type=FOLDER)
def export(id: int, folder: Path) -> None:
    """Save a Document's files in FOLDER."""
    paths = documents.export_document(open_home(), id, folder)
    respond({"files": paths}, "\n".join(map(str, paths)))


@document_command.command("add")
@click.argument("file")
@_mail_option
@click.option("--title", help="The Document's title; by default the file's name.")
@_place_options
def add(file: str, mail: str | None, title: str | None, **place: Any) -> None:
    """Make a Document of a file, or of a mail's attachment."""
    _respond(actions.add_document(open_home(), _find_file(file, mail), FilingPlace(**place), title))


@document_command.command("edit")
@click.argument("id", type=NUMBER)
@click.option("--title", help="The Document's new title.")
@click.option("--add-file", "file", metavar="FILE", help="A file to add, such as a new revision.")
@_mail_option
def edit(id: int, title: str | None, file: str | None, mail: str | None) -> None:
    """Rename a Document, or add a file to it."""
    require_changes({"title": title, "file": file})
    added = _find_file(file, mail) if file else None
    _respond(actions.edit_document(open_home(), id, title=title, file=added))


@document_command.command("link")
@click.argument("id", type=NUMBER)
@_place_options
def link(id: int, **place: Any) -> None:
    """File a Document under another Company, Project or Matter too. Its files are stored only once."""
    _respond(actions.link_document(open_home(), id, FilingPlace(**place)))


@document_command.command("unlink")
@click.argument("id", type=NUMBER)
@_place_options
def unlink(id: int, **place: Any) -> None:
    """Take a Document out of a Company, Project or Matter. Its files are kept."""
    _respond(actions.unlink_document(open_home(), id, FilingPlace(**place)))
