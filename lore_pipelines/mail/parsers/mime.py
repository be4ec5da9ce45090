"""Splits a MIME message into a tree of parts, each with its transfer encoding removed.

Lore does this itself for two reasons. Communication IDs are computed from the tree, so it must not change
with a library's version. And headers must stay as bytes until their charset is known.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from lore_pipelines.mail.message import UnreadableMessageError
from lore_pipelines.mail.parsers import limits
from lore_pipelines.mail.parsers.encodings import convert_utf16_file, decode_transfer
from lore_pipelines.mail.parsers.headers import Decoder, Headers, Parameters, decode_words, parse_parameters
from lore_pipelines.text.decoder import decode_text

MESSAGE_TYPES = ("message/rfc822", "message/global", "message/news")

_FIELD = re.compile(rb"[!-9;-~]{1,200}+[ \t]*+:")
_END_OF_FIELDS = re.compile(rb"\n(?![ \t]|[!-9;-~]{1,200}+[ \t]*+:)")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_MAIL_FIELD = re.compile(
    rb"^(?:from|to|subject|date|message-id|received|mime-version"
    rb"|content-(?:type|transfer-encoding))[ \t]*+:",
    re.IGNORECASE | re.MULTILINE,
)
# Each export of a message may put one more mbox separator before it.
_LEAD_IN = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?:>{0,9}From [^:\n][^\n]*+\n){0,5}")
_TYPE = re.compile(rb'[\s"]*+([\w.+-]{1,100}/[\w.+-]{1,200})')
_AFTER_BOUNDARY = re.compile(rb"(--)[^\n]{0,2}?(?:\s|\Z)|[ \t]*+\r?(?:\n|\Z)")
_SOME_BOUNDARY = re.compile(rb"\n--([!-~]{1,200}+)[ \t]*+\r?\n(?i:content-)")


@dataclass(frozen=True, slots=True)
class Entity:
    """A message or one of its parts. A multipart has children; a nested message has content and one child."""

    headers: Headers
    content_type: str
    parameters: Parameters
    content: bytes = b""
    children: tuple["Entity", ...] = ()
    damage: str | None = None
    """A warning for the user, if the part is malformed."""

    @property
    def charset(self) -> str | None:
        return self.get_parameter(b"charset") or None

    @property
    def is_attachment(self) -> bool:
        return self.headers.get(b"content-disposition").lower().startswith(b"attachment")

    def get_parameter(self, name: bytes) -> str:
        return self.parameters.get(name, (b"", None))[0].decode("latin-1").lower()

    def decode_filename(self, charset: str | None = None, decode: Decoder = decode_text) -> str:
        disposition = parse_parameters(self.headers.get(b"content-disposition"))
        name, label = disposition.get(b"filename") or self.parameters.get(b"name") or (b"", None)
        return " ".join(decode(name, label).split()) if label else decode_words(name, charset, decode)


def starts_like_mail(head: bytes) -> bool:
    try:
        parse_head(head)
    except UnreadableMessageError:
        return False
    return True


def parse_head(raw: bytes) -> Headers:
    raw, start = _find_start(raw)
    return Headers(raw[start : _split_head(raw, start, len(raw))[0]])


def parse_tree(raw: bytes) -> Entity:
    return _TreeReader().read_message(raw, 0)


def _find_start(raw: bytes) -> tuple[bytes, int]:
    """Returns the message and the offset of its first header, or raises an error if it is not mail.

    This also undoes what an editor may do on saving: UTF-16, a byte order mark, and CR line ends.
    """
    raw = convert_utf16_file(raw)
    if raw.find(b"\n", 0, 4096) < 0 and raw.count(b"\r", 0, 4096) > 1:
        raw = raw.replace(b"\r", b"\n")
    start = lead_in.end() if (lead_in := _LEAD_IN.match(raw)) else 0
    if start == len(raw):
        raise UnreadableMessageError("it is empty")
    blank = _BLANK_LINE.search(raw, start)
    head = raw[start : min(blank.start() if blank else len(raw), start + limits.HEADER_BYTES)]
    if not (_FIELD.match(head) and _MAIL_FIELD.search(head)):
        raise UnreadableMessageError("it does not begin with mail headers such as From, Date or Subject")
    return raw, start


def _split_head(raw: bytes, start: int, end: int) -> tuple[int, int]:
    """Returns the offsets at which the headers end and the body starts."""
    stop = start
    if _FIELD.match(raw, start, end):
        found = _END_OF_FIELDS.search(raw, start, end)
        stop = found.end() if found else end
    if raw.startswith((b"\n", b"\r\n"), stop, end):
        body = raw.index(b"\n", stop) + 1
    else:
        # A line that is not a field is a badly folded header if more fields follow. Otherwise it starts the
        # body.
        blank = _BLANK_LINE.search(raw, stop, end)
        body = stop
        if blank and stop > start and _MAIL_FIELD.search(raw, stop, blank.start()):
            stop, body = blank.span()
    if stop - start > limits.HEADER_BYTES:
        megabytes = limits.HEADER_BYTES // limits.MEGABYTE
        raise UnreadableMessageError(f"its headers are larger than {megabytes} MB")
    return stop, body


class _TreeReader:
    def __init__(self) -> None:
        self._parts = 0
        self._nested_bytes = 0

    def read_message(self, raw: bytes, depth: int) -> Entity:
        raw, start = _find_start(raw)
        return self._read(raw, start, len(raw), "text/plain", depth)

    def _read(self, raw: bytes, start: int, end: int, default_type: str, depth: int) -> Entity:
        self._parts += 1
        if self._parts > limits.PARTS:
            raise UnreadableMessageError(f"it has more than {limits.PARTS:,} parts")
        if depth > limits.PART_DEPTH:
            raise UnreadableMessageError(f"its parts are nested more than {limits.PART_DEPTH} deep")
        stop, body = _split_head(raw, start, end)
        headers = Headers(raw[start:stop])
        declared = headers.get(b"content-type")
        content_type = found[1].decode().lower() if (found := _TYPE.match(declared)) else default_type
        parameters = parse_parameters(declared)
        damage = None
        if content_type.startswith("multipart/"):
            spans, closed = _split_parts(raw, body, end, parameters.get(b"boundary", (b"", None))[0])
            inner = "message/rfc822" if content_type == "multipart/digest" else "text/plain"
            if children := tuple(self._read(raw, left, right, inner, depth + 1) for left, right in spans):
                damage = None if closed else "the message ends early: its last part may be cut short"
                return Entity(headers, content_type, parameters, b"", children, damage)
            content_type, damage = "text/plain", "a multipart has no parts, and was read as plain text"
        encoding = headers.get(b"content-transfer-encoding").lower().strip(b'"')
        content = decode_transfer(raw[body:end], encoding, is_text=content_type.startswith("text/"))
        if not depth and not raw.endswith((b"\n", b"\r")):
            damage = damage or _find_cut(raw[body:end], encoding, content_type, content, has_body=body > stop)
        children = self._read_nested(content, depth) if content_type in MESSAGE_TYPES else ()
        return Entity(headers, content_type, parameters, content, children, damage)

    def _read_nested(self, content: bytes, depth: int) -> tuple[Entity, ...]:
        self._nested_bytes += len(content)
        if self._nested_bytes > 2 * limits.MESSAGE_BYTES:
            raise UnreadableMessageError("its nested messages together are too large to unpack")
        return (self.read_message(content, depth + 1),) if starts_like_mail(content) else ()


def _find_cut(body: bytes, encoding: bytes, kind: str, content: bytes, *, has_body: bool) -> str | None:
    """Judges a message of one part that ends inside a line. Plain text may do that and be whole."""
    is_cut = (
        not (has_body or body)
        or (encoding == b"base64" and len(body.translate(None, b" \t\r\n")) % 4)
        or (kind == "text/html" and b"<html" in content[:2000].lower() and b"</html" not in content.lower())
    )
    return "the message ends early: it may be cut short" if is_cut else None


def _split_parts(raw: bytes, start: int, end: int, boundary: bytes) -> tuple[list[tuple[int, int]], bool]:
    """Returns the span of each part, and whether the closing boundary was found."""
    lines = list(_find_boundary_lines(raw, start, end, boundary)) if boundary else []
    if not lines and (other := _SOME_BOUNDARY.search(raw, max(0, start - 1), end)):
        lines = list(_find_boundary_lines(raw, start, end, other[1]))
    closed = bool(lines) and lines[-1][2]
    ends = [before for before, _, _ in lines[1:]] + ([] if closed else [end])
    spans = [(after, stop) for (_, after, _), stop in zip(lines, ends, strict=False)]
    return [(left, right) for left, right in spans if left < right], closed


def _find_boundary_lines(
    raw: bytes, start: int, end: int, boundary: bytes
) -> Iterator[tuple[int, int, bool]]:
    """Yields the start and end of each boundary line, and whether it is the closing boundary."""
    needle, at, count = b"\n--" + boundary, max(0, start - 1), 0
    while (found := raw.find(needle, at, end)) >= 0:
        at = found + len(needle)
        if rest := _AFTER_BOUNDARY.match(raw, at, end):
            yield found - (raw[found - 1 : found] == b"\r"), rest.end(), bool(rest[1])
            if rest[1]:
                return
            if (count := count + 1) > limits.PARTS:
                raise UnreadableMessageError(f"it has more than {limits.PARTS:,} parts")
