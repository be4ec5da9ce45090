"""Extracts the text of attachments, for the search index."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from datetime import datetime, time
from html import unescape
from typing import NamedTuple

from lore_pipelines.mail.message import Part, UnreadableMessageError
from lore_pipelines.mail.parsers import limits
from lore_pipelines.mail.parsers.content_types import DOCX, MSG, PDF, RTF, XLS, XLSX
from lore_pipelines.mail.parsers.html import convert_html
from lore_pipelines.mail.parsers.messages import parse_message
from lore_pipelines.mail.parsers.mime import MESSAGE_TYPES
from lore_pipelines.mail.parsers.outlook.rtf import convert_rtf
from lore_pipelines.text.decoder import decode_text

_WORD_PARTS = re.compile(r"word/(?:document|header|footer|footnotes|endnotes|comments)\d*\.xml")
_WORD_TOKEN = re.compile(
    r"<\w{1,9}:t(?: [^<>]*+)?>([^<]*+)|(</\w{1,9}:p>(?!</\w{1,9}:tc>)|</\w{1,9}:tr>|<\w{1,9}:(?:br|cr)\b)"
    r"|</\w{1,9}:tc>|<\w{1,9}:tab ?/>"
)
_CELL = re.compile(rb"""<(?:\w{1,9}:)?c\s[^<>]{0,200}?\br=["']([A-Z]{1,3})(\d{1,9})["'][^<>]*+(?<!/)>""")
_DOCUMENT_TYPES = (PDF, DOCX, XLSX, XLS, MSG, RTF, "application/json", "application/xml")

EXTRACTOR_VERSION = 1
"""Increase this when the same attachment would give other text. All mail is then archived again."""


class Extract(NamedTuple):
    """What was read of an attachment. It depends on the content, type and charset, and not on the name."""

    text: str | None
    error: str | None = None
    is_cut: bool = False

    def explain(self, part: Part) -> Iterator[str]:
        """Yields a warning if the file is damaged or exceeds a limit."""
        if self.error is not None:
            name = part.filename or part.content_type
            yield f"{name} is kept, but its text could not be read: {self.error}"
        if self.is_cut:
            yield f"only the first {limits.TEXT_CHARACTERS:,} characters of {part.filename} were read"


def extract_document_text(part: Part) -> Extract:
    """Reads the text of an attachment. This never raises."""
    try:
        text = _join_up_to_limit(_read_pieces(part))
    # Each library raises its own errors, and a panic in a Rust library is not even an Exception.
    except BaseException as error:
        if isinstance(error, KeyboardInterrupt | SystemExit):
            raise
        return Extract(None, str(error))
    kept = text[: limits.TEXT_CHARACTERS].replace("\r\n", "\n").replace("\0", "").strip()
    return Extract(kept or None, is_cut=len(text) > limits.TEXT_CHARACTERS)


def may_have_text(part: Part) -> bool:
    return part.content_type in _DOCUMENT_TYPES or part.content_type.startswith(("text/", "message/"))


def _join_up_to_limit(pieces: Iterable[str]) -> str:
    """Joins pieces of text, and stops reading them once the limit on characters is passed."""
    taken, length = [], 0
    for piece in pieces:
        taken.append(piece)
        if (length := length + len(piece) + 1) > limits.TEXT_CHARACTERS:
            break
    return "\n".join(taken)


def _read_pieces(part: Part) -> Iterable[str]:
    kind, content = part.content_type, part.content
    if read := {PDF: _read_pdf, DOCX: _read_docx, XLSX: _read_workbook, XLS: _read_workbook}.get(kind):
        return read(content)
    if kind in (*MESSAGE_TYPES, MSG):
        return _read_message(content)
    if kind == RTF:
        text, is_html = convert_rtf(content)
        return [convert_html(text) if is_html else text]
    if kind == "text/html":
        return [convert_html(decode_text(content, part.charset)[: 4 * limits.TEXT_CHARACTERS])]
    return [decode_text(content, part.charset)] if may_have_text(part) else []


def _read_message(content: bytes) -> Iterator[str]:
    message = parse_message(content)
    for label, people in (("From", (message.sender,)), ("To", message.to), ("Cc", message.cc)):
        if names := ", ".join(f"{one.name} <{one.address}>".removesuffix("<>").strip() for one in people):
            yield f"{label}: {names}"
    if message.date:
        yield f"Date: {message.date.isoformat(' ')}"
    yield f"Subject: {message.subject}\n\n{message.text}"


def _read_pdf(content: bytes) -> Iterator[str]:
    import pypdfium2

    with pypdfium2.PdfDocument(content) as document:
        if len(document) > limits.PDF_PAGES:
            raise UnreadableMessageError(f"it has more than {limits.PDF_PAGES:,} pages")
        for page in document:
            # PDFium marks a hyphen at the end of a line this way.
            yield page.get_textpage().get_text_range().replace("\ufffe", "-").replace("\x02", "-")
            page.close()


def _open_zip(content: bytes) -> zipfile.ZipFile:
    """Opens a zip file if its declared sizes are within the limit. No member is read past its size."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    size = sum(member.file_size for member in archive.infolist() if "/media/" not in member.filename)
    if size > limits.UNPACKED_BYTES:
        raise UnreadableMessageError(f"it unpacks to more than {limits.UNPACKED_BYTES // limits.MEGABYTE} MB")
    return archive


def _read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as member:
        return member.read(archive.getinfo(name).file_size + 1)


def _read_docx(content: bytes) -> Iterator[str]:
    with _open_zip(content) as archive:
        names = filter(_WORD_PARTS.fullmatch, archive.namelist())
        for name in sorted(names, key=lambda name: "document" not in name):
            tokens = _WORD_TOKEN.finditer(decode_text(_read_member(archive, name)))
            text = "".join("\n" if token[2] else "\t" if token[1] is None else token[1] for token in tokens)
            yield unescape(text).replace("\t\n", "\n")


def _read_workbook(content: bytes) -> Iterator[str]:
    from python_calamine import CalamineWorkbook

    if content.startswith(b"PK"):
        _check_sheet_sizes(content)
    with CalamineWorkbook.from_filelike(io.BytesIO(content)) as workbook:
        for name in workbook.sheet_names:
            yield name
            for row in workbook.get_sheet_by_name(name).to_python():
                if line := "\t".join(map(_format_cell, row)).strip():
                    yield line


def _check_sheet_sizes(content: bytes) -> None:
    """Refuses a sheet with far-apart cells, as calamine allocates the whole rectangle between them."""
    with _open_zip(content) as archive:
        for name in archive.namelist():
            if "/media/" in name:
                continue
            rows = columns = 0
            for cell in _CELL.finditer(_read_member(archive, name)):
                rows = max(rows, int(cell[2]))
                columns = max(columns, sum((letter - 64) * 26**at for at, letter in enumerate(cell[1][::-1])))
                if rows * columns > limits.SHEET_CELLS:
                    raise UnreadableMessageError(f"a sheet spans more than {limits.SHEET_CELLS:,} cells")


def _format_cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value)
