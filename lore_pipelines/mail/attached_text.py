"""Reads back the text that was extracted from a message's attachments, a page or a document at a time."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import msgspec

from lore_pipelines.mail.parsers.content_types import ZIP_TYPES
from lore_pipelines.mail.parsers.extracts import Outline, Section, TextKind
from lore_pipelines.mail.parsers.file_names import is_machine_file
from lore_pipelines.mail.records import FILE_REFERENCES, FileReference, FileRole
from lore_pipelines.storage.arrow_rows import keep_rows
from lore_pipelines.storage.files import Files
from lore_pipelines.storage.lake import Lake

__all__ = ["PARTS", "AttachedText", "TextKind", "list_file_names", "read_attached_texts", "read_references"]

PARTS = (FileRole.ATTACHMENT, FileRole.INLINE)


@dataclass(frozen=True)
class AttachedText:
    filename: str
    """For a member of an archive, a path such as `drawings.zip/notes.txt`."""
    page: int | None
    """The page of a PDF or TIFF, or the slide, counted from 1."""
    text: str
    kind: TextKind


def read_references(
    lake: Lake, month: str, ids: Collection[str] | None, roles: Collection[FileRole] = tuple(FileRole)
) -> defaultdict[str, list[FileReference]]:
    """Returns the files in these roles, by message: of the messages with these IDs, or of the whole month."""
    rows = lake.read_arrow(FILE_REFERENCES, month, match=None if ids is None else ("communication_id", ids))
    references = defaultdict(list)
    for each in FILE_REFERENCES.to_records(keep_rows(rows, "role", roles)):
        references[each.communication_id].append(each)
    return references


def read_attached_texts(files: Files, references: Sequence[FileReference]) -> Iterator[AttachedText]:
    """Yields the text that people wrote in a message's attachments, given all of its file references."""
    texts, outlines = _index(references, FileRole.EXTRACTED_TEXT), _index(references, FileRole.OUTLINE)
    for position, part in _index(references, *PARTS).items():
        if position not in texts or is_machine_file(part.filename, part.content_type):
            continue
        text = files.get(texts[position].sha256).decode()
        sections: Sequence[Section] = [Section(0, len(text), TextKind.DOCUMENT, part.content_type)]
        if position in outlines:
            sections = _read_outline(files, outlines[position]).sections
        for section in sections:
            if section.end > section.start and not is_machine_file(section.member, section.content_type):
                filename = _join(part.filename, section.member)
                yield AttachedText(filename, section.page, text[section.start : section.end], section.kind)


def list_file_names(files: Files, references: Sequence[FileReference]) -> Iterator[str]:
    """Yields the name of each attachment, and after an archive the path of each file in it."""
    outlines = _index(references, FileRole.OUTLINE)
    for position, part in _index(references, *PARTS).items():
        yield part.filename
        if part.content_type in ZIP_TYPES and position in outlines:
            yield from (
                _join(part.filename, each) for each in _read_outline(files, outlines[position]).members
            )


def _index(references: Sequence[FileReference], *roles: FileRole) -> dict[int, FileReference]:
    return {each.position: each for each in references if each.role in roles}


def _read_outline(files: Files, reference: FileReference) -> Outline:
    return msgspec.json.decode(files.get(reference.sha256), type=Outline)


def _join(*names: str) -> str:
    return "/".join(filter(None, names))
