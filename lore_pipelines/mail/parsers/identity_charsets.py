"""The charset rules that Communication IDs depend on. They are frozen: any change would give mail new IDs.

Text that people read is decoded by `text.decoder` instead, whose results may change with its libraries.
"""

import codecs
from contextlib import suppress
from functools import lru_cache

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
