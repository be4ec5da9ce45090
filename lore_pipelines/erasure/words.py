"""Takes erased mail's words out of the ledger's texts, and leaves the words that other mail has too.

A *gram* is a run of one to three words, where each Chinese character counts as a word. A gram is *private* if
the erased mail has it and nothing that stays does. Lore's own titles, summaries and reasons are made of
*pieces* such as a name, a subject and a request, and a piece with a private gram goes whole. Of any other
text, which a person may have typed, only the erased addresses and the longer quotations go.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

ERASED = "[erased]"

Gram = tuple[str, ...]

_CJK = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_CJK}]|[^\W_{_CJK}]+")
_JOINT = re.compile(r"(: | — )")
_ADDRESS = re.compile(r"(?<![\w.%+'=-])[\w.%+'=-]++@[\w.-]++", re.ASCII)
_ANY_ADDRESS = re.compile(r"(?<![^\s<>()\[\],;:\"])[^\s<>()\[\],;:\"@]++@[^\s<>()\[\],;:\"]++")
_LEAST_WORD, _TELLING_WORD, _QUOTATION = 4, 8, 20
"""Lengths in bytes of UTF-8, in which a Chinese character weighs as much as three letters."""


def _split(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def _list_grams(words: Sequence[str]) -> Iterator[Gram]:
    shifted = words, words[1:], words[2:]
    return chain.from_iterable(zip(*shifted[:size], strict=False) for size in (1, 2, 3))


def _weigh(words: Iterable[str]) -> int:
    return len("".join(words).encode(errors="replace"))


def _split_pieces(text: str) -> list[str]:
    return _JOINT.split(text)[::2]


def list_addresses(text: str) -> list[str]:
    return [address.strip(".'") for address in _ADDRESS.findall(text)]


def replace_addresses(text: str, replace: Callable[[str], str | None]) -> str:
    """Replaces each address for which `replace` returns something. Chinese puts no space around one."""

    def substitute(found: re.Match[str]) -> str:
        address = found[0].strip(".'")
        return found[0].replace(address, replace(address) or address)

    return _ANY_ADDRESS.sub(substitute, _ADDRESS.sub(substitute, text)) if "@" in text else text


class Cleaner:
    def __init__(
        self,
        generated: Iterable[str],
        others: Iterable[str],
        erased: Iterable[str],
        kept: Iterable[str],
        is_erased_address: Callable[[str], bool],
    ) -> None:
        """Takes the ledger's texts that Lore wrote and its others, and the texts that go and that stay."""
        self.is_erased_address = is_erased_address
        pieces = {piece for text in generated for piece in _split_pieces(text)}
        wanted = {gram for text in chain(pieces, others) for gram in _list_grams(_split(text))}
        self._private: set[Gram] = set()
        for text in erased if wanted else ():
            self._private |= wanted.intersection(_list_grams(_split(text)))
        for text in kept:
            if not self._private:
                break
            self._private.difference_update(_list_grams(_split(text)))
        self._pieces = {each.strip() for each in pieces if self._has_private(each, _LEAST_WORD)} - {ERASED}

    def _has_private(self, text: str, least: int) -> bool:
        return any(_weigh(gram) >= least for gram in self._private.intersection(_list_grams(_split(text))))

    def clean(self, text: str) -> str:
        text = "".join(ERASED if each.strip() in self._pieces else each for each in _JOINT.split(text))
        text = replace_addresses(text, lambda address: ERASED if self.is_erased_address(address) else None)
        for start, end in reversed(self._find_quotations(text)):
            text = text[:start] + ERASED + text[end:]
        return text.replace(f"{ERASED} — {ERASED}", ERASED).replace(f"{ERASED}: {ERASED}", ERASED)

    def _find_quotations(self, text: str) -> list[tuple[int, int]]:
        found = list(_WORD.finditer(text)) if self._private else []
        words = [each[0].lower() for each in found]
        runs: list[list[int]] = []
        for at, gram in enumerate(zip(words, words[1:], words[2:], strict=False)):
            if gram in self._private:
                if runs and at <= runs[-1][1]:
                    runs[-1][1] = at + 3
                else:
                    runs.append([at, at + 3])
        return [(found[a].start(), found[b - 1].end()) for a, b in runs if _weigh(words[a:b]) >= _QUOTATION]

    def may_repeat(self, text: str) -> bool:
        """Tells whether a cleaned text still has a name or a short phrase that only the erased mail had."""
        return self._has_private(text, _TELLING_WORD)

    def is_quotation(self, text: str) -> bool:
        """Tells whether a quotation, which may be of any record, is of the erased mail."""
        words = _split(text)
        size = min(3, len(words))
        return any(len(gram) == size for gram in self._private.intersection(_list_grams(words)))
