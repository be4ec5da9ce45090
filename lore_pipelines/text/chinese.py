"""Folds traditional Chinese characters to simplified ones with OpenCC's tables, so that both match."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from opencc import OpenCC

_IDEOGRAPHS = (range(0x3400, 0xA000), range(0xF900, 0xFB00), range(0x20000, 0x32400))


class _Table(dict[int, str]):
    """A table for `str.translate` that asks OpenCC about each character once, when it first occurs."""

    def __missing__(self, code: int) -> str:
        is_ideograph = any(code in block for block in _IDEOGRAPHS)
        self[code] = simplified = _simplify(chr(code)) if is_ideograph else chr(code)
        return simplified


_TABLE = _Table()


def to_simplified(text: str) -> str:
    """Simplifies each character by itself, so the result has the same length and the same offsets."""
    return text if text.isascii() else text.translate(_TABLE)


def _simplify(character: str) -> str:
    character = _convert(character, "t2s")
    # Taiwan's and Hong Kong's tables would also change characters that simplified text uses, such as 著.
    for region in ("tw2s", "hk2s"):
        if not character.encode("gb2312", "ignore"):
            character = _convert(character, region)
    return _convert(character, "t2s")


def _convert(character: str, conversion: str) -> str:
    converted: str = _load_converter(conversion).convert(character)
    return converted if len(converted) == 1 else character


@cache
def _load_converter(conversion: str) -> "OpenCC":
    from opencc import OpenCC

    return OpenCC(conversion)
