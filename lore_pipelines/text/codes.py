"""Normalises project codes and names, so that different spellings of one compare equal."""

import re
import unicodedata
from collections.abc import Iterable

DASH = "[-\u2010-\u2015\u2212]"

_DASH = re.compile(DASH)
_FULL_WIDTH_OR_INVISIBLE = re.compile("[\uff01-\uff5e\u00ad\u200b-\u200f\u2060\ufeff]")
_TO_HALF_WIDTH = {chr(point): chr(point - 0xFEE0) for point in range(0xFF01, 0xFF5F)}
_LAST_SEGMENT_ZEROS = re.compile(r"(?<=-)(?=[0-9]++$)0+(?=[0-9])")


def fold_letters(text: str) -> str:
    """Converts text to lower case and half width, and drops invisible characters.

    NFKC is not used, because it would turn a list's ① into a 1 joined to the code after it.
    """
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
        text = _FULL_WIDTH_OR_INVISIBLE.sub(lambda found: _TO_HALF_WIDTH.get(found[0], ""), text)
    return text.lower()


def fold(name: str) -> str:
    """Returns a key that is equal for names that differ only in case, width, spacing or kind of dash."""
    return _DASH.sub("-", "".join(fold_letters(name).split()))


def to_key(code: str) -> str:
    """Returns a key that is equal for all spellings of one code, such as `PRJ-017` and `prj-17`.

    Leading zeros are dropped only from a numeric last segment that follows a hyphen.
    """
    return _LAST_SEGMENT_ZEROS.sub("", fold(code))


def drop_repeats(names: Iterable[str], besides: Iterable[str] = ()) -> tuple[str, ...]:
    """Keeps the first spelling of each name, leaving out blank names and those in `besides`."""
    first: dict[str, str] = {}
    for name in names:
        first.setdefault(fold(name), name)
    excluded = {"", *map(fold, besides)}
    return tuple(name for folded, name in first.items() if folded not in excluded)
