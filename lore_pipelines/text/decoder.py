"""Turns bytes into text with Beautiful Soup's `UnicodeDammit`, which asks chardet when it has to guess."""

import logging
from codecs import BOM_UTF8
from contextlib import suppress
from functools import cache

# Mail programs name the standard charset but write Microsoft's superset of it.
_SUPERSETS = {"iso8859-1": "cp1252", "shift_jis_2004": "cp932", "euc_kr": "cp949"}
# chardet takes about a third of short Windows-1252 files for one of these rarer charsets.
_NEVER_GUESSED = {
    "windows-1250", "windows-1254", "windows-1257", "cp1258", "iso-8859-2", "iso8859-3", "iso8859-4",
    "iso-8859-9", "iso8859-10", "iso-8859-13", "iso8859-14", "iso8859-15", "iso8859-16",
    "maciceland", "maclatin2", "macroman", "macturkish", "hp-roman8",
    "cp437", "cp775", "cp850", "cp852", "cp857", "cp858", "cp860", "cp861", "cp863", "cp865",
    "macgreek", "cp720", "cp737", "cp856", "cp862", "cp864", "cp869", "cp1006",
}  # fmt: skip
# A text with one of these labels is never guessed to be in a single-byte charset. Almost any bytes fit
# those, so one damaged byte would garble the whole text.
_MULTIBYTE = {"utf-8", "gb18030", "big5hkscs", "cp932", "shift_jis_2004", "euc_jis_2004", "cp949", "euc_kr"}
_PLAIN_LABELS = {"us-ascii", "iso-8859-1", "windows-1252"}

# The library logs a warning for every empty or damaged text, without saying which text it was.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


def decode_text(data: bytes, label: str | None = None) -> str:
    """Decodes a whole file or mail part, given the name of the charset that it declares (by default UTF-8).

    A byte order mark outranks the label, and the charset is guessed if the bytes do not fit the label.
    This never raises, and the result can always be written as UTF-8.
    """
    # Nearly all text is plain, and the library takes many times as long to find that out.
    if label in _PLAIN_LABELS and data.isascii():
        return data.decode()
    if label in (None, "utf-8") and not data.startswith(BOM_UTF8):
        with suppress(UnicodeDecodeError):
            return data.decode()

    from bs4 import UnicodeDammit
    from chardet.registry import lookup_encoding

    charset = lookup_encoding(label or "")
    expected = _SUPERSETS.get(charset, charset) if charset else "utf-8"
    excluded = _list_single_byte_names() if charset in _MULTIBYTE else _NEVER_GUESSED - {expected}
    decoded = UnicodeDammit(data, user_encodings=[expected], exclude_encodings=excluded)
    # UTF-7 can spell lone surrogates, which UTF-8 cannot hold.
    return (decoded.unicode_markup or "").encode(errors="replace").decode()


@cache
def _list_single_byte_names() -> set[str]:
    from chardet.registry import REGISTRY

    charsets = (each for each in REGISTRY.values() if not (each.is_multibyte_cjk or "utf" in each.name))
    return {name.lower() for each in charsets for name in (each.name, *each.aliases)} | {"ibm855", "ibm866"}
