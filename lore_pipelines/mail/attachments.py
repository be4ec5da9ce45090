"""Stores a message's HTML and attachments, and the attachments' text, which is extracted only once."""

import mimetypes
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import msgspec

from lore_pipelines.errors import StorageError
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.mail.message import Message, Part
from lore_pipelines.mail.parsers import documents, limits, ocr
from lore_pipelines.mail.parsers.content_types import IMAGE_TYPES, detect_type
from lore_pipelines.mail.parsers.extracts import Extract, Outline, TextKind
from lore_pipelines.mail.records import FileReference, FileRole
from lore_pipelines.storage.file_pieces import measure

MAX_READ_MEGABYTES = 128
_HURRIED_BYTES = 8 * 2**20
_EXTRACTS = "_extracts"
"""The folder in the lake that has a `_StoredExtract` for each attachment that was read."""


@dataclass(frozen=True)
class _StoredExtract:
    sha256: str | None
    """The hash of the text in the file store."""
    rest: Extract
    """The extract without its text."""


def store_parts(home: Home, message: Message, warnings: list[str]) -> Iterator[FileReference]:
    def store(role: FileRole, position: int, name: str, kind: str, content: bytes) -> FileReference:
        return FileReference(message.id, role, position, name, kind, len(content), home.files.put(content))

    if message.html:
        yield store(FileRole.HTML, 0, "message.html", "text/html", message.html.encode())
    pictures = 0
    for position, part in enumerate(message.parts):
        role = FileRole.INLINE if part.inline else FileRole.ATTACHMENT
        original = store(role, position, part.filename, part.content_type, part.content)
        yield replace(original, content_id=part.content_id)
        if not documents.may_have_text(part):
            continue
        if part.content_type in IMAGE_TYPES and (pictures := pictures + 1) > limits.PICTURES:
            continue
        extract = _extract_once(home, part, original.sha256)
        warnings += extract.explain(part)
        if extract.text:
            filename = f"{part.filename}.txt"
            derived = store(FileRole.EXTRACTED_TEXT, position, filename, "text/plain", extract.text.encode())
            yield replace(derived, derived_from=original.sha256)
        if _has_structure(extract.outline):
            filename, content = f"{part.filename}.json", msgspec.json.encode(extract.outline)
            derived = store(FileRole.OUTLINE, position, filename, "application/json", content)
            yield replace(derived, derived_from=original.sha256)
    if pictures > limits.PICTURES and ocr.is_installed():
        warnings.append(f"only the first {limits.PICTURES} of its {pictures:,} pictures were read")


def _has_structure(outline: Outline) -> bool:
    """Tells whether the text is anything but one plain document, which needs no outline."""
    is_plain = all(each.page is None and each.kind is TextKind.DOCUMENT for each in outline.sections)
    return bool(outline.members) or len(outline.sections) > 1 or not is_plain


def forget_extracts(home: Home) -> None:
    """Makes the next build of each month extract the text of its attachments again."""
    for name in home.lake.folder.list_files(_EXTRACTS, recursive=True):
        home.lake.folder.delete(f"{_EXTRACTS}/{name}")


def forget_extracts_except(home: Home, texts: Container[str], drop_text: Callable[[str], object]) -> None:
    """Forgets each extract whose text is not among these hashes, after handing that hash to `drop_text`."""
    for name in home.lake.folder.list_files(_EXTRACTS, recursive=True):
        path = f"{_EXTRACTS}/{name}"
        with suppress(OSError, UnicodeDecodeError, msgspec.DecodeError):
            stored = msgspec.json.decode(home.lake.folder.read(path), type=_StoredExtract)
            # One without text may still name the files in an archive.
            has_names = stored.rest.outline.members or stored.rest.problems
            if stored.sha256 in texts if stored.sha256 else not has_names:
                continue
            if stored.sha256:
                drop_text(stored.sha256)
        home.lake.folder.delete(path)


def read_file_text(home: Home, sha256: str, filename: str, *, is_hurried: bool = False) -> str | None:
    """Returns the text of a stored file, or None if it has none, is lost or is very large.

    With `is_hurried`, only a small text file or one that was read before gives any.
    """
    # This second key saves reading the whole file only to learn its type.
    key = hash_values(documents.EXTRACTOR_VERSION, sha256, filename)
    if found := _recall(home, key):
        return found.text
    if measure(home.files, sha256) > (_HURRIED_BYTES if is_hurried else MAX_READ_MEGABYTES * 2**20):
        return None
    try:
        content = home.files.get(sha256)
    except StorageError:
        return None
    declared = mimetypes.guess_type(filename)[0] or "application/octet-stream"
    part = Part(filename, detect_type(content, declared, filename), content)
    if not documents.may_have_text(part):
        found = Extract(None)
    elif is_hurried and not part.content_type.startswith("text/"):
        found = _recall(home, _make_key(part, sha256))
    else:
        found = _extract_once(home, part, sha256)
    return _remember(home, key, found).text if found else None


def _extract_once(home: Home, part: Part, sha256: str) -> Extract:
    key = _make_key(part, sha256)
    return _recall(home, key) or _remember(home, key, documents.extract_document_text(part))


def _make_key(part: Part, sha256: str) -> str:
    return hash_values(documents.EXTRACTOR_VERSION, sha256, part.content_type, part.charset)


def _locate(key: str) -> str:
    return f"{_EXTRACTS}/{key[:2]}/{key}.json"


def _recall(home: Home, key: str) -> Extract | None:
    # Whatever is missing or damaged is extracted again.
    with suppress(OSError, StorageError, UnicodeDecodeError, msgspec.DecodeError):
        stored = msgspec.json.decode(home.lake.folder.read(_locate(key)), type=_StoredExtract)
        if not (stored.rest.needs_ocr and ocr.is_installed()):
            return replace(stored.rest, text=stored.sha256 and home.files.get(stored.sha256).decode())
    return None


def _remember(home: Home, key: str, found: Extract) -> Extract:
    stored = _StoredExtract(found.text and home.files.put(found.text.encode()), replace(found, text=None))
    home.lake.folder.write(_locate(key), msgspec.json.encode(stored))
    return found
