"""Reads the text of the XML in Word and PowerPoint files."""

import io
import re
import zipfile
import zlib
from html import unescape

from lore_pipelines.errors import InputError
from lore_pipelines.text.decoder import decode_text

_BODY = re.compile(r"word/document\d?\.xml")
_MOST_MARKUP_BYTES = 200_000_000
_TOKEN = re.compile(
    r"<\w{1,9}:t(?: [^<>]*+)?>([^<]*+)|(</\w{1,9}:p>(?!</\w{1,9}:tc>)|</\w{1,9}:tr>|<\w{1,9}:(?:br|cr)\b)"
    r"|</\w{1,9}:tc>|<\w{1,9}:tab ?/>"
)


def read_markup(markup: bytes) -> str:
    """Returns a line for each paragraph or row of a table, with tabs between the cells."""
    tokens = _TOKEN.finditer(decode_text(markup))
    text = "".join("\n" if token[2] else "\t" if token[1] is None else token[1] for token in tokens)
    return unescape(text).replace("\t\n", "\n")


def read_word_body(content: bytes, where: str) -> str | None:
    """Returns a Word file's text without its headers, footers and comments, or None for any other file."""
    if not (content.startswith(b"PK") and b"word/document" in content):
        return None
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            entry = next((each for each in archive.infolist() if _BODY.fullmatch(each.filename)), None)
            if entry is None:
                return None
            # Only these methods can be stopped at the declared size.
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile
            if entry.file_size > _MOST_MARKUP_BYTES:
                message = f"{where} unpacks to more than {_MOST_MARKUP_BYTES // 10**6} MB"
                raise InputError(message, "Save it as plain text.")
            with archive.open(entry) as member:
                return read_markup(member.read(entry.file_size + 1))
    except (zipfile.BadZipFile, EOFError, zlib.error, RuntimeError) as error:
        raise InputError(f"{where} is a damaged Word file", "Download or save it again.") from error
