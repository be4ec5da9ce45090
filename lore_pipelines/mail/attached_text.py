"""Reads back the text that was extracted from a message's attachments, a page or a document at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from lore_pipelines.mail.parsers.content_types import EML, MSG
from lore_pipelines.mail.records import FileReference, FileRole
from lore_pipelines.storage.files import Files


class TextKind(StrEnum):
    DOCUMENT = "document"
    PICTURE = "picture"
    """Read by OCR from an image or a scanned page."""
    MESSAGE = "message"
    """An attached .eml or .msg file."""


@dataclass(frozen=True)
class AttachedText:
    filename: str
    """For a member of an archive, a path such as `drawings.zip/notes.txt`."""
    page: int | None
    """The page of a PDF, counted from 1."""
    text: str
    kind: TextKind


def read_attached_texts(files: Files, references: Sequence[FileReference]) -> Iterator[AttachedText]:
    """Yields the text that people wrote in a message's attachments, given all of its file references."""
    parts = {
        each.position: each for each in references if each.role in (FileRole.ATTACHMENT, FileRole.INLINE)
    }
    for reference in references:
        if reference.role is not FileRole.EXTRACTED_TEXT:
            continue
        part = parts[reference.position]
        if part.content_type.endswith(("calendar", "vcard", "json", "xml")):
            continue
        kind = TextKind.MESSAGE if part.content_type in (EML, MSG) else TextKind.DOCUMENT
        yield AttachedText(part.filename, None, files.get(reference.sha256).decode(), kind)
