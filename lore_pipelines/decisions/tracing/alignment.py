"""Finds the tokens of an older version from which some tokens of a newer one came."""

import heapq
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise

from lore_pipelines.decisions.git.diffs import Hunk
from lore_pipelines.decisions.git.versions import find_old_line
from lore_pipelines.decisions.tracing.lexer import IN_STRING
from lore_pipelines.decisions.tracing.versions import Token, Version, list_texts

_CONTEXT = 24
"""How many tokens on each side of a line help to place it."""
_LARGEST_HUNK = 30
_MOST_TOKENS = 700
_MOST_PAIRS = 5000
_SHORTLIST = 150
_CANDIDATES = 3


@dataclass(frozen=True)
class Match:
    version: Version
    tokens: Sequence[Token]
    likeness: float
    """How alike the old and the new tokens are, from 0 to 1."""
    context: float
    """How alike their surroundings are, from 0 to 1."""
    is_in_place: bool

    @property
    def score(self) -> float:
        is_scattered = self.tokens[0].line != self.tokens[-1].line
        return self.likeness + 0.6 * self.context + 0.15 * self.is_in_place - 0.1 * is_scattered

    @property
    def is_sure(self) -> bool:
        """Whether it is not worth looking elsewhere."""
        return (self.likeness >= 0.7 and self.context >= 0.5) or (self.is_in_place and self.likeness == 1)


class Needle:
    """Some consecutive tokens of one line, with the tokens around them."""

    def __init__(self, version: Version, tokens: Sequence[Token]) -> None:
        self.version, self.line, self.texts = version, tokens[0].line, list_texts(tokens)
        self._before, self._after = map(list_texts, version.list_around(tokens, _CONTEXT))
        self._starts_line = tokens[0].place == 0
        self._ends_line = tokens[-1] == version.split_line(self.line)[-1]
        self._pairs = _list_pairs(self._before, self._after)
        self.words = _list_words(self.texts)

    def find_in_place(self, old: Version, hunks: Sequence[Hunk], *, is_sweep: bool = False) -> Match | None:
        """Looks among the lines that the line replaced. In a sweep, they are its source however unlike."""
        if number := find_old_line(hunks, self.line):
            hunk = Hunk(range(number, number + 1), range(self.line, self.line + 1))
        else:
            hunk = next(each for each in hunks if self.line in each.added)
        if not hunk.removed:
            return None
        lines = hunk.removed
        middle = (self.line - hunk.added.start) * len(lines) // len(hunk.added)
        near = lines[max(middle - _LARGEST_HUNK // 2, 0) : middle + _LARGEST_HUNK // 2]
        near = lines if len(lines) <= _LARGEST_HUNK else near
        spans = [self._align(old, old.split_lines(near), lines)]
        is_line_for_line = len(lines) == len(hunk.added) <= 2 and self._starts_line and self._ends_line
        if is_line_for_line or is_sweep:
            spans.append(old.split_line(lines[middle]))
        is_small = max(len(lines), len(hunk.added)) <= 4
        matches = [self._rate(old, span, is_in_place=True) for span in spans if span]
        return choose_best(
            *(
                each
                for each in matches
                if is_sweep
                or (is_line_for_line and (each.likeness > 0.2 or len(self.texts) <= 3))
                or (each.likeness >= 0.3 and each.context >= 0.3 and self._starts_alike(each))
                or (each.likeness >= 0.4 and (is_small or each.context >= 0.2 or _weigh(self.texts) >= 5))
                or (each.context >= 0.7 and is_small and len(self.texts) <= 3)
                or self._is_convincing(each)
            )
        )

    def find_among(self, old: Version, lines: Collection[int]) -> Match | None:
        """Looks for the tokens among some lines anywhere in a version, such as all that a commit removed."""
        matches = []
        for number in self._shortlist(old, lines):
            whole = old.split_line(number)
            spans = [self._align(old, whole, lines), self._align(old, whole, lines, has_context=False)]
            if self._starts_line and self._ends_line and not old.is_prose:
                spans.append(whole)
            matches += [self._rate(old, span, is_in_place=False) for span in spans if span]
        return choose_best(*filter(self._is_convincing, matches))

    def _starts_alike(self, match: Match) -> bool:
        """Two statements that assign to the same thing are one, however much their right sides differ."""
        start = self.texts[: self.texts.index("=") + 1] if "=" in self.texts else self.texts[:4]
        return self._starts_line and list_texts(match.tokens[: len(start)]) == start

    def _is_convincing(self, match: Match) -> bool:
        """A short line such as `return None` is found everywhere, so it needs the same surroundings."""
        size = _weigh(self.texts) * (0.6 if self.version.is_prose else 1)
        return (
            (match.likeness >= 0.5 and match.context >= 0.4)
            or (match.likeness >= 0.7 and match.context >= 0.2 and size >= 2)
            or (match.likeness >= 0.7 and size >= 5)
            or (match.likeness == 1 and size >= 2.3 and sum(map(len, self.words)) >= 12)
        )

    def _shortlist(self, old: Version, lines: Collection[int]) -> list[int]:
        """Ranks the lines by plain substring tests, which are much faster than splitting them all."""
        around = _list_words([*self._before, *self._after])
        size, size_around = sum(map(len, self.words)) or 1, sum(map(len, around)) or 1

        def share_words(number: int) -> float:
            line = old.lines[number - 1]
            return sum(len(word) for word in self.words if word in line) / size

        def share_context(number: int) -> float:
            text = "\n".join(old.lines[max(number - 5, 0) : number + 4])
            return sum(len(word) for word in around if word in text) / size_around

        shares = {n: share for n in lines if n <= len(old.lines) and (share := share_words(n)) >= 0.25}
        likely = [n for n in heapq.nlargest(_SHORTLIST, shares, key=shares.__getitem__) if old.split_line(n)]
        return heapq.nlargest(_CANDIDATES, likely, key=lambda n: shares[n] + 0.6 * share_context(n))

    def _align(
        self, old: Version, core: Sequence[Token], allowed: Collection[int], *, has_context: bool = True
    ) -> list[Token]:
        """Lays the tokens and their surroundings over `core` and its own, and returns what they cover."""
        if not core:
            return []
        before, after = old.list_around(core, _CONTEXT + min(len(self.texts), _CONTEXT))
        window = [*before, *core[:_MOST_TOKENS], *after]
        head, tail = (self._before, self._after) if has_context else ([], [])
        texts = [*head, *self.texts[:_MOST_TOKENS], *tail]
        start, stop = len(head), len(texts) - len(tail)
        blocks = _lay_over(texts, list_texts(window)).get_matching_blocks()
        pairs = [(a + step, b + step) for a, b, size in blocks for step in range(size)]
        # What lies between the tokens that match the surroundings is all that the tokens can have replaced.
        low = max((b + 1 for a, b in pairs if a < start), default=0)
        high = min((b for a, b in pairs if a >= stop), default=len(window))
        inside = [(a, b) for a, b in pairs if start <= a < stop and window[b].line in allowed]
        if not inside:
            gap = [token for token in window[low:high] if token.line in allowed]
            return gap if len(gap) <= 2 * len(self.texts) + 2 else []
        run = max(_split_runs(inside, len(self.texts)), key=lambda run: _weigh([texts[a] for a, _ in run]))
        (first_new, first), (last_new, last) = run[0], run[-1]
        left = [token for token in window[low:first] if token.line == window[first].line]
        right = [token for token in window[last + 1 : high] if token.line == window[last].line]
        left = self._extend(left[::-1], first_new - start, first - low, self._starts_line)[::-1]
        right = self._extend(right, stop - 1 - last_new, high - last - 1, self._ends_line)
        return [*left, *window[first : last + 1], *right]

    def _extend(self, rest: list[Token], unmatched: int, gap: int, is_edge: bool) -> list[Token]:
        """Returns the part of the old line's unmatched rest that belongs to the match."""
        if self.version.is_prose or not is_edge:
            return rest if gap <= unmatched + 1 else rest[:unmatched]
        return rest

    def _rate(self, old: Version, tokens: Sequence[Token], *, is_in_place: bool) -> Match:
        before, after = map(list_texts, old.list_around(tokens, _CONTEXT))
        pairs = _list_pairs(before, after)
        shared = len(pairs & self._pairs) / (min(len(pairs), len(self._pairs)) or 1)
        return Match(old, tokens, _compare(self.texts, list_texts(tokens)), shared, is_in_place)


def choose_best(*matches: Match | None) -> Match | None:
    return max(filter(None, matches), key=lambda match: match.score, default=None)


def list_edits(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int, int, int]]:
    """Yields the start and stop of each part that differs, in the old tokens and then in the new."""
    for tag, *places in _lay_over(old, new).get_opcodes():
        if tag != "equal":
            yield places[0], places[1], places[2], places[3]


def _lay_over(one: Sequence[str], other: Sequence[str]) -> "SequenceMatcher[str]":
    # difflib is slow on a long run of few distinct tokens, such as a table, unless it may skip common ones.
    counts = Counter(other)
    return SequenceMatcher(None, one, other, autojunk=sum(counts[text] for text in one) > _MOST_PAIRS)


def _split_runs(pairs: Sequence[tuple[int, int]], longest_gap: int) -> list[list[tuple[int, int]]]:
    runs = [[pairs[0]]]
    for previous, pair in pairwise(pairs):
        if pair[1] - previous[1] > max(longest_gap, 10):
            runs.append([])
        runs[-1].append(pair)
    return runs


def _list_pairs(*sides: Sequence[str]) -> set[tuple[str, str]]:
    """Returns the pairs of neighbouring words, which stay when the punctuation between them changes."""
    words = ([text.removeprefix(IN_STRING) for text in side if text[-1].isalnum()] for side in sides)
    return {pair for side in words for pair in pairwise(side)}


def _list_words(texts: Sequence[str]) -> set[str]:
    return {word for text in texts if (word := text.removeprefix(IN_STRING))[:1].isalnum() or "_" in word}


def _weigh(texts: Sequence[str]) -> float:
    return sum(1 if text[-1].isalnum() or "_" in text else 0.3 for text in texts)


def _compare(new: Sequence[str], old: Sequence[str]) -> float:
    if new == old:
        return 1
    differing = 0.0
    for a, b, c, d in list_edits(old, new):
        differing += _weigh(old[a:b]) + _weigh(new[c:d])
        if b - a == d - c:
            # A name that was only lengthened or respelt still points to the same line.
            differing -= 1.4 * sum(map(are_alike, old[a:b], new[c:d]))
    return min(1 - differing / (_weigh(old) + _weigh(new)), 0.99)


def are_alike(one: str, other: str) -> bool:
    if min(len(one), len(other)) < 3 or max(len(one), len(other)) > 100:
        return False
    return SequenceMatcher(None, one.lower(), other.lower()).ratio() >= 0.7
