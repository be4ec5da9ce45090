"""Lists and unpacks the files in a zip archive, in memory."""

import io
import re
import struct
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from lore_pipelines.mail.message import UnreadableMessageError
from lore_pipelines.mail.parsers.extracts import Cost, Tally
from lore_pipelines.mail.parsers.file_names import UNSAFE_IN_NAME, load_word_lists
from lore_pipelines.text.chinese import to_simplified

_IS_ENCRYPTED, _IS_UTF8 = 0x1, 0x800
_UNICODE_PATH = 0x7075
_ENTRY = b"PK\x01\x02"
_MOST_ENTRIES = 100_000
_NAME_LENGTH = 500
_SAMPLE_LENGTH = 2_000
_CLUTTER = re.compile(r"(?:^|/)(?:__MACOSX/|(?:\.DS_Store|Thumbs\.db|desktop\.ini|~\$[^/]*)?$)")
"""Folders, and the files that macOS, Windows and Office leave in them."""
_CODE_PAGES = ("gbk", "cp950", "cp932", "cp850")
"""Windows writes names in its own code page, and does not say which. The first that fits best is used."""


def open_zip(content: bytes) -> zipfile.ZipFile:
    # The library makes an object of each entry before anything can count them.
    if content.count(_ENTRY) > _MOST_ENTRIES:
        raise UnreadableMessageError(f"it has more than {_MOST_ENTRIES:,} files")
    try:
        return zipfile.ZipFile(io.BytesIO(content))
    except zipfile.BadZipFile as error:
        raise UnreadableMessageError("it is damaged, or is one part of a split archive") from error


def list_members(archive: zipfile.ZipFile) -> list[tuple[str, zipfile.ZipInfo]]:
    """Returns each file with its path as the sender saw it."""
    entries = archive.infolist()
    names = [_read_name(entry) for entry in entries]
    charset = guess_charset([name for name in names if isinstance(name, bytes)])
    decoded = (name if isinstance(name, str) else name.decode(charset) for name in names)
    paths = (UNSAFE_IN_NAME.sub("", name).replace("\\", "/").lstrip("/")[-_NAME_LENGTH:] for name in decoded)
    return [(path, entry) for path, entry in zip(paths, entries, strict=True) if not _CLUTTER.search(path)]


def unpack(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, tally: Tally) -> bytes:
    """Returns a whole file, if its declared size is within the limit. It is not read past that size."""
    tally.spend(Cost.BYTES, entry.file_size)
    return peek(archive, entry, entry.file_size + 1)


def peek(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, size: int) -> bytes:
    if entry.flag_bits & _IS_ENCRYPTED:
        raise UnreadableMessageError("it needs a password")
    # The library cannot stop the other methods at a given size.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise UnreadableMessageError("it is compressed with a method other than Deflate")
    try:
        with archive.open(entry) as member:
            return member.read(size)
    except (zipfile.BadZipFile, EOFError, zlib.error) as error:
        raise UnreadableMessageError("it is damaged") from error


def _read_name(entry: zipfile.ZipInfo) -> str | bytes:
    """Returns the name as text if the archive says that it is in UTF-8, and otherwise as bytes."""
    if entry.flag_bits & _IS_UTF8:
        return entry.orig_filename
    raw, at = entry.orig_filename.encode("cp437"), 0
    while at + 4 <= len(entry.extra):
        kind, size = struct.unpack_from("<HH", entry.extra, at)
        value, at = entry.extra[at + 4 : at + 4 + size], at + 4 + size
        if kind == _UNICODE_PATH and value[1:5] == zlib.crc32(raw).to_bytes(4, "little"):
            return value[5:].decode(errors="replace")
    return raw


def guess_charset(names: Sequence[bytes]) -> str:
    """Returns a charset that decodes all the names. chardet misreads a fifth of such short texts."""
    joined, scores = b"\n".join(names), {}
    with suppress(UnicodeDecodeError):
        # Two GBK characters are sometimes valid UTF-8 too, for letters that are rare in names.
        if (score := _rate_text(joined.decode())) >= 1:
            return "utf-8"
        scores["utf-8"] = max(score, 1.1)
    for charset in _CODE_PAGES:
        with suppress(UnicodeDecodeError):
            scores[charset] = _rate_text(joined.decode(charset))
    return max(scores, key=scores.__getitem__)


def _rate_text(text: str) -> float:
    """Returns how usual the characters beyond ASCII are in a file's name, on average, from 0 to 2."""
    # An accented letter is plausible only beside a plain one.
    found = re.findall(r"((?<=[A-Za-z])[À-ÿ]|[À-ÿ](?=[A-Za-z]))|([^\0-\x7f])", text)[:_SAMPLE_LENGTH]
    return (
        sum(1.2 if letter else _rate_character(other) for letter, other in found) / len(found) if found else 2
    )


@cache
def _rate_character(character: str) -> float:
    simplified = to_simplified(character)
    if simplified in load_word_lists().usual_characters:
        return 2
    if "ぁ" <= character <= "ヿ":
        return 1
    # The first level of GB 2312 is the 3,755 most frequent characters.
    return 1 if b"\xb0" <= simplified.encode("gb2312", "ignore") < b"\xd8" else 0
