"""Finds any of thousands of codes and names in a text, at a cost that hardly depends on their number.

The text is cut once into a set of tokens. Only a term whose tokens are all there is then looked for.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from lore_pipelines.projects.matcher.patterns import compile_term, is_whole_word
from lore_pipelines.text.codes import DASH, fold_letters

Token = bytes | str
"""A run of ASCII letters and digits, or one character of another script."""

_ASCII = bytes(range(128))
_SPACE_OTHERS = bytes(byte if byte < 128 and chr(byte).isalnum() else ord(" ") for byte in range(256))


def split_tokens(folded: str) -> set[Token]:
    """Zeros are left out, so that a padded number has the same token. Bytes are cut far faster than text."""
    content = folded.encode(errors="replace")
    return {*content.translate(_SPACE_OTHERS, b"0").split(), *content.translate(None, _ASCII).decode()}


class Terms:
    def __init__(self, terms: Iterable[str]) -> None:
        needs = {term: split_tokens(re.sub(rf"{DASH}|\s", " ", fold_letters(term))) for term in terms}
        uses = Counter(token for tokens in needs.values() for token in tokens)
        self._by_rarest_token: dict[Token, list[tuple[str, set[Token]]]] = defaultdict(list)
        for term, tokens in needs.items():
            if tokens:
                self._by_rarest_token[min(tokens, key=uses.__getitem__)].append((term, tokens))
        self._anchors = set(self._by_rarest_token)
        self._compile = cache(compile_term)

    def find(self, folded: str, tokens: set[Token]) -> Iterator[tuple[str, re.Match[str]]]:
        """Each term and where it is, in the text's order. One that lies within a longer one is not found."""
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
