"""What counts as a code or a name in folded text, and where one ends."""

import re
from collections.abc import Iterable

from lore_pipelines.text.codes import DASH, fold, fold_letters

# Chinese is not among these: it is written without spaces, so it may touch a code.
_LETTERS = "a-z0-9\u00df-\u00f6\u00f8-\u024f\u0370-\u052f"
_LETTER = re.compile(f"[{_LETTERS}]")
_WITHIN_WORD = re.compile(f"[{_LETTERS}]{{2}}")
_END = f"(?![{_LETTERS}])"
_HYPHEN = rf"{DASH}\n?"
_PIECE = re.compile(rf"(?P<number>(?<={DASH})[0-9]+$)|(?P<dash>{DASH})|(?P<space>\s+)|.")
_FAMILY = re.compile(r"[a-z]{2,}(?:[-_][a-z]+)*[-_]?[0-9][-_a-z0-9]*")

_WORD = r"(?:[a-z]{4,}|re|fwd?|rf[qi]|dwg|doc|bom|faq)"
_FILE_WORD = r"(?:[a-z]{3,}|(?:rev|ver|v|r)[a-z0-9]{1,2}|20[0-9]{6}|20[0-9]{2}-[0-9]{2}-[0-9]{2}|en|cn|[23]d)"
_GOES_ON = re.compile(rf"(?:{DASH}|\.)[0-9]|-(?!{_WORD}{_END})[a-z]")
_GOES_ON_IN_FILE_NAME = re.compile(rf"-(?!{_FILE_WORD}{_END})[a-z0-9]|\.[0-9]+{_END}")
_SEGMENT_BEFORE = re.compile(r"(?:([a-z0-9]+)-|[0-9]\.)\Z")


def compile_term(term: str) -> re.Pattern[str]:
    """Finds a code or a name with any dash, any spacing, and zeros before its last number."""
    return re.compile("".join(map(_spell, _PIECE.finditer(fold_letters(term).strip()))))


def compile_shapes(codes: Iterable[str]) -> re.Pattern[str]:
    """Finds what is built like one of the codes: the same letters, and numbers of about the same length."""
    shapes = {_shape(code) for code in map(fold, codes) if _FAMILY.fullmatch(code)}
    return re.compile("|".join(sorted(shapes, key=lambda shape: (-len(shape), shape))) or "(?!)")


def is_whole_word(match: re.Match[str]) -> bool:
    return not any(_WITHIN_WORD.match(match.string, edge - 1) for edge in match.span() if edge)


def is_whole_code(match: re.Match[str], *, in_file_name: bool) -> bool:
    """False if what was found is part of a longer code. A word joined by a hyphen does not make one."""
    text, (start, end) = match.string, match.span()
    goes_on = _GOES_ON_IN_FILE_NAME if in_file_name else _GOES_ON
    if not is_whole_word(match) or (_LETTER.match(text, end - 1) and goes_on.match(text, end)):
        return False
    before = _SEGMENT_BEFORE.search(text, max(0, start - 20), start)
    if not before or not _LETTER.match(text, start):
        return True
    if not text[start].isdigit() and (in_file_name or not before[1]):
        return True
    return bool(re.fullmatch(_WORD, before[1] or ""))


def _spell(piece: re.Match[str]) -> str:
    if piece["number"]:
        return f"0*{int(piece['number'])}"
    return _HYPHEN if piece["dash"] else r"\s*" if piece["space"] else re.escape(piece[0])


def _shape(code: str) -> str:
    shape = re.sub("[0-9]+", lambda number: f"[0-9]{{{max(1, len(number[0]) - 2)},}}", code.replace("-", " "))
    return shape.replace(" ", _HYPHEN)
