"""Decodes base64, quoted-printable and uuencode, tolerating damage. Communication IDs depend on this."""

import binascii
import re
import string
from contextlib import suppress

import pybase64

_BASE64 = (string.ascii_letters + string.digits + "+/").encode()
_NOT_BASE64 = bytes(byte for byte in range(256) if byte not in _BASE64 + b"=")
_FOOTER = re.compile(rb"(?:=|\n)\r?\n(?=[A-Za-z0-9+/]*+(?:[ \t]++[^\s]|[^\sA-Za-z0-9+/=]))")
_PADDED_SOFT_BREAK = re.compile(rb"=[ \t]++(?=\r?\n)")
_UU_FILE = re.compile(rb"(?m)^begin [0-7]{3,4} ([^\r\n]{1,255})\r?\n((?:[ -`]*+\r?\n)++)end\r?$\n?")
_STRAY_EQUALS = re.compile(rb"=(?![0-9A-Fa-f]{2}|\r?\n|\Z)")


def decode_transfer(body: bytes, encoding: bytes, *, is_text: bool) -> bytes:
    if encoding.startswith(b"base64"):
        content, footer = decode_base64(body)
        return content + b"\n" + footer if footer and is_text else content
    if encoding.startswith(b"quoted-printable"):
        if _STRAY_EQUALS.search(body):
            body = _STRAY_EQUALS.sub(b"=3D", _PADDED_SOFT_BREAK.sub(b"=", body))
        return binascii.a2b_qp(body)
    if b"uue" in encoding:
        return _decode_uu(body)
    return body


def decode_base64(body: bytes) -> tuple[bytes, bytes]:
    """Returns the decoded content, and any plain-text footer that a mailing list appended to it."""
    with suppress(binascii.Error):
        return pybase64.b64decode(body.translate(None, b"\r\n"), validate=True), b""
    footer = b""
    if found := _FOOTER.search(body):
        body, footer = body[: found.end()], body[found.end() :]
    # Some programs pad every line, and a truncated message has no padding at all.
    runs = re.findall(rb"[^=]+", body.translate(None, _NOT_BASE64))
    return b"".join(
        binascii.a2b_base64((run[:-1] if len(run) % 4 == 1 else run) + b"==") for run in runs
    ), footer


def split_uuencoded(text: bytes) -> tuple[bytes, list[tuple[bytes, bytes]]]:
    """Returns the text without its uuencoded files, and the name and content of each file."""
    if b"begin " not in text:
        return text, []
    rest = _UU_FILE.split(text)
    return b"".join(rest[::3]), list(zip(rest[1::3], map(_decode_uu, rest[2::3]), strict=True))


def _decode_uu(body: bytes) -> bytes:
    lines = []
    for line in body.splitlines():
        if line and not line.startswith((b"begin ", b"end")):
            with suppress(binascii.Error):
                lines.append(binascii.a2b_uu(line[: (((line[0] - 32) & 63) * 4 + 5) // 3]))
    return b"".join(lines)
