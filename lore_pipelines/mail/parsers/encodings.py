"""Decodes transfer encodings (base64, quoted-printable, uuencode) and labelled charsets, tolerating damage.

These rules are frozen, because Communication IDs depend on them: any change would give mail new IDs. Text
that people read is decoded by `text.decoder` instead, whose results may change with its libraries.
"""

import binascii
import codecs
import re
import string
from contextlib import suppress
from functools import lru_cache

import pybase64

_BASE64 = (string.ascii_letters + string.digits + "+/").encode()
_NOT_BASE64 = bytes(byte for byte in range(256) if byte not in _BASE64 + b"=")
_FOOTER = re.compile(rb"(?:=|\n)\r?\n(?=[A-Za-z0-9+/]*+(?:[ \t]++[^\s]|[^\sA-Za-z0-9+/=]))")
_PADDED_SOFT_BREAK = re.compile(rb"=[ \t]++(?=\r?\n)")
_UU_FILE = re.compile(rb"(?m)^begin [0-7]{3,4} ([^\r\n]{1,255})\r?\n((?:[ -`]*+\r?\n)++)end\r?$\n?")
_STRAY_EQUALS = re.compile(rb"=(?![0-9A-Fa-f]{2}|\r?\n|\Z)")
_SUPERSETS = {
    label: codec
    for codec, labels in {
        "gb18030": "gb2312 gbk x-gbk cp936 windows-936 gb_2312-80 euc-cn x-euc-cn",
        "cp950": "big5 x-big5 cn-big5 windows-950",
        "cp932": "shift_jis x-sjis windows-31j",
        "cp949": "euc_kr ks_c_5601-1987 windows-949",
        "cp1252": "iso8859-1",
        "cp874": "tis-620 windows-874",
        "iso8859-8": "iso-8859-8-i",
        "iso2022_jp_ext": "iso2022_jp cp50220 cp50221",
        "mac-roman": "x-mac-roman",
    }.items()
    for label in labels.split()
}
_IGNORED_CODECS = frozenset(
    {"ascii", "charmap", "idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape", "utf-8-sig"}
)
_NOT_LIKE_ASCII = ("utf-16", "utf-32", "utf-7", "iso2022", "hz")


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
    pieces = (binascii.a2b_base64((run[:-1] if len(run) % 4 == 1 else run) + b"==") for run in runs)
    return b"".join(pieces), footer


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


def decode_as_labelled(data: bytes, label: str | None) -> str:
    """Decodes by the label, or else as UTF-8. Bytes that fit neither are kept as surrogate escapes."""
    codec = _find_codec(label)
    if codec and not (data.isascii() and not codec.startswith(_NOT_LIKE_ASCII)):
        # The ISO 2022 codecs raise RuntimeError on some escapes.
        with suppress(UnicodeError, RuntimeError):
            text = data.decode(codec)
            text.encode()  # UTF-7 can spell lone surrogates.
            return text
    return data.decode("utf-8", "surrogateescape")


def convert_utf16_file(raw: bytes) -> bytes:
    """Converts a message that an editor saved as UTF-16 to UTF-8, and returns any other unchanged."""
    is_utf16 = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return raw.decode("utf-16", "replace").encode() if is_utf16 else raw


@lru_cache(maxsize=256)
def _find_codec(label: str | None) -> str | None:
    name = (label or "").strip("\"' \t;").lower()
    try:
        name = codecs.lookup(_SUPERSETS.get(name, name)).name
        b"a".decode(name, "ignore")  # Refuses codecs that are not for text, such as zlib.
    except (LookupError, ValueError):
        return None
    return None if name in _IGNORED_CODECS else _SUPERSETS.get(name, name)
