"""Adding, editing and filing Documents."""

from pathlib import Path

import sqlalchemy as sa

from lore_pipelines.errors import NotFoundError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.matters import reasons
from lore_pipelines.matters.queries.documents import Document, DocumentFile, FilingPlace, read_document
from lore_pipelines.matters.tables import document_links, documents
from lore_pipelines.matters.work.writer import MatterWriter, check_text
from lore_pipelines.storage.ledger.tables.events import record_event
from lore_pipelines.text.files import read_bytes


def store_file(home: Home, filename: str, content: bytes) -> DocumentFile:
    return DocumentFile(check_text(filename, "file name"), home.files.put_originals([content])[0])


def import_file(home: Home, path: Path) -> DocumentFile:
    return store_file(home, path.name, read_bytes(path))


def add_document(home: Home, file: DocumentFile, place: FilingPlace, title: str | None = None) -> Document:
    """Adds a Document. If one has this file already, that Document is filed in the new place too."""
    with home.ledger.write() as connection:
        id = MatterWriter(connection).file_document(title or file.filename, file)
        return _file_under(connection, id, place)


def edit_document(
    home: Home, id: int, *, title: str | None = None, file: DocumentFile | None = None
) -> Document:
    """Renames a Document, or adds a file to it, such as a new revision."""
    with home.ledger.write() as connection:
        was = read_document(connection, id).title
        if title is not None:
            title = check_text(title, "title")
            connection.execute(sa.update(documents).where(documents.c.id == id), {"title": title})
            record_event(connection, "document_renamed", "document", id, {"was": was, "now": title})
        if file:
            MatterWriter(connection).add_file(id, file)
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
                    f"Document {id} is not filed under {value}", f"See `lore document show {id}`."
                )
            description = reasons.DOCUMENT_REMOVED(id=id, title=title)
            MatterWriter(connection).log_document(id, column, value, "document_unlinked", description)
        return read_document(connection, id)


def _require(place: FilingPlace) -> FilingPlace:
    if place == FilingPlace():
        raise UsageError("No place is named", "Name a Company, a Project or a Matter.")
    return place


def _file_under(connection: sa.Connection, id: int, place: FilingPlace) -> Document:
    title = read_document(connection, id).title
    for column, value in place.resolve(connection).items():
        MatterWriter(connection).link_document(id, title, column, value)
    return read_document(connection, id)
