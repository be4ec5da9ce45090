"""Finds header fields, and decodes their encoded words, parameters and message IDs."""

import binascii
import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from urllib.parse import unquote_to_bytes

from lore_pipelines.mail.parsers.encodings import decode_base64
from lore_pipelines.text.decoder import decode_text

Decoder = Callable[[bytes, str | None], str]
Parameters = Mapping[bytes, tuple[bytes, str | None]]

_LONGEST_CACHED = 256
_VALUE = re.compile(rb"[ \t]*+:([^\n]*+(?:\n[ \t][^\n]*+)*+)")
_ENCODED_WORD = re.compile(
    rb"=\?([^?\s]{1,64})\?([bqBQ])\?((?:[^?]|\?(?![=bqBQ])|\?[bqBQ](?!\?)){0,4096}+)\?="
)
_PARAMETER = re.compile(
    rb"""(?<![^;\s"])([\w.-]{1,64}+)(?:\*(\d{1,4}))?(\*)?\s*+=\s*+"""
    rb"""(?:"((?:[^"\\]|\\.)*+)"?|((?:[^;\s]|\s++(?![\w*-]{1,64}=[^?]))*+))""",
    re.DOTALL,
)
_NEEDS_DECODING = re.compile(rb"=\?|[^\t -~]")
_HIGH_BYTE = re.compile(rb"[\x80-\xff]")
_BRACKETED = re.compile(rb"<([^<>]++)>")


class Headers:
    """A header block that is searched on demand, because most of a message's fields are never used."""

    __slots__ = ("_block", "_lowered")

    def __init__(self, block: bytes) -> None:
        self._block = b"\n" + block
        self._lowered = self._block.lower()

    def get(self, name: bytes) -> bytes:
        """Returns the first field with this lower-case name, unfolded but not decoded, or empty bytes."""
        needle = b"\n" + name
        if (at := self._lowered.find(needle)) < 0:
            return b""
        value = _VALUE.match(self._block, at + len(needle))
        return value[1].translate(None, b"\r\n").strip() if value else next(self.get_all(name), b"")

    def get_all(self, name: bytes) -> Iterator[bytes]:
        needle, at = b"\n" + name, 0
        while (at := self._lowered.find(needle, at)) >= 0:
            at += len(needle)
            if value := _VALUE.match(self._block, at):
                yield value[1].translate(None, b"\r\n").strip()


def decode_words(value: bytes, charset: str | None = None, decode: Decoder = decode_text) -> str:
    """Decodes a header to one line: RFC 2047 words by their labels, and other bytes by `charset`."""
    if not value or not _NEEDS_DECODING.search(value):
        return " ".join(value.decode().split())
    runs: list[tuple[str | None, list[bytes]]] = []
    end = 0
    for word in _ENCODED_WORD.finditer(value):
        between = value[end : word.start()]
        if between.strip():
            runs.append((charset, [between]))
        label = word[1].decode("latin-1").partition("*")[0].lower()
        data = decode_base64(word[3])[0] if word[2] in b"bB" else binascii.a2b_qp(word[3], header=True)
        # Clients split a character's bytes across encoded words, so adjacent words are decoded together.
        if runs and runs[-1][0] == label and not between.strip() and "utf-7" not in label:
            runs[-1][1].append(data)
        else:
            runs.append((label, [data]))
        end = word.end()
    runs.append((charset, [value[end:]]))
    text = "".join(decode(b"".join(pieces), label) for label, pieces in runs if any(pieces))
    return " ".join(text.replace("\0", "").split())


def escape_encoded_words(value: bytes) -> bytes:
    """Escapes raw bytes inside Q-encoded words, so that decoding the text around them leaves them intact."""

    def escape(word: re.Match[bytes]) -> bytes:
        return _HIGH_BYTE.sub(lambda byte: b"=%X" % ord(byte[0]), word[0]) if word[2] in b"qQ" else word[0]

    return _ENCODED_WORD.sub(escape, value)


def parse_parameters(value: bytes) -> Parameters:
    """Maps each parameter to its bytes and its charset, if any. RFC 2231 continuations are joined."""
    return (_parse_cached if len(value) <= _LONGEST_CACHED else _parse_parameters)(value)


def _parse_parameters(value: bytes) -> Parameters:
    plain: dict[bytes, tuple[bytes, str | None]] = {}
    sections: dict[bytes, dict[int, bytes]] = {}
    charsets: dict[bytes, str] = {}
    for name, number, star, quoted, bare in _PARAMETER.findall(value) if b"=" in value else ():
        name, data = name.lower(), bare.strip() or quoted.replace(b'\\"', b'"').replace(b"\\\\", b"\\")
        if not (number or star):
            plain.setdefault(name, (data, None))
            continue
        if star:
            if not int(number or 0) and data.count(b"'") >= 2:
                label, _, data = data.split(b"'", 2)
                charsets[name] = label.decode("latin-1")
            data = unquote_to_bytes(data)
        sections.setdefault(name, {})[int(number or 0)] = data
    for name, pieces in sections.items():
        plain[name] = (b"".join(pieces[number] for number in sorted(pieces)), charsets.get(name))
    return plain


_parse_cached = lru_cache(maxsize=256)(_parse_parameters)


def parse_ids(value: bytes) -> tuple[str, ...]:
    """Returns the message IDs in order, without brackets, repeats or spaces left by folding."""
    found = _BRACKETED.findall(value) or [word.strip(b"<>,") for word in value.split() if b"@" in word]
    ids = (b"".join(one.split()).decode("utf-8", "replace") for one in found)
    return tuple(dict.fromkeys(filter(None, ids)))


def parse_reply_ids(value: bytes) -> tuple[str, ...]:
    """Returns the IDs in a reply header, where some programs, Python included, use encoded words."""
    return parse_ids(decode_words(value).encode() if b"?=" in value else value)


def parse_message_id(headers: Headers) -> str | None:
    value = headers.get(b"message-id")
    return next(iter(parse_ids(value)), None) or value.strip(b"<> \t").decode("utf-8", "replace") or None
