"""Finds any of thousands of codes and names in a text, at a cost that hardly depends on their number.

The text is cut once into a set of tokens. Only a term whose tokens are all there is then looked for.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from lore_pipelines.text.chinese import to_simplified
from lore_pipelines.text.codes import DASH, fold, fold_letters

Token = bytes | str
"""A run of ASCII letters and digits, or one character of another script."""

_ASCII = bytes(range(128))
_SPACE_OTHERS = bytes(byte if byte < 128 and chr(byte).isalnum() else ord(" ") for byte in range(256))

# Chinese characters do not count as letters: Chinese has no spaces, so a word may touch a code.
_LETTERS = "a-z0-9\u00df-\u00f6\u00f8-\u024f\u0370-\u052f"
_LETTER = re.compile(f"[{_LETTERS}]")
_WITHIN_WORD = re.compile(f"[{_LETTERS}]{{2}}")
_END = f"(?![{_LETTERS}])"
_HYPHEN = rf"{DASH}\n?"
_PIECE = re.compile(rf"(?P<number>(?<={DASH})[0-9]+$)|(?P<dash>{DASH})|(?P<space>\s+)|.")
_STRUCTURED_CODE = re.compile(r"[a-z]{2,}(?:[-_][a-z]+)*[-_]?[0-9][-_a-z0-9]*")

_WORD = r"(?:[a-z]{4,}|re|fwd?|rf[qi]|dwg|doc|bom|faq)"
_FILE_WORD = r"(?:[a-z]{3,}|(?:rev|ver|v|r)[a-z0-9]{1,2}|20[0-9]{6}|20[0-9]{2}-[0-9]{2}-[0-9]{2}|en|cn|[23]d)"
_CONTINUES = re.compile(rf"(?:{DASH}|\.)[0-9]|-(?!{_WORD}{_END})[a-z]")
_CONTINUES_IN_FILE_NAME = re.compile(rf"-(?!{_FILE_WORD}{_END})[a-z0-9]|\.[0-9]+{_END}")
_SEGMENT_BEFORE = re.compile(r"(?:([a-z0-9]+)-|[0-9]\.)\Z")


def fold_for_matching(text: str) -> str:
    """Removes the differences of case, width and Chinese script, from a term and from the text alike."""
    # Taiwan writes 著 for both 著 and 着.
    return to_simplified(fold_letters(text)).replace("著", "着")


def split_tokens(folded: str) -> set[Token]:
    """Splits text into tokens, without zeros so that padded numbers match. Bytes split faster than `str`."""
    content = folded.encode(errors="replace")
    return {*content.translate(_SPACE_OTHERS, b"0").split(), *content.translate(None, _ASCII).decode()}


class Terms:
    def __init__(self, terms: Iterable[str]) -> None:
        needs = {term: split_tokens(re.sub(rf"{DASH}|\s", " ", fold_for_matching(term))) for term in terms}
        uses = Counter(token for tokens in needs.values() for token in tokens)
        self._by_rarest_token: dict[Token, list[tuple[str, set[Token]]]] = defaultdict(list)
        for term, tokens in needs.items():
            if tokens:
                self._by_rarest_token[min(tokens, key=uses.__getitem__)].append((term, tokens))
        self._anchors = set(self._by_rarest_token)
        self._compile = cache(compile_term)

    def find(self, folded: str, tokens: set[Token]) -> Iterator[tuple[str, re.Match[str]]]:
        """Yields each term with its match, in the text's order. A term inside a longer match is left out."""
        found = [
            (term, match)
            for anchor in tokens & self._anchors
            for term, needed in self._by_rarest_token[anchor]
            if needed <= tokens
            for match in self._compile(term).finditer(folded)
            if is_whole_word(match)
        ]
        last = (0, 0)
        for term, match in sorted(found, key=lambda each: (each[1].start(), -each[1].end(), each[0])):
            if match.end() > last[1] or match.span() == last:
                last = match.span()
                yield term, match


def compile_term(term: str) -> re.Pattern[str]:
    """Returns a pattern for the term with any dash, any spacing, and zeros before its last number."""
    return re.compile("".join(map(_to_pattern, _PIECE.finditer(fold_for_matching(term).strip()))))


def compile_shapes(codes: Iterable[str]) -> re.Pattern[str]:
    """Returns a pattern for codes like these: the same letters, and numbers of about the same length."""
    shapes = {_to_shape(code) for code in map(fold, codes) if _STRUCTURED_CODE.fullmatch(code)}
    return re.compile("|".join(sorted(shapes, key=lambda shape: (-len(shape), shape))) or "(?!)")


def is_whole_word(match: re.Match[str]) -> bool:
    return not any(_WITHIN_WORD.match(match.string, edge - 1) for edge in match.span() if edge)


def is_whole_code(match: re.Match[str], *, in_file_name: bool) -> bool:
    """Tells whether the match is not part of a longer code. A hyphen and a word do not extend a code."""
    text, (start, end) = match.string, match.span()
    continues = _CONTINUES_IN_FILE_NAME if in_file_name else _CONTINUES
    if not is_whole_word(match) or (_LETTER.match(text, end - 1) and continues.match(text, end)):
        return False
    before = _SEGMENT_BEFORE.search(text, max(0, start - 20), start)
    if not before or not _LETTER.match(text, start):
        return True
    if not text[start].isdigit() and (in_file_name or not before[1]):
        return True
    return bool(re.fullmatch(_WORD, before[1] or ""))


def _to_pattern(piece: re.Match[str]) -> str:
    if piece["number"]:
        return f"0*{int(piece['number'])}"
    return _HYPHEN if piece["dash"] else r"\s*" if piece["space"] else re.escape(piece[0])


def _to_shape(code: str) -> str:
    shape = re.sub("[0-9]+", lambda number: f"[0-9]{{{max(1, len(number[0]) - 2)},}}", code.replace("-", " "))
    return shape.replace(" ", _HYPHEN)
