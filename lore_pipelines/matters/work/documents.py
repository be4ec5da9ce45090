"""Documents: business names for stored files, filed under a Company, a Project or a Matter."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from lore_pipelines.errors import AmbiguousError, InputError, NotFoundError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.mail.export import write_new
from lore_pipelines.mail.queries import read_mail
from lore_pipelines.mail.records import FileRole
from lore_pipelines.matters.queries.pagination import ALL, Page, Window, read_page
from lore_pipelines.matters.tables import document_files, document_links, documents, matters
from lore_pipelines.matters.work.companies import read_company
from lore_pipelines.matters.work.journal import Journal, check_text
from lore_pipelines.matters.work.matter import read_matter
from lore_pipelines.projects.queries.projects import read_project
from lore_pipelines.storage.ledger.tables.events import record_event


@dataclass(frozen=True)
class DocumentFile:
    filename: str
    sha256: str
    communication_id: str | None = None


@dataclass(frozen=True)
class Document:
    id: int
    title: str
    created_at: datetime
    files: list[DocumentFile]
    """Oldest first."""
    companies: list[str]
    projects: list[str]
    matters: list[str]


@dataclass(frozen=True)
class Shelf:
    """Where a Document is filed."""

    company: str | None = None
    project: str | None = None
    matter: str | None = None

    def resolve(self, connection: sa.Connection) -> dict[str, str]:
        found = {
            "company": self.company and read_company(connection, self.company).name,
            "project_code": self.project and read_project(connection, self.project).code,
            "matter_code": self.matter and read_matter(connection, self.matter).code,
        }
        return {column: value for column, value in found.items() if value}


def _to_document(connection: sa.Connection, row: sa.Row[Any]) -> Document:
    files = sa.select(*document_files.c["filename", "sha256", "communication_id"])
    files = files.where(document_files.c.document_id == row.id).order_by(document_files.c.added_at)
    links = connection.execute(sa.select(document_links).where(document_links.c.document_id == row.id)).all()
    return Document(
        row.id,
        row.title,
        row.created_at,
        [DocumentFile(*file) for file in connection.execute(files)],
        companies=sorted({link.company for link in links if link.company}),
        projects=sorted({link.project_code for link in links if link.project_code}),
        matters=sorted({link.matter_code for link in links if link.matter_code}),
    )


def _read_document(connection: sa.Connection, id: int) -> Document:
    if row := connection.execute(sa.select(documents).where(documents.c.id == id)).first():
        return _to_document(connection, row)
    raise NotFoundError(f"There is no Document {id}", "`lore document list` shows them.")


def get_document(home: Home, id: int) -> Document:
    with home.ledger.read() as connection:
        return _read_document(connection, id)


def list_documents(
    home: Home,
    *,
    company: str | None = None,
    project: str | None = None,
    matter: str | None = None,
    window: Window = ALL,
) -> Page[Document]:
    """A Project's Documents include those of its Matters."""
    query, links = sa.select(documents).order_by(documents.c.id), document_links.c
    with home.ledger.read() as connection:
        for column, value in Shelf(company, project, matter).resolve(connection).items():
            is_there = links[column] == value
            if column == "project_code":
                is_there |= links.matter_code.in_(sa.select(matters.c.code).where(matters.c[column] == value))
            query = query.where(documents.c.id.in_(sa.select(links.document_id).where(is_there)))
        return read_page(connection, query, window, partial(_to_document, connection))


def export_document(home: Home, id: int, folder: Path) -> list[Path]:
    files = get_document(home, id).files
    folder.mkdir(parents=True, exist_ok=True)
    return [write_new(folder, file.filename, home.files.get(file.sha256)) for file in files]


def find_attachment(home: Home, communication: str, filename: str) -> DocumentFile:
    mail = read_mail(home, communication)
    parts = [file for file in mail.files if file.role in (FileRole.ATTACHMENT, FileRole.INLINE)]
    found = {file.sha256: file for file in parts if filename in (file.filename, file.sha256)}
    if not found:
        names = ", ".join(file.filename for file in parts if file.filename) or "none"
        raise NotFoundError(f'That mail has no attachment "{filename}"', f"It has: {names}.")
    if len(found) > 1:
        raise AmbiguousError(
            f'That mail has {len(found)} files "{filename}"', f"Give one of {', '.join(found)}."
        )
    sha256, file = found.popitem()
    return DocumentFile(file.filename or sha256, sha256, mail.communication.id)


def store_file(home: Home, filename: str, content: bytes) -> DocumentFile:
    return DocumentFile(check_text(filename, "file name"), home.files.put_originals([content])[0])


def import_file(home: Home, path: Path) -> DocumentFile:
    try:
        return store_file(home, path.name, path.read_bytes())
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}", "Check the path.") from error


def add_document(home: Home, file: DocumentFile, shelf: Shelf, title: str | None = None) -> Document:
    """A file that is a Document already is filed in the new place too, not made a second one."""
    with home.ledger.write() as connection:
        id = Journal(connection).file_document(
            title or file.filename, file.filename, file.sha256, file.communication_id
        )
        return _shelve(connection, id, shelf)


def edit_document(
    home: Home, id: int, *, title: str | None = None, file: DocumentFile | None = None
) -> Document:
    """`file` is added to those that it has, such as a new revision."""
    with home.ledger.write() as connection:
        was = _read_document(connection, id).title
        if title is not None:
            title = check_text(title, "title")
            connection.execute(sa.update(documents).where(documents.c.id == id), {"title": title})
            record_event(connection, "document_renamed", "document", id, {"was": was, "now": title})
        if file:
            Journal(connection).add_file(id, file.filename, file.sha256, file.communication_id)
        return _read_document(connection, id)


def link_document(home: Home, id: int, shelf: Shelf) -> Document:
    with home.ledger.write() as connection:
        return _shelve(connection, id, _require(shelf))


def unlink_document(home: Home, id: int, shelf: Shelf) -> Document:
    with home.ledger.write() as connection:
        title, links = _read_document(connection, id).title, document_links.c
        for column, value in _require(shelf).resolve(connection).items():
            is_it = (links.document_id == id) & (links[column] == value)
            if not connection.execute(sa.delete(document_links).where(is_it)).rowcount:
                raise NotFoundError(
                    f"Document {id} is not filed under {value}", f"See `lore document show {id}`."
                )
            if column == "matter_code":
                Journal(connection).log(
                    value, "document_unlinked", f"Document {id} removed: {title}", document=id
                )
            else:
                record_event(connection, "document_unlinked", "document", id, {column: value})
        return _read_document(connection, id)


def _require(shelf: Shelf) -> Shelf:
    if shelf == Shelf():
        raise UsageError("No place is named", "Name a Company, a Project or a Matter.")
    return shelf


def _shelve(connection: sa.Connection, id: int, shelf: Shelf) -> Document:
    title = _read_document(connection, id).title
    for column, value in shelf.resolve(connection).items():
        Journal(connection).link_document(id, title, column, value)
    return _read_document(connection, id)
