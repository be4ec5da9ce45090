"""The API routes for Documents, and for downloading the stored files of Documents and mail."""

from collections.abc import AsyncIterator
from tempfile import TemporaryFile
from typing import Annotated, BinaryIO
from urllib.parse import quote

from fastapi import APIRouter, Depends, Path, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from starlette.requests import ClientDisconnect

from lore_pipelines.actions import matters as actions
from lore_pipelines.errors import NotFoundError, StorageError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.matters.queries import documents
from lore_pipelines.matters.queries.documents import Document, DocumentFile, FilingPlace
from lore_pipelines.matters.queries.pagination import Page
from lore_pipelines.storage.file_pieces import measure_intact, read_pieces
from lore_pipelines.text.characters import to_file_name
from lore_pipelines.web.parameters import Body, Number, OpenHome, Paging

router = APIRouter(tags=["documents"])

_BYTES = "application/octet-stream"
Place = Annotated[FilingPlace, Depends()]
_RAW_BODY = {
    "requestBody": {
        "required": True,
        "content": {_BYTES: {"schema": {"type": "string", "contentMediaType": _BYTES, "title": "Content"}}},
    }
}


async def _receive_upload(request: Request, home: OpenHome) -> AsyncIterator[BinaryIO]:
    """Writes the body to a file as it arrives. That is in the home, as /tmp may be kept in memory."""
    home.check_writable()
    with TemporaryFile(dir=home.root) as file:
        try:
            async for piece in request.stream():
                await run_in_threadpool(file.write, piece)
        except ClientDisconnect:
            raise UsageError("The file did not arrive whole", "Send it again.") from None
        except OSError as error:
            raise StorageError(f"The file cannot be stored: {error.strerror}", "Check free space.") from error
        if not file.tell():
            raise UsageError("The request has no body", "Send the file's own bytes.")
        yield file


Upload = Annotated[BinaryIO, Depends(_receive_upload)]


class Attached(Body):
    mail: str
    filename: str

    def find(self, home: Home) -> DocumentFile:
        return documents.find_attachment(home, self.mail, self.filename)


class DocumentFields(Body):
    title: str | None = None


class DocumentEdit(DocumentFields):
    seen: DocumentFields | None = None
    add_file: Attached | None = None


@router.get("/documents")
def list_documents(home: OpenHome, place: Place, window: Paging) -> Page[Document]:
    return documents.list_documents(home, **vars(place), window=window)


@router.post("/documents", status_code=201)
def add_document(home: OpenHome, body: Attached, place: Place, title: str | None = None) -> Document:
    """Makes a Document from a mail's attachment."""
    return actions.add_document(home, body.find(home), place, title)


@router.post("/documents/upload", status_code=201, openapi_extra=_RAW_BODY)
def upload_document(
    home: OpenHome, content: Upload, filename: str, place: Place, title: str | None = None
) -> Document:
    return actions.add_document(home, actions.store_file(home, filename, content), place, title)


@router.get("/documents/{id}")
def get_document(home: OpenHome, id: Number) -> Document:
    return documents.get_document(home, id)


@router.patch("/documents/{id}")
def edit_document(home: OpenHome, id: Number, body: DocumentEdit) -> Document:
    file = body.add_file.find(home) if body.add_file else None
    return actions.edit_document(home, id, title=body.title, file=file, seen=body.given().get("seen"))


@router.post("/documents/{id}/upload", openapi_extra=_RAW_BODY)
def upload_document_file(home: OpenHome, id: Number, content: Upload, filename: str) -> Document:
    return actions.edit_document(home, id, file=actions.store_file(home, filename, content))


@router.put("/documents/{id}/links")
def link_document(home: OpenHome, id: Number, place: Place) -> Document:
    return actions.link_document(home, id, place)


@router.delete("/documents/{id}/links")
def unlink_document(home: OpenHome, id: Number, place: Place) -> Document:
    return actions.unlink_document(home, id, place)


@router.get("/files/{sha256}", response_class=Response, responses={200: {"content": {_BYTES: {}}}})
def download_file(
    home: OpenHome, sha256: Annotated[str, Path(pattern="^[0-9a-f]{64}$")], filename: str | None = None
) -> Response:
    """Sends a stored file as a download, so that a browser never runs what a stranger sent."""
    if not home.files.has(sha256):
        raise NotFoundError(f"There is no stored file {sha256}", "A mail or a Document lists its files.")
    disposition = f"attachment; filename*=UTF-8''{quote(to_file_name(filename or sha256), safe='')}"
    headers = {"Content-Disposition": disposition, "Content-Length": str(measure_intact(home.files, sha256))}
    return StreamingResponse(read_pieces(home.files, sha256), media_type=_BYTES, headers=headers)
