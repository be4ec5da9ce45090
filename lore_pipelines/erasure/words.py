"""Takes erased mail's words out of the ledger's texts, and leaves the words that other mail has too.

A *gram* is a run of one to three words, where each Chinese character counts as a word. A gram is *private* if
the erased mail has it and nothing that stays does. Lore's own titles, summaries and reasons are made of
*pieces* such as a name, a subject and a request, and a piece with a private gram goes whole. Of any other
text, which a person may have typed, only the erased addresses and the longer quotations go.

Mail that repeats the erased mail keeps a gram only for the texts that were made from that mail itself.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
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


def split_pieces(text: str) -> list[str]:
    return [each for piece in _JOINT.split(text)[::2] for each in piece.split(ERASED)]


def _has_any(grams: set[Gram], text: str, least: int) -> bool:
    return any(_weigh(gram) >= least for gram in grams.intersection(_list_grams(_split(text))))


def _subtract(grams: set[Gram], texts: Iterable[str]) -> set[Gram]:
    left = set(grams)
    for text in texts:
        if not left:
            break
        left.difference_update(_list_grams(_split(text)))
    return left


def has_address(text: str, address: str) -> bool:
    """Also finds it with a `+tag`, but not as a part of a longer address."""
    name, at, domain = address.rpartition("@")
    if domain not in (text := text.lower()):
        return False
    whole = rf"{re.escape(name)}(?:\+[a-z0-9._-]{{1,64}})?{at}{re.escape(domain)}"
    return bool(re.search(rf"(?<![a-z0-9])(?<![a-z0-9][._+-]){whole}(?![.-]?[a-z0-9])", text))


def list_addresses(text: str) -> list[str]:
    return [address.strip(".'") for address in _ADDRESS.findall(text)]


def replace_addresses(text: str, replace: Callable[[str], str | None]) -> str:
    """Replaces each address for which `replace` returns something. Chinese puts no space around one."""

    def substitute(found: re.Match[str]) -> str:
        address = found[0].strip(".'")
        return found[0].replace(address, replace(address) or address)

    return _ANY_ADDRESS.sub(substitute, _ADDRESS.sub(substitute, text)) if "@" in text else text


@dataclass(frozen=True)
class LedgerTexts:
    generated: Collection[str]
    """What Lore wrote."""
    others: Collection[str]
    of_kept_mail: Collection[str]
    """Those of either kind that were made from mail that stays, and from no erased mail."""


class Cleaner:
    def __init__(
        self,
        texts: LedgerTexts,
        erased: Iterable[str],
        kept: Iterable[str],
        repeating: Iterable[str],
        is_erased_address: Callable[[str], bool],
    ) -> None:
        """Takes the words of the erased mail, of what stays, and of the mail that stays but repeats it."""
        self.is_erased_address, self._of_kept_mail = is_erased_address, texts.of_kept_mail
        self._pieces = {piece.strip() for text in texts.generated for piece in split_pieces(text)}
        wanted = {gram for text in chain(self._pieces, texts.others) for gram in _list_grams(_split(text))}
        self._private = _subtract(wanted - _subtract(wanted, erased), kept)
        self._unrepeated = _subtract(self._private, repeating)

    def _get_private(self, text: str) -> set[Gram]:
        return self._unrepeated if text in self._of_kept_mail else self._private

    def clean(self, text: str) -> str:
        private = self._get_private(text)

        def is_taken(piece: str) -> bool:
            parts = (each for each in piece.split(ERASED) if each.strip() in self._pieces)
            return any(_has_any(private, each, _LEAST_WORD) for each in parts)

        text = "".join(ERASED if is_taken(each) else each for each in _JOINT.split(text))
        text = replace_addresses(text, lambda address: ERASED if self.is_erased_address(address) else None)
        for start, end in reversed(_find_quotations(private, text)):
            text = text[:start] + ERASED + text[end:]
        return text.replace(f"{ERASED} — {ERASED}", ERASED).replace(f"{ERASED}: {ERASED}", ERASED)

    def may_repeat(self, text: str) -> bool:
        """Tells whether a cleaned text still has a name or a short phrase that only the erased mail had."""
        return any(_has_any(self._get_private(text), each, _TELLING_WORD) for each in split_pieces(text))

    def is_quotation(self, text: str) -> bool:
        """Tells whether a quotation, which may be of any record, is of the erased mail."""
        words = _split(text)
        size = min(3, len(words))
        return any(len(gram) == size for gram in self._private.intersection(_list_grams(words)))


def _find_quotations(private: set[Gram], text: str) -> list[tuple[int, int]]:
    found = list(_WORD.finditer(text)) if private else []
    words = [each[0].lower() for each in found]
    runs: list[list[int]] = []
    for at, gram in enumerate(zip(words, words[1:], words[2:], strict=False)):
        if gram in private:
            if runs and at <= runs[-1][1]:
                runs[-1][1] = at + 3
            else:
                runs.append([at, at + 3])
    return [(found[a].start(), found[b - 1].end()) for a, b in runs if _weigh(words[a:b]) >= _QUOTATION]
