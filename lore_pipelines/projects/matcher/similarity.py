"""Ranks Projects by how much of one of their names a text has, in any order."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable

from lore_pipelines.search.terms import to_terms

_ENOUGH = 0.5
_MOST = 3
_TERM = re.compile(r"[^\W\d_]{2,}")


def _split(text: str) -> set[str]:
    return set(_TERM.findall(to_terms(text).lower()))


class Similarity:
    def __init__(self, names: Iterable[tuple[str, str]]) -> None:
        """Takes pairs of a Project's code and one of its names. A word that many names share counts less."""
        terms = {(code, name): sorted(_split(name)) for code, name in names}
        users = defaultdict(set)
        for (code, _), words in terms.items():
            for word in words:
                users[word].add(code)
        self._shares: dict[str, list[tuple[tuple[str, str], float]]] = defaultdict(list)
        for named, words in terms.items():
            weights = {word: 1 / math.sqrt(len(users[word])) for word in words}
            for word, weight in weights.items():
                self._shares[word].append((named, weight / sum(weights.values())))

    def rank(self, text: str) -> list[tuple[str, str, float]]:
        """The code, name and covered share of the best few. One word in common is too little."""
        found = defaultdict(list)
        for word in sorted(_split(text)):
            for named, share in self._shares.get(word, ()):
                found[named].append(share)
        scored = [(*named, round(sum(shares), 2)) for named, shares in found.items() if len(shares) > 1]
        return sorted((each for each in scored if each[2] >= _ENOUGH), key=lambda each: -each[2])[:_MOST]
