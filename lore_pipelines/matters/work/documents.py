"""Adding, editing and filing Documents."""

from io import SEEK_END, BytesIO
from pathlib import Path
from typing import BinaryIO

import sqlalchemy as sa

from lore_pipelines.errors import InputError, NotFoundError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.matters import reasons
from lore_pipelines.matters.queries.documents import Document, DocumentFile, FilingPlace, read_document
from lore_pipelines.matters.queries.matters import read_matter
from lore_pipelines.matters.tables import document_files, document_links, documents
from lore_pipelines.matters.work.writer import MatterWriter, check_text
from lore_pipelines.projects.queries.projects import read_project
from lore_pipelines.storage.file_pieces import put_original
from lore_pipelines.storage.ledger.tables.events import record_event
from lore_pipelines.text.characters import mend
from lore_pipelines.text.field_changes import Seen, select_changes
from lore_pipelines.text.limits import MAX_DOCUMENT_MEGABYTES, check_fields
from lore_pipelines.text.reasons import phrase


def store_file(home: Home, filename: str, content: bytes | BinaryIO) -> DocumentFile:
    """Stores a file for a Document. An open file is copied in pieces."""
    home.check_writable()
    check_fields({"filename": filename})
    source = BytesIO(content) if isinstance(content, bytes) else content
    if source.seek(0, SEEK_END) > MAX_DOCUMENT_MEGABYTES * 2**20:
        message = phrase(
            "The file is too large. The limit is {limit} MB", limit=format(MAX_DOCUMENT_MEGABYTES, ",")
        )
        raise InputError(message, phrase("Compress it, or split it."))
    return DocumentFile(check_text(filename, "file name"), put_original(home.files, source))


def import_file(home: Home, path: Path) -> DocumentFile:
    try:
        with path.open("rb") as file:
            # A pipe or a device cannot be measured, so one byte more than the limit is read from it.
            content = file if path.is_file() else file.read(MAX_DOCUMENT_MEGABYTES * 2**20 + 1)
            return store_file(home, mend(path.name), content)
    except OSError as error:
        message = phrase("{path} cannot be read: {cause}", path=str(path), cause=str(error.strerror))
        raise InputError(message, "Check the path.") from error


def add_document(home: Home, file: DocumentFile, place: FilingPlace, title: str | None = None) -> Document:
    """Adds a Document, unless the same one is there already. Equal bytes alone do not make it the same."""
    check_fields({"title": title})
    with home.ledger.write() as connection:
        title = check_text(title, "title") if title else None
        id = _find_same(connection, file, place, title)
        return _file_under(
            connection, id or MatterWriter(connection).create_document(title or file.filename, file), place
        )


def _find_same(
    connection: sa.Connection, file: DocumentFile, place: FilingPlace, title: str | None
) -> int | None:
    """Finds a Document with this file and name that is filed in this place, or is this very attachment."""
    wanted = place.resolve(connection)
    same_file = sa.select(document_files.c.document_id).filter_by(sha256=file.sha256, filename=file.filename)
    for id in connection.scalars(same_file.order_by(document_files.c.document_id)).all():
        document = read_document(connection, id)
        filed = [
            *(("company", name) for name in document.companies),
            *(("project_code", code) for code in document.projects),
            *(("matter_code", code) for code in document.matters),
        ]
        is_there = set(filed) >= wanted.items() and bool(wanted)
        is_attachment = file.communication_id is not None and file in document.files
        may_join = not filed or is_attachment or not wanted.items().isdisjoint(filed)
        customers = {_read_company(connection, *each) for each in (*filed, *wanted.items())} - {None}
        if title in (None, document.title) and (is_there or (may_join and len(customers) < 2)):
            return int(id)
    return None


def _read_company(connection: sa.Connection, column: str, value: str) -> str | None:
    if column == "company":
        return value
    if column == "matter_code":
        value = read_matter(connection, value).project_code
    return read_project(connection, value).company


def edit_document(
    home: Home, id: int, *, title: str | None = None, file: DocumentFile | None = None, seen: Seen = None
) -> Document:
    """Renames a Document, or adds a file to it, such as a new revision."""
    with home.ledger.write() as connection:
        was, writer = read_document(connection, id), MatterWriter(connection)
        given = {} if title is None else {"title": check_text(title, "title")}
        logged = []
        if changes := select_changes(vars(was), given, seen):
            check_fields(changes)
            names = {"was": was.title, "now": changes["title"]}
            connection.execute(sa.update(documents).where(documents.c.id == id), changes)
            record_event(connection, "document_renamed", "document", id, names)
            logged.append(("document_renamed", reasons.DOCUMENT_RENAMED(id=id, **names)))
        if file and file not in was.files:
            writer.add_file(id, file)
            logged.append(("document_file_added", reasons.DOCUMENT_FILE_ADDED(id=id, file=file.filename)))
        for matter in was.matters:
            for kind, description in logged:
                writer.log(matter, kind, description, document=id)
        return read_document(connection, id)


def link_document(home: Home, id: int, place: FilingPlace) -> Document:
    with home.ledger.write() as connection:
        return _file_under(connection, id, _require(place))


def unlink_document(home: Home, id: int, place: FilingPlace) -> Document:
    with home.ledger.write() as connection:
        title, links = read_document(connection, id).title, document_links.c
        for column, value in _require(place).resolve(connection).items():
            is_it = (links.document_id == id) & (links[column] == value)
            if not connection.execute(sa.delete(document_links).where(is_it)).rowcount:
                raise NotFoundError(
                    phrase("Document {id} is not filed under {place}", id=id, place=value),
                    f"See `lore document show {id}`.",
                )
            description = reasons.DOCUMENT_REMOVED(id=id, title=title)
            MatterWriter(connection).log_document(id, column, value, "document_unlinked", description)
        return read_document(connection, id)


def _require(place: FilingPlace) -> FilingPlace:
    if place == FilingPlace():
        raise UsageError(phrase("No place is named"), phrase("Name a Company, a Project or a Matter."))
    return place


def _file_under(connection: sa.Connection, id: int, place: FilingPlace) -> Document:
    title = read_document(connection, id).title
    for column, value in place.resolve(connection).items():
        MatterWriter(connection).link_document(id, title, column, value)
    return read_document(connection, id)
