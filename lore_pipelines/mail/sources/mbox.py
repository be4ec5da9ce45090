"""Splits an mbox file of any size and dialect into messages, holding only one in memory at a time."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256

from lore_pipelines.mail.message import Original, ReadFailure, SourceItem
from lore_pipelines.mail.parsers import limits
from lore_pipelines.mail.parsers.dates import parse_date
from lore_pipelines.mail.parsers.mime import starts_like_mail

_FIRST_LINE = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?=From (?![ \t]*:))")
# Not every dialect escapes "From " in a body. So a separator must have a date or be a single word, and a
# header field must follow it, perhaps after the separators of earlier exports. A byte order mark is left
# where files were joined.
_SEPARATOR = re.compile(
    rb"(?:\xef\xbb\xbf)?From "
    rb"(?:(?=[^\n]{0,360}?\d{4})[^\n]{0,300}?\d:\d\d[^\n]{0,60}+|[^\s]{0,300}+[ \r]{0,3}+"
    rb"|(?:-|MAILER-DAEMON|[^\s@]{1,64}+@\S{1,255}+) [^\n]{0,60}?\d\d[ \r]{0,3}+)\n"
    rb"(?:>{0,9}From [^:\n][^\n]{0,300}+\n){0,4}[!-9;-~]{1,200}+ ?:"
)
_MORE_SEPARATORS = re.compile(rb"(?:[^\n]*+\n(?=>{0,9}From [^:\n])){0,4}+[^\n]*+")
_HEADERLESS = re.compile(
    rb"\n\r?\nFrom (?![0-9a-f]{40})\S{1,300}+ {1,2}\w{3} \w{3} [ \d]?\d \d\d:\d\d:\d\d \d{4}\r?\n"
)
_LINE_FROM = re.compile(rb"\n(?:\xef\xbb\xbf)?From ")
_PATCH = re.compile(rb"From [0-9a-f]{40,64} Mon Sep 17 00:00:00 2001")
_LENGTH = re.compile(rb"\ncontent-length: *(\d{1,10})\r?\n", re.IGNORECASE)
_BLANK_LINE = re.compile(rb"\n\r?\n")
_ESCAPED = re.compile(rb"\n>(>*+From )")
_LOOKAHEAD = 16 * 1024


def starts_like_mbox(head: bytes) -> bool:
    return bool(_FIRST_LINE.match(head)) and starts_like_mail(head)


@dataclass
class Bookmark:
    """Where the last message of an mbox starts. It is read again, as it may have been half written."""

    offset: int = 0
    passed: int = 0
    """The number of messages before the offset."""
    digest: str = ""
    """The hash of the bytes before the offset. If any of them has changed, the whole file is read."""


def split_mbox(
    stream: io.BufferedIOBase, head: bytes, folder: str, location: str, bookmark: Bookmark | None = None
) -> Iterator[SourceItem]:
    """Yields the messages of an mbox from the bookmark on, and moves the bookmark along.

    `head` holds the bytes that were already read from the stream.
    """
    splitter = _Splitter(stream, head)
    bookmark = bookmark or Bookmark()
    passed = bookmark.passed if splitter.resume(bookmark) else 0
    for number, (entry, is_counted) in enumerate(splitter, passed + 1):
        bookmark.offset, bookmark.passed, bookmark.digest = (
            splitter.offset,
            number - 1,
            splitter.compute_digest(),
        )
        where = f"{location}#{number}"
        if entry is None:
            yield ReadFailure(where, limits.TOO_LARGE)
            continue
        separator, _, content = entry.partition(b"\n")
        if content.endswith((b"\n\n", b"\n\r\n")):
            content = content[: -2 if content.endswith(b"\r\n") else -1]
        if not is_counted and b">From " in content:
            content = _ESCAPED.sub(rb"\n\1", content)
        date = None if _PATCH.match(separator) else parse_date(separator[-60:])
        yield Original(folder, where, content, date)
        if not is_counted and _HEADERLESS.search(entry):
            yield ReadFailure(
                where, "an entry without mail headers follows it, and is kept as part of its text"
            )
        if not (is_counted or entry.endswith(b"\n")):
            yield ReadFailure(location, "it ends in the middle of a line, so the file may be cut short")


class _Splitter:
    def __init__(self, stream: io.BufferedIOBase, head: bytes) -> None:
        self._stream = stream
        first = _FIRST_LINE.match(head)
        self.offset = first.end() if first else 0
        """Where in the file the buffer starts."""
        # Classic Mac OS ended lines with CR.
        self._line_end = b"\n" if b"\n" in head[self.offset :] else b"\r"
        self._hash = sha256(head[: self.offset])
        self._buffer = bytearray(head[self.offset :].replace(self._line_end, b"\n"))
        self._is_of_patches = bool(_PATCH.match(head, self.offset))

    def compute_digest(self) -> str:
        return self._hash.hexdigest()

    def resume(self, bookmark: Bookmark) -> bool:
        """Skips to the bookmark, if the bytes before it are the same and a message still starts there."""
        if bookmark.offset <= self.offset:
            return False
        start = self._stream.tell(), self.offset, self._hash.copy(), self._buffer.copy()
        while self.offset < bookmark.offset and self._fill(1):
            self._drop(min(len(self._buffer), bookmark.offset - self.offset))
        if self.compute_digest() == bookmark.digest and self._is_separator(0):
            return True
        position, self.offset, self._hash, self._buffer = start
        self._stream.seek(position)
        return False

    def _drop(self, size: int) -> None:
        self._hash.update(memoryview(self._buffer)[:size])
        self.offset += size
        del self._buffer[:size]

    def __iter__(self) -> Iterator[tuple[bytes | None, bool]]:
        """Yields each entry with its separator line, and whether Content-Length marked its end.

        An entry that is too large is yielded as None.
        """
        while self._fill(1):
            counted = self._find_counted_end()
            end, is_whole = (counted, True) if counted else self._find_next_separator()
            yield bytes(self._buffer[:end]) if is_whole else None, bool(counted)
            self._drop(end)

    def _fill(self, size: int) -> bool:
        """Reads until the buffer has `size` bytes, and returns False if the file ends first."""
        while len(self._buffer) < size:
            if not (piece := self._stream.read(256 * 1024)):
                return False
            self._buffer += piece if self._line_end == b"\n" else piece.replace(b"\r", b"\n")
        return True

    def _is_separator(self, at: int) -> bool:
        self._fill(at + _LOOKAHEAD)
        if not _SEPARATOR.match(self._buffer, at):
            return False
        # A patch pasted into a body begins with a line that git made to look like a separator.
        if _PATCH.match(self._buffer, at) and not self._is_of_patches:
            return False
        ahead = bytes(self._buffer[at : at + _LOOKAHEAD])
        return starts_like_mail(ahead.partition(b"\n")[2]) or (
            len(ahead) == _LOOKAHEAD and not _BLANK_LINE.search(ahead)
        )

    def _find_counted_end(self) -> int | None:
        """Returns the end that Content-Length gives, if a separator or the end of the file is there."""
        self._fill(_LOOKAHEAD)
        blank = _BLANK_LINE.search(self._buffer)
        length = blank and _LENGTH.search(self._buffer, 0, blank.end())
        if not (blank and length) or (end := blank.end() + int(length[1])) > limits.MESSAGE_BYTES:
            return None
        self._fill(end + _LOOKAHEAD)
        gap = self._buffer[end : end + 4]
        end += len(gap) - len(gap.lstrip(b"\r\n"))
        return end if end == len(self._buffer) or self._is_separator(end) else None

    def _find_next_separator(self) -> tuple[int, bool]:
        """Returns where the entry ends, and False if it was too large and its start was discarded."""
        own = _MORE_SEPARATORS.match(self._buffer, 0, _LOOKAHEAD)
        at, is_whole = own.end() if own else 0, True
        while True:
            if found := _LINE_FROM.search(self._buffer, at):
                at = found.start() + 1
                if self._is_separator(at):
                    return at, is_whole
                continue
            at = max(at, len(self._buffer) - len(b"\n\xef\xbb\xbfFrom"))
            if at > limits.MESSAGE_BYTES:
                self._drop(at)
                at, is_whole = 0, False
            if not self._fill(len(self._buffer) + 1):
                return len(self._buffer), is_whole
