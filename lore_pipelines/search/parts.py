"""Joins an entry's chunks into the texts that they were cut from."""

import sqlite3
from dataclasses import dataclass, replace
from enum import StrEnum

from lore_pipelines.search.lookup import StoredEntry
from lore_pipelines.search.section import Role

# Formats 1 and 2 cut a text after 2,880 to 3,000 characters, and repeated the last 120 to 240 of them.
_OLD_SHORTEST_CUT = 2880
_OLD_OVERLAP = 120


class PartRole(StrEnum):
    TEXT = "text"
    NOTE = "note"
    ATTACHMENT = "attachment"
    QUOTED = "quoted"
    FILES = "files"
    """The files that a commit changed. This role and the next two are lists, with one line for each."""
    THREAD = "thread"
    STORY = "story"


@dataclass(frozen=True)
class Part:
    """One text of a record, such as a note or an attachment, or the piece of it that is on a page."""

    role: PartRole
    text: str
    author: str | None = None
    date: str | None = None
    url: str | None = None
    place: str | None = None
    """The attachment's name, or the file that a review thread is about."""
    settles: bool = False
    """Whether its author closed or merged the item with it."""
    continued: bool = False
    """Whether its start is on the page before. The pieces join with nothing between them."""


def read_parts(connection: sqlite3.Connection, entry: StoredEntry) -> list[Part]:
    own, is_old = entry.heading, has_old_format(connection, entry)
    rows = connection.execute(
        "SELECT role, heading, text, overlap, author, date, url, place, settles"
        " FROM chunks JOIN chunk_texts ON chunk_texts.chunk = number"
        " LEFT JOIN chunk_posts ON chunk_posts.chunk = number WHERE entry = ? ORDER BY number",
        (entry.number,),
    )
    parts: list[tuple[Part, list[str]]] = []
    before, text_before = None, ""
    for role, heading, text, overlap, author, day, url, place, settles in rows:
        if is_old and before == (role, heading):
            overlap = _find_old_overlap(text_before, text)
        before, text_before = (role, heading), text
        if overlap is not None:
            parts[-1][1].append(text[overlap:])
        elif settles is not None:
            parts.append((Part(PartRole.NOTE, "", author, day, url, place, bool(settles)), [text]))
        elif role == Role.ATTACHMENT:
            parts.append((Part(PartRole.ATTACHMENT, "", own.author, own.date, place=heading), [text]))
        elif role == Role.QUOTED:
            parts.append((Part(PartRole.QUOTED, ""), [text]))
        elif is_old and own.kind in ("issue", "mr", "thread"):
            # The text holds everyone's notes, so it must not be put under the name of the first author.
            parts.append((Part(PartRole.TEXT, "", url=own.url), [text]))
        else:
            parts.append((Part(PartRole.TEXT, "", own.author, own.date, own.url), [text]))
    return [replace(part, text="".join(pieces)) for part, pieces in parts]


def has_old_format(connection: sqlite3.Connection, entry: StoredEntry) -> bool:
    """Returns whether the entry was written before format 3, which records overlaps, notes and stories."""
    query = "SELECT 1 FROM chunks JOIN chunk_digests ON chunk = number WHERE entry = ? LIMIT 1"
    return connection.execute(query, (entry.number,)).fetchone() is None


def _find_old_overlap(before: str, text: str) -> int | None:
    """Repeats the cut that was made. Returns None if `text` does not go on from `before`."""
    if len(before) < _OLD_SHORTEST_CUT:
        return None
    latest = len(before) - _OLD_OVERLAP
    space = max(before.rfind(each, latest - _OLD_OVERLAP, latest) for each in " \n")
    repeated = before[space if space > 0 else latest :]
    return len(repeated) if text.startswith(repeated) else None
