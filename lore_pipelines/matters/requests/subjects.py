"""Tells whether two sentences are about the same thing."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from lore_pipelines.matters.model.cues import fold
from lore_pipelines.matters.requests.phrases import find_things

_WORD = re.compile(r"[a-z]{3,}|\d{3,}|(?=([\u3400-\u9fff]{2}))")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ing|ed|s)$")
_FILLER = frozenset(Path(__file__).with_name("filler_words.txt").read_text(encoding="utf-8").split())


@dataclass(frozen=True)
class Subject:
    things: frozenset[str]
    words: frozenset[str]

    def __or__(self, other: "Subject") -> "Subject":
        return Subject(self.things | other.things, self.words | other.words)

    def compare(self, other: "Subject") -> float:
        """Returns more than 1 if both name one thing, -1 if they name others, else the share of words."""
        shortest = min(len(self.words), len(other.words))
        shared = len(self.words & other.words) / shortest if shortest else 0
        if self.things and other.things:
            return 1.01 + shared if self.things & other.things else -1
        return shared

    def restates(self, other: "Subject") -> bool:
        """Tells whether this adds little to the other, as "the offer" adds nothing to "quote 20k pieces"."""
        return (
            self.compare(other) > 0
            and self.things <= other.things
            and 3 * len(self.words - other.words) <= len(self.words)
        )


@lru_cache(maxsize=4096)
def find_subject(text: str) -> Subject:
    folded = fold(text)
    found = (each[1] or each[0] for each in _WORD.finditer(folded))
    words = (word for word in found if word not in _FILLER and (word.isascii() or _FILLER.isdisjoint(word)))
    return Subject(find_things(folded), frozenset(_ENDING.sub("", word) for word in words))
