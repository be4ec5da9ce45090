"""Splits a search entry into chunks, which are the units that get ranked."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from lore_pipelines.search.section import Entry

_SIZE = 3000
_OVERLAP = 120


class Role(IntEnum):
    TEXT = 0
    ATTACHMENT = 1
    QUOTED = 2


@dataclass(frozen=True)
class Chunk:
    role: Role
    heading: str
    text: str


def cut_chunks(entry: Entry) -> Iterator[Chunk]:
    parts = [(Role.TEXT, f"{entry.title}\t{entry.author or ''}", entry.text)]
    parts += [(Role.ATTACHMENT, name, text) for name, text in entry.attachments]
    if entry.quoted:
        parts.append((Role.QUOTED, "", entry.quoted))
    for role, heading, text in parts:
        yield from (Chunk(role, heading, piece) for piece in _cut(text))


def _cut(text: str) -> Iterator[str]:
    """Splits text into pieces that overlap, so that a phrase on a boundary is whole in one piece."""
    start = 0
    while len(text) - start > _SIZE:
        end = _find_break(text, start + _SIZE)
        yield text[start:end]
        start = _find_break(text, end - _OVERLAP)
    yield text[start:]


def _find_break(text: str, before: int) -> int:
    found = max(text.rfind(space, before - _OVERLAP, before) for space in " \n")
    return found if found > 0 else before
