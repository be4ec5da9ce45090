"""Turns the words of `words.toml` into patterns and numbers."""

import re
import tomllib
from functools import cache
from importlib.resources import files

_WORDS = tomllib.loads(files(__package__).joinpath("words.toml").read_text(encoding="utf-8"))
_NUMBERS: dict[str, int] = {
    **_WORDS["numbers"],
    **{word: place for place, word in enumerate(_WORDS["ordinals"], 1)},
}
_PIECES: dict[str, str | list[str]] = {
    **_WORDS["pieces"],
    "CARDINAL_WORD": [word.replace(" ", "[ -]") for word in reversed(_WORDS["numbers"])],
    "ORDINAL_WORD": [word.replace(" ", "[ -]") for word in _WORDS["ordinals"]],
}
# The longest name is tried first, so that one name can directly follow another.
_NAME = re.compile("|".join(sorted(_PIECES, key=len, reverse=True)))
_DIGITS = "零一二三四五六七八九"


@cache
def compile_pattern(pattern: str) -> re.Pattern[str]:
    """Compiles a pattern in which each upper-case name stands for a piece.

    A group that occurs twice has its name only the first time. Call this where the pattern is used, as
    compiling them all would slow every command's start.
    """
    text = _expand(pattern)
    return re.compile(
        re.sub(r"\(\?P<\w+>", lambda group: group[0] if text.find(group[0]) == group.start() else "(?:", text)
    )


def _expand(pattern: str | list[str]) -> str:
    text = pattern if isinstance(pattern, str) else "|".join(pattern)
    return _NAME.sub(lambda name: f"(?:{_expand(_PIECES[name[0]])})", text)


def match_before(pattern: str, sentence: str, position: int) -> re.Match[str] | None:
    """Matches the pattern to the words that end at `position`, looking back at most 48 characters."""
    return compile_pattern(f"(?:{pattern})\\Z").search(sentence, max(0, position - 48), position)


def match_after(pattern: str, sentence: str, position: int) -> re.Match[str] | None:
    return compile_pattern(pattern).match(sentence, position)


def to_number(word: str) -> int:
    """Reads "12", "12th", "twelve", "twelfth", 十二 or "December"."""
    if figures := re.match(r"\d+", word):
        return int(figures[0])
    if word.isascii():
        return _NUMBERS.get(word.replace("-", " ")) or int(_WORDS["months"].index(word[:3]) + 1)
    word = word.replace("两", "二").replace("〇", "零")
    tens, ten, units = word.rpartition("十")
    if not ten and len(word) == 4:
        return int("".join(str(_DIGITS.index(digit)) for digit in word))
    if len(tens) > 1 or len(units) > 1:
        raise ValueError(word)
    return (10 * _DIGITS.index(tens or "一") if ten else 0) + _DIGITS.index(units or "零")


def to_weekday(name: str) -> int:
    if name.isascii():
        return int(_WORDS["weekdays"].index(name[:3]))
    return "一二三四五六日".index(name.replace("天", "日"))


def count_shift(words: str | None) -> int:
    """Returns how many weeks, months or years away "next", "after next", "last", 下下 or 明 is."""
    ahead = re.findall("next|after|[下明]", words or "")
    return len(ahead) - len(re.findall("last|previous|before|[上去]", words or ""))
