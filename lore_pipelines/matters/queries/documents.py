"""Queries for Documents, which are named files that are filed under a Company, a Project or a Matter."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from lore_pipelines.errors import AmbiguousError, NotFoundError
from lore_pipelines.home import Home
from lore_pipelines.mail.export import write_unique_file
from lore_pipelines.mail.queries import read_mail
from lore_pipelines.mail.records import FileRole
from lore_pipelines.matters.queries.companies import read_company
from lore_pipelines.matters.queries.matters import read_matter
from lore_pipelines.matters.queries.pagination import ALL, Page, Window, read_page
from lore_pipelines.matters.tables import document_files, document_links, documents, matters
from lore_pipelines.projects.queries.projects import read_project
from lore_pipelines.storage.file_pieces import measure_intact, read_pieces
from lore_pipelines.text.reasons import phrase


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
    """The Document's files, such as its revisions, oldest first."""
    companies: list[str]
    projects: list[str]
    matters: list[str]


@dataclass(frozen=True)
class FilingPlace:
    """The Company, Project or Matter under which a Document is filed."""

    company: str | None = None
    project: str | None = None
    matter: str | None = None

    def resolve(self, connection: sa.Connection) -> dict[str, str]:
        """Returns the stored name or code of each given place, by its column in `document_links`."""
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


def read_document(connection: sa.Connection, id: int) -> Document:
    if row := connection.execute(sa.select(documents).where(documents.c.id == id)).first():
        return _to_document(connection, row)
    raise NotFoundError(phrase("There is no Document {id}", id=id), "`lore document list` shows them.")


def get_document(home: Home, id: int) -> Document:
    with home.ledger.read() as connection:
        return read_document(connection, id)


def list_documents(
    home: Home,
    *,
    company: str | None = None,
    project: str | None = None,
    matter: str | None = None,
    window: Window = ALL,
) -> Page[Document]:
    """Lists the Documents. A Project's Documents include those of its Matters."""
    query, links = sa.select(documents).order_by(documents.c.id), document_links.c
    with home.ledger.read() as connection:
        for column, value in FilingPlace(company, project, matter).resolve(connection).items():
            is_filed = links[column] == value
            if column == "project_code":
                is_filed |= links.matter_code.in_(sa.select(matters.c.code).where(matters.c[column] == value))
            query = query.where(documents.c.id.in_(sa.select(links.document_id).where(is_filed)))
        return read_page(connection, query, window, partial(_to_document, connection))


def export_document(home: Home, id: int, folder: Path) -> list[Path]:
    files = get_document(home, id).files
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        measure_intact(home.files, file.sha256)
    return [write_unique_file(folder, file.filename, read_pieces(home.files, file.sha256)) for file in files]


def find_attachment(home: Home, communication: str, filename: str) -> DocumentFile:
    mail = read_mail(home, communication)
    parts = [file for file in mail.files if file.role in (FileRole.ATTACHMENT, FileRole.INLINE)]
    found = {file.sha256: file for file in parts if filename in (file.filename, file.sha256)}
    if not found:
        names = ", ".join(file.filename for file in parts if file.filename) or "none"
        raise NotFoundError(
            phrase('That mail has no attachment "{name}"', name=filename),
            phrase("It has: {names}.", names=names),
        )
    if len(found) > 1:
        raise AmbiguousError(
            phrase('That mail has {count} files "{name}"', count=len(found), name=filename),
            phrase("Give one of {hashes}.", hashes=", ".join(found)),
        )
    sha256, file = found.popitem()
    return DocumentFile(file.filename or sha256, sha256, mail.communication.id)
