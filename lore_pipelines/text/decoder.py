"""Decodes text whose charset label may be wrong, missing, or true of only some of its lines."""

import codecs
import re
from contextlib import suppress
from functools import cache, lru_cache

_BOMS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    ("\ufeff".encode("gb18030"), "gb18030"),
)
# Programs name the standard and write their vendor's superset of it. Mail IDs depend on this table.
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
_SAYS_NOTHING = frozenset(
    {"ascii", "charmap", "idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape", "utf-8-sig"}
)
_SEVEN_BIT = ("iso2022", "hz", "utf-7")
_CHINESE = ("gb18030", "cp950")
_GUESSES = (*_CHINESE, "cp932", "euc_jp", "cp949", "cp1251", "koi8_r", "cp1252", "cp1253", "cp1255")
_SAMPLE = 16_384
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_TWO_HIGH_BYTES = re.compile(rb"[\x81-\x9f\xa1-\xff][\x80-\xff]")
_KANA = re.compile(r"[\u3041-\u30fc]")
_UNASSIGNED = re.compile(r"[\ue000-\uf8ff\ufffd]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_BESIDE_LATIN = re.compile(
    r"[A-Za-z][\xc0-\u017f]|[\xc0-\u017f][a-z]|[\xa0-\xbf\xd7]\s?\d|\d\s?[\xa0-\xbf]|\xa0"
    r"|\d\s?[\u03a9\u03bc]|[\u03a6\u03c6]\d"
)
_TWO_BYTE_RUN = re.compile(r"[\x80-\u07ff]{2,}")
# Western signs and letters, or a word in one alphabet: Latin, Greek, Cyrillic, Hebrew or Arabic.
_PLAUSIBLE_RUN = re.compile(
    r"[\xa0-\xff]+|(?!(.)\1$)[\xa1\xab\xbf]?"
    r"(?:[\xc0-\u017f]+|[\u0386-\u03ce]+|[\u0400-\u045f]+|[\u05d0-\u05ea]+|[\u060c-\u06cc]+)\xbb?"
)
_INSIDE_LATIN_WORD = re.compile(rb"(?<=[A-Za-z])[\xc0-\xff]{2,3}(?![\x80-\xff])")
_UTF8_CHINESE = re.compile(rb"((?:[\xe3-\xe9\xef][\x80-\xbf]{2}){3,})")


def decode_text(data: bytes, declared: str | None = None) -> str:
    """Never fails, and the result can always be written as UTF-8. `declared` is a hint."""
    codec = find_codec(declared)
    for mark, marked in _BOMS:
        if data.startswith(mark):
            data, codec = data[len(mark) :], marked
            break
    if wide := _find_wide_codec(data, codec):
        return data.decode(wide, "replace")
    if data.isascii():
        return _decode_seven_bit(data, codec)
    if (text := _try(data, "utf-8")) is not None:
        may_be_gbk = codec == "gb18030" or (codec != "utf-8" and _has_nonsense(text))
        return data.decode("gb18030") if may_be_gbk and _only_seems_utf8(data, text) else text
    if codec and codec.startswith(("utf", *_SEVEN_BIT)):
        codec = None
    is_western = codec == "cp1252" or (not codec and _BESIDE_LATIN.search(data.decode("latin-1")))
    if is_western and not _TWO_HIGH_BYTES.search(data):
        return data.decode("cp1252", "replace")
    return _decode_mixed(data, codec)


@lru_cache(maxsize=256)
def find_codec(label: str | None) -> str | None:
    """Python's codec for a charset label, or None if the label tells nothing."""
    name = (label or "").strip("\"' \t;").lower()
    try:
        name = codecs.lookup(_SUPERSETS.get(name, name)).name
        b"a".decode(name, "ignore")  # Refuses codecs that are not for text, such as zlib.
    except (LookupError, ValueError):
        return None
    return None if name in _SAYS_NOTHING else _SUPERSETS.get(name, name)


def _try(data: bytes, codec: str) -> str | None:
    try:
        return data.decode(codec)
    except (UnicodeError, RuntimeError):  # The ISO 2022 codecs raise RuntimeError on some escapes.
        return None


def _find_wide_codec(data: bytes, codec: str | None) -> str | None:
    labelled = codec is not None and codec.startswith(("utf-16", "utf-32"))
    if labelled and codec not in ("utf-16", "utf-32"):
        return codec
    sample = data[:512]
    if b"\0" not in sample:
        return f"{codec}-le" if labelled and _try(data, "utf-8") is None else None
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    order = "be" if even > odd else "le"
    if labelled:
        return f"{codec}-{order}"
    return f"utf-16-{order}" if max(even, odd) > max(1, len(sample) // 16, 4 * min(even, odd)) else None


def _decode_seven_bit(data: bytes, codec: str | None) -> str:
    if not (codec and codec.startswith(_SEVEN_BIT)):
        codec = "iso2022_jp_ext" if b"\x1b$B" in data else None
    if codec:
        with suppress(UnicodeError, RuntimeError):
            return _SURROGATE.sub("\ufffd", data.decode(codec, "replace"))
    return data.decode("ascii")


def _has_nonsense(text: str) -> bool:
    return not all(map(_PLAUSIBLE_RUN.fullmatch, _TWO_BYTE_RUN.findall(text)))


def _only_seems_utf8(data: bytes, as_utf8: str) -> bool:
    """A few words in GBK, such as 谢谢 and 目录, are also valid UTF-8."""
    return max(as_utf8) < "\u0800" and not _BESIDE_LATIN.search(as_utf8) and _rate(data, "gb18030") == 1


def _decode_mixed(data: bytes, declared: str | None) -> str:
    """Gateways add UTF-8 footers to legacy text, and clients quote one charset inside another."""
    lines = data.splitlines(keepends=True)
    readings = [_try(line, "utf-8") for line in lines]
    legacy = b"".join(line for line, text in zip(lines, readings, strict=True) if text is None)[:_SAMPLE]
    if _is_damaged_utf8(legacy):
        codec = _choose_codec(_UTF8_CHINESE.sub(b" ", legacy), declared, guess=False)
    else:
        codec = _choose_codec(legacy, declared, guess=True)
    return "".join(
        _decode_line(line, codec)
        if text is None or (codec == "gb18030" and not line.isascii() and _only_seems_utf8(line, text))
        else text
        for line, text in zip(lines, readings, strict=True)
    )


def _is_damaged_utf8(data: bytes) -> bool:
    characters = _NOT_ASCII.findall(data.decode("utf-8", "replace"))
    if (broken := characters.count("\ufffd")) * 3 <= len(characters):
        return _rate(data, "gb18030") < 0.9
    return broken < len(characters) and any(_rate(run, "utf-8") == 1 for run in _UTF8_CHINESE.findall(data))


def _decode_line(line: bytes, codec: str) -> str:
    if not (_TWO_HIGH_BYTES.search(line) and _is_damaged_utf8(line[:_SAMPLE])):
        return line.decode(codec, "replace")
    pieces = _UTF8_CHINESE.split(line)
    return "".join(
        piece.decode(codec, "replace")
        if index % 2 == 0 and _fits(piece, codec)
        else piece.decode("utf-8", "replace")
        for index, piece in enumerate(pieces)
    )


def _fits(piece: bytes, codec: str) -> bool:
    return codec in _CHINESE and _rate(piece, codec) > 0.9


def _choose_codec(sample: bytes, declared: str | None, *, guess: bool) -> str:
    if declared and declared not in (*_CHINESE, "cp1252") and _count_errors(sample, declared) < 0.1:
        return declared
    # Kana in GBK are everyday characters in Big5, but Big5 read as GBK has private-use characters too.
    as_gbk = sample.decode("gb18030", "replace")
    if declared == "gb18030" and _is_japanese(as_gbk) and not _UNASSIGNED.search(as_gbk):
        return declared
    rates = {codec: _rate(sample, codec) + (0.15 if codec == declared else 0) for codec in _CHINESE}
    best = max(rates, key=rates.__getitem__)
    western = _looks_western(sample)
    if rates[best] >= (0.9 if western else 0.75):
        return best
    if declared in _CHINESE and _count_errors(sample, declared) < 0.1:
        return declared
    if western or not guess:
        return "cp1252"
    return _guess_codec(sample, declared)


def _guess_codec(sample: bytes, declared: str | None) -> str:
    for japanese in ("cp932", "euc_jp"):
        if (text := _try(sample, japanese)) and _is_japanese(text):
            return japanese
    from charset_normalizer import from_bytes

    match = from_bytes(sample, cp_isolation=list(_GUESSES)).best() if len(sample) > 24 else None
    return (
        match.encoding if match else declared or ("cp1252" if _count_errors(sample, "gb18030") else "gb18030")
    )


def _is_japanese(text: str) -> bool:
    kana = len(_KANA.findall(text))
    return kana > 2 and 4 * kana > len(_NOT_ASCII.findall(text))


def _looks_western(sample: bytes) -> bool:
    """In Latin scripts, bytes above ASCII mostly stand alone, or in twos and threes as in "Größe"."""
    runs = re.findall(rb"[\x80-\xff]+", _INSIDE_LATIN_WORD.sub(b"\xff", sample))
    return sum(map(len, runs)) < 1.5 * len(runs)


def _count_errors(sample: bytes, codec: str) -> float:
    characters = _NOT_ASCII.findall(sample.decode(codec, "replace"))
    return characters.count("\ufffd") / max(1, len(characters))


def _rate(sample: bytes, codec: str) -> float:
    """The share of characters beyond ASCII that are everyday Chinese when read this way."""
    characters = _NOT_ASCII.findall(sample[:_SAMPLE].decode(codec, "replace"))
    return sum(map(_list_everyday_chinese().__contains__, characters)) / max(1, len(characters))


@cache
def _list_everyday_chinese() -> frozenset[str]:
    """GB 2312 and Big5 each keep punctuation and their frequent characters in blocks of their own."""
    high, low = range(0xA1, 0xFF), range(0x40, 0x7F)
    blocks = (
        ("gb18030", (0xA1, 0xA3, *range(0xB0, 0xD8)), high),
        ("cp950", range(0xA4, 0xC6), (*low, *high)),
    )
    return frozenset(
        "".join(
            bytes(byte for lead in leads for trail in trails for byte in (lead, trail)).decode(
                codec, "ignore"
            )
            for codec, leads, trails in blocks
        )
        + "\xa0"
    )
