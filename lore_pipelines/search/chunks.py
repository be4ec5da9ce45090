"""Cuts an entry into chunks, the units that are indexed and ranked."""

import hashlib
import re
from collections.abc import Iterator
from typing import NamedTuple

from lore_pipelines.search.section import Entry, Post, Role

_SIZE = 3000
_OVERLAP = 120
# The pattern starts with the digits, as a search that starts at every letter takes six times as long.
_NUMBER_AFTER_LETTER = re.compile(r"[0-9](?<=[A-Za-z][0-9])[0-9]{3,19}(?![0-9])")
_PREFIX = re.compile(r"(?<![A-Za-z0-9])[A-Za-z]{1,6}$")


class Chunk(NamedTuple):
    role: Role
    heading: str
    text: str
    overlap: int | None
    """The number of characters at the start that the chunk before has too. None where a text begins."""
    post: Post | None

    def make_digest(self, title: str) -> int:
        """Returns a hash, of 56 bits, of all that decides the chunk's passages."""
        content = f"{self.role} {self.overlap} {self.post is None} {title}\0{self.text}"
        return int.from_bytes(hashlib.sha256(content.encode()).digest()[:7])


def cut_chunks(entry: Entry) -> list[Chunk]:
    heading = f"{entry.title}\t{entry.author or ''}"
    parts: list[tuple[Role, str, str, Post | None]] = [(Role.TEXT, heading, entry.text, None)]
    parts += [(Role.TEXT, heading, post.text, post) for post in entry.posts]
    parts += [(Role.ATTACHMENT, name, text, None) for name, text in entry.attachments]
    if entry.quoted:
        parts.append((Role.QUOTED, "", entry.quoted, None))
    return [Chunk(role, name, *piece, post) for role, name, text, post in parts for piece in _cut(text)]


def find_prefixed_numbers(text: str) -> set[tuple[str, str]]:
    """Returns the digits and the lower-case prefix of each word such as PO4500123456."""
    return {
        (number[0], prefix[0].lower())
        for number in _NUMBER_AFTER_LETTER.finditer(text)
        if (prefix := _PREFIX.search(text, max(number.start() - 6, 0), number.start()))
    }


def _cut(text: str) -> Iterator[tuple[str, int | None]]:
    """Splits text into pieces that overlap, so that a phrase on a boundary is whole in one piece."""
    start, overlap = 0, None
    while len(text) - start > _SIZE:
        end = _find_break(text, start + _SIZE)
        yield text[start:end], overlap
        start = _find_break(text, end - _OVERLAP)
        overlap = end - start
    yield text[start:], overlap


def _find_break(text: str, before: int) -> int:
    found = max(text.rfind(space, before - _OVERLAP, before) for space in " \n")
    return found if found > 0 else before
