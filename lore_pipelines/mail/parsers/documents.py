"""Extracts the text of an attachment, and of the files inside it if it is an archive."""

import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from lore_pipelines.mail.message import Message, Part, UnreadableMessageError
from lore_pipelines.mail.parsers import archives, limits, office, scans
from lore_pipelines.mail.parsers import content_types as types
from lore_pipelines.mail.parsers.extracts import Cost, Extract, Outline, Piece, Section, Tally, TextKind
from lore_pipelines.mail.parsers.file_names import is_machine_file
from lore_pipelines.mail.parsers.html import convert_html
from lore_pipelines.mail.parsers.invitations import parse_calendar
from lore_pipelines.mail.parsers.messages import parse_message
from lore_pipelines.mail.parsers.mime import MESSAGE_TYPES
from lore_pipelines.mail.parsers.ocr import OcrError
from lore_pipelines.mail.parsers.outlook.rtf import convert_rtf
from lore_pipelines.mail.pictures import is_decoration, may_be_worth_reading
from lore_pipelines.text.decoder import decode_text

EXTRACTOR_VERSION = 3
"""Increase this when the same attachment would give other text. All mail is then archived again."""

_READERS: dict[str, Callable[[bytes, Tally], Iterator[Piece]]] = {
    types.PDF: scans.read_pdf,
    types.DOCX: office.read_docx,
    types.PPTX: office.read_slides,
    types.XLSX: office.read_workbook,
    types.XLS: office.read_workbook,
    **dict.fromkeys(types.IMAGE_TYPES, scans.read_image),
}
_OTHER_TYPES = (
    types.MSG, types.RTF, *types.ZIP_TYPES, *types.CLOSED_ARCHIVES, "application/json", "application/xml",
)  # fmt: skip
_HEAD_BYTES = 8192


def extract_document_text(part: Part) -> Extract:
    """Reads the text of an attachment. This never raises."""
    extraction = _Extraction()
    with extraction.reporting(""):
        extraction.read(part, "", 0)
    return extraction.finish()


def may_have_text(part: Part) -> bool:
    kind = part.content_type
    if kind in types.IMAGE_TYPES:
        return not is_decoration(part.filename) and may_be_worth_reading(part.content)
    return kind in _READERS or kind in _OTHER_TYPES or kind.startswith(("text/", "message/"))


class _Extraction:
    """Collects the pieces of one attachment. `path` is a file's place in it, and empty for itself."""

    def __init__(self) -> None:
        self._tally = Tally()
        self._members: list[str] = []
        self._pieces: list[tuple[str, str, Piece]] = []
        self._room = limits.TEXT_CHARACTERS

    @contextmanager
    def reporting(self, path: str) -> Iterator[None]:
        """Turns an error into a problem with this file, so that the other files are still read."""
        try:
            yield
        except (KeyboardInterrupt, SystemExit):
            raise
        # Each library raises its own errors, and a panic in a Rust library is not even an Exception.
        except BaseException as error:
            self._tally.needs_ocr |= isinstance(error, OcrError)
            self._tally.report(path, str(error) or type(error).__name__)

    def read(self, part: Part, path: str, depth: int) -> None:
        if part.content_type in types.ZIP_TYPES:
            self._read_archive(part.content, path, depth + 1)
        elif part.content_type in (*MESSAGE_TYPES, types.MSG):
            message = parse_message(part.content)
            self._add(part, path, [Piece("\n".join(_describe(message)), kind=TextKind.MESSAGE)])
            # The parts of a message that is attached directly are attachments themselves.
            if path and part.container is None:
                self._read_enclosures(message, path, depth)
        else:
            self._add(part, path, _read_pieces(part, self._tally))

    def _add(self, part: Part, path: str, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            if text := piece.text.replace("\r\n", "\n").replace("\0", "").strip():
                self._pieces.append((path, part.content_type, replace(piece, text=text[: self._room])))
                self._room -= len(text)
            if self._room < 0:
                return

    def _read_archive(self, content: bytes, path: str, depth: int) -> None:
        if depth > limits.ARCHIVE_DEPTH:
            raise UnreadableMessageError(f"archives are nested more than {limits.ARCHIVE_DEPTH} deep")
        with archives.open_zip(content) as archive:
            members = []
            with self.reporting(path):
                for name, entry in archives.list_members(archive):
                    members.append((self._list(path, name), entry))
            # Drawings and logs come last, so that they cannot use up the limits before a letter is read.
            for member, entry in sorted(members, key=lambda each: is_machine_file(each[0])):
                with self.reporting(member):
                    if self._room >= 0 and (part := self._unpack(archive, member, entry)):
                        self.read(part, member, depth)

    def _unpack(self, archive: zipfile.ZipFile, path: str, entry: zipfile.ZipInfo) -> Part | None:
        """Returns a file that may have text. Of any other, such as a video, only the start is unpacked."""
        name = path.rpartition("/")[2]
        head = archives.peek(archive, entry, _HEAD_BYTES)
        kind = types.detect_type(head, types.UNKNOWN, name)
        is_office = head.startswith(types.OLE_SIGNATURE) and name.lower().endswith((".xls", ".msg"))
        if not (is_office or kind in types.IMAGE_TYPES or may_have_text(Part(name, kind, head))):
            return None
        content = archives.unpack(archive, entry, self._tally)
        part = Part(name, types.detect_type(content, types.UNKNOWN, name), content)
        return part if may_have_text(part) else None

    def _read_enclosures(self, message: Message, path: str, depth: int) -> None:
        for warning in message.warnings:
            self._tally.report(path, warning)
        for part in message.parts:
            member = self._list(path, part.filename or part.content_type.replace("/", "."))
            with self.reporting(member):
                if self._room >= 0 and may_have_text(part):
                    self._tally.spend(Cost.BYTES, len(part.content))
                    self.read(replace(part, container=0), member, depth)

    def _list(self, path: str, name: str) -> str:
        self._tally.spend(Cost.MEMBERS)
        self._members.append(f"{path}/{name}" if path else name)
        return self._members[-1]

    def finish(self) -> Extract:
        """Joins the names of an archive's files and all pieces into one text, a line break apart."""
        texts, sections = list(self._members), []
        start = sum(len(name) + 1 for name in texts)
        for path, content_type, piece in self._pieces:
            end = start + len(piece.text)
            sections.append(Section(start, end, piece.kind, content_type, piece.page, path))
            texts.append(piece.text)
            start = end + 1
        return Extract(
            text="\n".join(texts) or None,
            outline=Outline(tuple(sections), tuple(self._members)),
            problems=tuple(self._tally.list_problems()),
            is_cut=self._room < 0,
            needs_ocr=self._tally.needs_ocr,
        )


def _read_pieces(part: Part, tally: Tally) -> Iterator[Piece]:
    kind, content = part.content_type, part.content
    if not may_have_text(part):
        return
    if read := _READERS.get(kind):
        yield from read(content, tally)
    elif kind in types.CLOSED_ARCHIVES:
        raise UnreadableMessageError(
            f"only zip archives are opened, and this is {types.CLOSED_ARCHIVES[kind]}"
        )
    elif kind == types.RTF:
        text, is_html = convert_rtf(content)
        yield Piece(convert_html(text, keeps_hidden=True) if is_html else text)
    elif kind == "text/html":
        page = decode_text(content, part.charset)[: 4 * limits.TEXT_CHARACTERS]
        yield Piece(convert_html(page, keeps_hidden=True))
    elif kind == types.CALENDAR:
        yield from _read_calendar(decode_text(content, part.charset))
    else:
        yield Piece(decode_text(content, part.charset))


def _read_calendar(source: str) -> Iterator[Piece]:
    """Yields its entries as a person would read them. A damaged calendar is searched as it is written."""
    try:
        entries = parse_calendar(source.encode())
    except UnreadableMessageError:
        yield Piece(source)
        raise
    yield Piece("\n\n".join(entry.text for _, entry in entries))


def _describe(message: Message) -> Iterator[str]:
    for label, people in (("From", (message.sender,)), ("To", message.to), ("Cc", message.cc)):
        if names := ", ".join(f"{one.name} <{one.address}>".removesuffix("<>").strip() for one in people):
            yield f"{label}: {names}"
    if message.date:
        yield f"Date: {message.date.isoformat(' ')}"
    yield f"Subject: {message.subject}\n\n{message.text}"
