"""Decompresses Outlook's rich text (MS-OXRTFCP), and extracts its text or wrapped HTML (MS-OXRTFEX)."""

import re
import struct
from dataclasses import dataclass, replace

from lore_pipelines.mail.message import UnreadableMessageError
from lore_pipelines.mail.parsers import limits
from lore_pipelines.text.decoder import decode_text

_TOKEN = re.compile(
    rb"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|((?:\\'[0-9a-fA-F]{2})++)|\\(.)|([{}])|([^\\{}\r\n]++)", re.DOTALL
)
_FONT = re.compile(rb"\\f(\d{1,10})(?:\\[a-z]{1,32}\d{0,10} ?){0,4}?\\fcharset(\d{1,3})")
_FONT_PAGES = {
    128: 932,
    129: 949,
    134: 936,
    136: 950,
    161: 1253,
    162: 1254,
    177: 1255,
    178: 1256,
    204: 1251,
    238: 1250,
}
_NAMED_PAGES = {
    20127: "us-ascii", 20866: "koi8-r", 20936: "gb2312", 50220: "iso-2022-jp", 50221: "iso-2022-jp",
    50222: "iso-2022-jp", 51932: "euc-jp", 51949: "euc-kr", 52936: "hz", 54936: "gb18030", 65001: "utf-8",
}  # fmt: skip
_NOT_TEXT = frozenset(
    b"fonttbl colortbl stylesheet info pict object header footer listtable listoverridetable fldinst".split()
)
_CHARACTERS = {
    b"par": "\n", b"line": "\n", b"row": "\n", b"\n": "\n", b"\r": "\n", b"tab": "\t", b"cell": "\t",
    b"lquote": "‘", b"rquote": "’", b"ldblquote": "“", b"rdblquote": "”", b"endash": "–", b"emdash": "—",
    b"bullet": "•", b"~": "\xa0", b"_": "-", b"{": "{", b"}": "}", b"\\": "\\",
}  # fmt: skip


def to_charset_label(number: int) -> str:
    """Returns the charset label for a Windows code page number."""
    return f"iso-8859-{number - 28590}" if 28590 < number < 28606 else _NAMED_PAGES.get(number, f"cp{number}")


def decompress_rtf(data: bytes) -> bytes:
    """Returns the RTF, or empty bytes if it is damaged. The checksum is ignored: real mail gets it wrong."""
    from compressed_rtf.compressed_rtf import INIT_DICT

    if len(data) < 16:
        return b""
    size, method = struct.unpack_from("<I4s", data, 4)
    if size > limits.RTF_BYTES:
        megabytes = limits.RTF_BYTES // limits.MEGABYTE
        raise UnreadableMessageError(f"its rich text unpacks to more than {megabytes} MB")
    if method != b"LZFu":
        return data[16 : 16 + size] if method == b"MELA" else b""
    # The library's decompressor works byte by byte and has no size limit, so only its initial dictionary is
    # used.
    out = bytearray(4096) + INIT_DICT
    start, at = len(out), 16
    while at < len(data) and len(out) - start < size:
        flags, at = data[at], at + 1
        for bit in range(8):
            if not flags >> bit & 1:
                out += data[at : at + 1]
                at += 1
                continue
            offset, length = divmod(int.from_bytes(data[at : at + 2]), 16)
            if not (distance := (len(out) - offset) % 4096):
                return bytes(out[start : start + size])
            piece = out[-distance : len(out) - distance + length + 2]
            out += piece if distance >= length + 2 else (piece * 17)[: length + 2]
            at += 2
    return bytes(out[start : start + size])


def convert_rtf(rtf: bytes) -> tuple[str, bool]:
    """Returns the text, or the HTML that the rich text wraps, and whether the result is HTML."""
    is_html = b"\\fromhtml" in rtf[:1024]
    return _Reader(rtf[: limits.RTF_BYTES], is_html).read(), is_html


@dataclass(frozen=True)
class _Group:
    """The state that holds between a `{` and its `}`."""

    code_page: int
    skipped: bool = False
    only_for_rtf: bool = False
    fallback_length: int = 1


class _Reader:
    def __init__(self, rtf: bytes, is_html: bool) -> None:
        self._rtf = rtf
        self._is_html = is_html
        stated = re.search(rb"\\ansicpg(\d{1,5})", rtf[:1024])
        self._default_page = int(stated[1]) if stated else 1252
        self._fonts = {int(font): _FONT_PAGES.get(int(charset)) for font, charset in _FONT.findall(rtf)}
        self._group = _Group(self._default_page)
        self._text: list[str] = []
        self._pending = bytearray()
        self._to_skip = 0

    def read(self) -> str:
        outer: list[_Group] = []
        starred = False
        for token in _TOKEN.finditer(self._rtf):
            word, number, hexadecimal, symbol, brace, plain = token.groups()
            if hexadecimal or plain:
                self._add_bytes(plain or bytes.fromhex(hexadecimal.replace(b"\\'", b"").decode()))
            elif symbol in (b"\\", b"{", b"}"):
                self._add_bytes(symbol)
            else:
                self._flush()
                if brace == b"{":
                    outer.append(self._group)
                elif brace:
                    self._group, self._to_skip = outer.pop() if outer else self._group, 0
                elif starred and word == b"htmltag":
                    self._group = replace(self._group, only_for_rtf=False, code_page=self._default_page)
                elif starred or word in _NOT_TEXT:
                    self._group = replace(self._group, skipped=True)
                else:
                    self._apply_control_word(word or symbol, int(number) if number else None)
            starred = symbol == b"*"
        self._flush()
        # \u spells characters beyond 16 bits as two surrogates.
        utf16 = "".join(self._text).encode("utf-16", "surrogatepass")
        return utf16.decode("utf-16", "replace").replace("\0", "")

    @property
    def _is_shown(self) -> bool:
        return not (self._group.skipped or (self._is_html and self._group.only_for_rtf))

    def _apply_control_word(self, word: bytes, number: int | None) -> None:
        group = self._group
        if word == b"htmlrtf":
            self._group = replace(group, only_for_rtf=number != 0)
        elif word == b"f":
            self._group = replace(group, code_page=self._fonts.get(number or 0) or self._default_page)
        elif word == b"uc":
            self._group = replace(group, fallback_length=max(0, number or 0))
        elif word == b"u" and self._is_shown:
            self._text.append(chr((number or 0) % 0x10000))
            self._to_skip = group.fallback_length
        elif word in _CHARACTERS and self._is_shown:
            self._text.append(_CHARACTERS[word])

    def _add_bytes(self, data: bytes) -> None:
        if self._is_shown:
            self._pending += data[self._to_skip :]
        self._to_skip = max(0, self._to_skip - len(data))

    def _flush(self) -> None:
        if self._pending:
            self._text.append(decode_text(bytes(self._pending), to_charset_label(self._group.code_page)))
            self._pending.clear()
