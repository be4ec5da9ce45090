"""Finds a text on which a pattern's work grows faster than the text.

Work grows that way only if a repeat reads the same stretch again and again. So for each repeat, the pattern's
structure gives the text that leads to it and the pieces that could be read twice. Each piece is repeated, and
the matcher's steps are counted at three lengths.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise, takewhile
from math import inf, log2
from re import _constants as op
from re import _parser

from tests.patterns.matcher import CHARACTERS, REPEATS, Matcher, get_test, is_open_ended

_COMMON = "a 1.\n-A_中,\t/:#*>[(<\"'`\r\u3000。é"
_BUDGET = 150_000
_ENOUGH = 6

Part = tuple[tuple, int]
"""A node of a parsed pattern, with the flags that apply to it."""
Test = Callable[[str], bool]


@dataclass(frozen=True)
class SlowText:
    start: str
    piece: str
    end: str
    degree: float = 0
    """The power of the length with which the work grows. It is infinite for exponential growth."""

    def make(self, times: int) -> str:
        return self.start + self.piece * times + self.end

    def to_line(self) -> "SlowText":
        return SlowText(*(part.replace("\n", "\r") for part in (self.start, self.piece, self.end)))

    def __str__(self) -> str:
        return f"degree {self.degree} on {self.start!r} + {self.piece!r} * n + {self.end!r}"


@cache
def find_slow_text(
    pattern: str, flags: int = 0, mode: str = "finditer", *, is_one_line: bool = False
) -> SlowText | None:
    """Returns the worst text that was found, or None if the work is proportional to the length."""
    tree = _parser.parse(pattern, flags)
    repeats = list(_list_repeats(tree, tree.state.flags, []))
    if not repeats:
        return None
    has_bounds = any(not is_open_ended(*node[1][1:], is_strict=False) for _, (node, _) in repeats)
    matcher, strict = Matcher(tree, mode), Matcher(tree, mode, is_strict=True)
    found, limit = [], sys.getrecursionlimit()
    sys.setrecursionlimit(100_000)
    try:
        suspects = _list_suspects(repeats)
        for text in dict.fromkeys(map(SlowText.to_line, suspects) if is_one_line else suspects):
            degree = _measure_degree(matcher, text)
            if degree == inf or (has_bounds and _is_exponential(strict, text)):
                return replace(text, degree=inf)
            found += [replace(text, degree=degree)] if degree > 1 else []
            if len(found) == _ENOUGH:
                break
    finally:
        sys.setrecursionlimit(limit)
    return max(found, key=lambda text: text.degree, default=None)


def _measure_degree(matcher: Matcher, text: SlowText) -> float:
    if (first := matcher.count_steps(text.make(18), _BUDGET)) < 4 * 18 * len(text.piece):
        return 1
    if _is_exponential(matcher, text):
        return inf
    short, middle, long = (matcher.count_steps(text.make(times), _BUDGET) for times in (24, 36, 48))
    if long >= _BUDGET:
        return max(2, round(log2(first / max(1, matcher.count_steps(text.make(9), _BUDGET))) + 0.2))
    return max(2, round(log2(long / short))) if (long - middle) - (middle - short) >= 24 else 1


def _is_exponential(matcher: Matcher, text: SlowText) -> bool:
    """Tells whether two more pieces keep multiplying the steps by as much, until the budget is spent."""
    if matcher.count_steps(text.make(30), _BUDGET) < _BUDGET:
        return False
    counts = list(
        takewhile(_BUDGET.__gt__, (matcher.count_steps(text.make(n), _BUDGET) for n in range(2, 30, 2)))
    )
    ratios = [after / max(1, before) for before, after in pairwise(counts)]
    return len(ratios) < 2 or ratios[-1] > max(2, 0.93 * ratios[-2])


def _list_children(node: tuple, flags: int) -> list[tuple[Sequence, int]]:
    kind, value = node
    if kind is op.BRANCH:
        return [(option, flags) for option in value[1]]
    if kind is op.SUBPATTERN:
        return [(value[3], (flags | value[1]) & ~value[2])]
    if kind is op.GROUPREF_EXISTS:
        return [(option, flags) for option in value[1:] if option]
    if kind in (*REPEATS, op.ASSERT, op.ASSERT_NOT):
        return [(value[-1], flags)]
    return [(value, flags)] if kind is op.ATOMIC_GROUP else []


def _list_repeats(nodes: Sequence, flags: int, before: list[Part]) -> Iterator[tuple[list[Part], Part]]:
    """Yields each open-ended repeat, after the nodes that a match passes on its way there."""
    before = list(before)
    for node in nodes:
        if node[0] in REPEATS and is_open_ended(*node[1][1:], is_strict=True):
            yield list(before), (node, flags)
        for child, child_flags in _list_children(node, flags):
            yield from _list_repeats(child, child_flags, before)
        before.append((node, flags))


def _list_characters(node: tuple, flags: int) -> Iterator[Part]:
    if node[0] in CHARACTERS:
        yield node, flags
    elif node[0] is not op.ASSERT_NOT:
        for child, child_flags in _list_children(node, flags):
            for each in child:
                yield from _list_characters(each, child_flags)


def _name_characters(node: tuple) -> str:
    """Returns the characters that a node spells out, whether to take them or to refuse them."""
    items = node[1] if node[0] is op.IN else [node]
    spelt = (op.LITERAL, op.NOT_LITERAL, op.RANGE)
    return "".join(chr(value[0] if kind is op.RANGE else value) for kind, value in items if kind in spelt)


def _write(node: tuple, flags: int, liked: str, is_taken: Test, *, fully: bool = False) -> str:
    """Returns a short text that a node matches, made of `liked` or of what `is_taken` if it can be.

    With `fully`, optional parts are written too.
    """
    kind, value = node
    if kind in CHARACTERS:
        fitting = list(
            filter(get_test(node, flags), liked + _name_characters(node) + _COMMON * (kind is not op.LITERAL))
        )
        return next(filter(is_taken, fitting), "".join(fitting[:1]))
    if kind is op.ASSERT_NOT or (kind is op.ASSERT and value[0] > 0):
        return ""
    times = max(value[0], fully) if kind in REPEATS else 1
    children = _list_children(node, flags) if times else []
    # Of a long list of words, the shortest few and those that start with the liked character are enough.
    ranked = sorted(
        children, key=lambda child: (child[0].data[:1] != [(op.LITERAL, ord(liked))], len(child[0]))
    )
    options = [
        "".join(_write(each, child_flags, liked, is_taken, fully=fully) for each in child)
        for child, child_flags in ranked[:4]
    ]
    best = min(options, key=lambda text: (not all(map(is_taken, text)), bool(text.strip(liked))), default="")
    return best * times


def _list_suspects(repeats: Sequence[tuple[list[Part], Part]]) -> Iterator[SlowText]:
    for before, repeat in repeats:
        parts = list(_list_characters(*repeat))
        tests = list(dict.fromkeys(get_test(*part) for part in parts))
        is_taken = cache(lambda character, tests=tests: any(test(character) for test in tests))
        near = [each for part in before[-6:] for each in _list_characters(*part)]
        near = [part for part in near if part[0][0] is not op.LITERAL][:20] + near[-3:]
        named = "".join(_name_characters(node) for node, _ in parts + near)
        # Characters that all these nodes treat alike are interchangeable, so one of each kind is tried.
        judges = [*tests[:12], *(get_test(*part) for part in near), str.isalnum, "\n".__eq__]
        kinds = {
            tuple(test(each) for test in judges): each for each in reversed(_COMMON + named) if is_taken(each)
        }
        refused = next((each for each in named + _COMMON if not is_taken(each)), "")
        for liked in kinds.values():
            for start, piece in _list_pieces(before, repeat, liked, is_taken):
                yield SlowText(start, piece, "\0\n\0")
                if is_taken("\0"):
                    yield SlowText(start, piece, refused + "\0")


def _list_pieces(before: list[Part], repeat: Part, liked: str, is_taken: Test) -> Iterator[tuple[str, str]]:
    """Yields the start of a text and a piece to repeat after it."""
    for fully in (False, True):
        way = [_write(*part, liked, is_taken, fully=fully) for part in before]
        start = "".join(way)
        rounds = [liked, *_write_rounds(repeat, liked, is_taken, fully=fully)]
        for piece in filter(None, rounds):
            yield start, piece
            # A search, or an earlier repeat, can come back to this repeat if it takes the way there as well.
            for cut in range(len(way)):
                again = "".join(way[cut:])
                if (
                    again
                    and (not cut or before[cut - 1][0][0] not in CHARACTERS)
                    and all(map(is_taken, again))
                ):
                    yield start, again
                    yield start, piece + again
            if not start:
                yield from (("", piece + other) for other in "a ." if other != piece and is_taken(other))


def _write_rounds(repeat: Part, liked: str, is_taken: Test, *, fully: bool) -> Iterator[str]:
    """Yields the text of one round of a repeat, and of each alternative that it has."""
    (_, (_, _, body)), flags = repeat
    yield "".join(_write(each, flags, liked, is_taken, fully=fully) for each in body)
    with suppress(ValueError):
        ((kind, value),) = body[0][1][3] if len(body) == 1 and body[0][0] is op.SUBPATTERN else body
        for option in value[1][:12] if kind is op.BRANCH else ():
            yield "".join(_write(each, flags, liked, is_taken, fully=fully) for each in option)
