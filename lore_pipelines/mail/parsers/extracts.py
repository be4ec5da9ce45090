"""The types for what is read from one attachment, and the limits that all files inside it share."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, StrEnum

from lore_pipelines.mail.message import Part, UnreadableMessageError
from lore_pipelines.mail.parsers import limits

_NAMES_IN_A_WARNING = 5


class TextKind(StrEnum):
    DOCUMENT = "document"
    PICTURE = "picture"
    """Read by OCR from an image or a scanned page."""
    MESSAGE = "message"
    """An attached .eml or .msg file."""


@dataclass(frozen=True)
class Piece:
    """The text of one page, sheet or document."""

    text: str
    page: int | None = None
    kind: TextKind = TextKind.DOCUMENT


@dataclass(frozen=True)
class Section:
    """Where a piece is in an attachment's extracted text, and where it came from."""

    start: int
    end: int
    kind: TextKind
    content_type: str
    page: int | None = None
    member: str = ""
    """The path inside the archive, or nothing for the attachment itself."""


@dataclass(frozen=True)
class Outline:
    """The structure of an attachment's extracted text. It is stored as JSON, so only add to it."""

    sections: tuple[Section, ...] = ()
    members: tuple[str, ...] = ()
    """The path of each file in an archive, whether or not it has text."""


@dataclass(frozen=True)
class Problem:
    reason: str
    members: tuple[str, ...] = ()
    """The files in an archive that it concerns. Without any, it concerns the attachment."""


@dataclass(frozen=True)
class Extract:
    """What was read of an attachment. It depends on the content, type and charset, and not on the name."""

    text: str | None
    outline: Outline = Outline()
    problems: tuple[Problem, ...] = ()
    is_cut: bool = False
    needs_ocr: bool = False
    """Whether pictures were left unread because OCR is not installed."""

    def explain(self, part: Part) -> Iterator[str]:
        """Yields a warning for each file that is damaged or exceeds a limit."""
        name = part.filename or part.content_type
        for problem in self.problems:
            if problem.members:
                rest = len(problem.members) - _NAMES_IN_A_WARNING
                listed = ", ".join(problem.members[:_NAMES_IN_A_WARNING])
                listed += f" and {rest:,} more" if rest > 0 else ""
                yield f"{name} is kept, but {listed} in it could not be read: {problem.reason}"
            else:
                extent = "some of its text" if self.text else "its text"
                yield f"{name} is kept, but {extent} could not be read: {problem.reason}"
        if self.is_cut:
            yield f"only the first {limits.TEXT_CHARACTERS:,} characters of {part.filename} were read"


class Cost(Enum):
    BYTES = "bytes"
    PAGES = "pages"
    CELLS = "cells"
    PICTURES = "pictures"
    MEMBERS = "members"


@dataclass
class Tally:
    """What has been spent on one attachment, and what went wrong in it."""

    needs_ocr: bool = False
    _spent: Counter[Cost] = field(default_factory=Counter)
    _members_by_reason: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def spend(self, cost: Cost, amount: int = 1) -> None:
        """Counts work before it is done, or refuses it if it would exceed a limit."""
        limit, reason = {
            Cost.BYTES: (
                limits.UNPACKED_BYTES,
                f"it unpacks to more than {limits.UNPACKED_BYTES // limits.MEGABYTE} MB",
            ),
            Cost.PAGES: (limits.PDF_PAGES, f"it has more than {limits.PDF_PAGES:,} pages"),
            Cost.CELLS: (limits.SHEET_CELLS, f"its sheets span more than {limits.SHEET_CELLS:,} cells"),
            Cost.PICTURES: (limits.PICTURES, f"it has more than {limits.PICTURES} pictures or scanned pages"),
            Cost.MEMBERS: (limits.ARCHIVE_MEMBERS, f"it has more than {limits.ARCHIVE_MEMBERS:,} files"),
        }[cost]
        if self._spent[cost] + amount > limit:
            raise UnreadableMessageError(reason)
        self._spent[cost] += amount

    def report(self, member: str, reason: str) -> None:
        self._members_by_reason[reason].append(member)

    def list_problems(self) -> Iterator[Problem]:
        for reason, members in self._members_by_reason.items():
            if "" in members:
                yield Problem(reason)
            if inside := tuple(dict.fromkeys(filter(None, members))):
                yield Problem(reason, inside)
