"""A backtracking matcher that takes the same steps as `re`, and counts those that repeats take.

`re` cannot report how much work it did, and a clock would make a test depend on the machine.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache
from re import _compiler, _parser
from re import _constants as op

CHARACTERS = (op.LITERAL, op.NOT_LITERAL, op.ANY, op.IN)
REPEATS = (op.MAX_REPEAT, op.MIN_REPEAT, op.POSSESSIVE_REPEAT)

Step = Callable[[int], int | None]
"""Matches the rest of a pattern from a position, and returns where the match ends."""


class _BudgetError(Exception):
    pass


def is_character(nodes: Sequence) -> bool:
    return len(nodes) == 1 and nodes[0][0] in CHARACTERS


def is_open_ended(most: int, body: Sequence, *, is_strict: bool) -> bool:
    """Tells whether a repeat's upper bound is too high to be of help. None helps against exponential work."""
    return most > (12 if is_strict and not is_character(body) else 2000)


def get_test(node: tuple, flags: int) -> Callable[[str], bool]:
    """Returns a function that tells whether a node of one character takes a given character."""
    kind, value = node
    return _make_test(kind, tuple(value) if kind is op.IN else value, flags)


@cache
def _make_test(kind: int, value: object, flags: int) -> Callable[[str], bool]:
    pattern = _compile_node(kind, value, flags)
    return cache(lambda character: bool(pattern.match(character)))


@cache
def _compile_node(kind: int, value: object, flags: int) -> re.Pattern[str]:
    state = _parser.State()
    state.flags = flags
    return _compiler.compile(_parser.SubPattern(state, [(kind, value)]), flags)


class Matcher:
    def __init__(self, tree: _parser.SubPattern, mode: str, *, is_strict: bool = False) -> None:
        """`mode` is `match`, `fullmatch`, `search`, or `finditer` for all that go on after a match."""
        self.mode, self.text, self.steps, self.budget = mode, "", 0, 0
        self._is_strict = is_strict
        self.groups: dict[int, tuple[int, int]] = {}
        finish = (lambda at: at if at == len(self.text) else None) if mode == "fullmatch" else _accept
        self._start = self._link(tree, tree.state.flags, finish)

    def count_steps(self, text: str, budget: int) -> int:
        try:
            self.find_spans(text, budget)
        except _BudgetError:
            return budget
        return self.steps

    def find_spans(self, text: str, budget: int) -> list[tuple[int, int]]:
        self.text, self.steps, self.budget = text, 0, budget
        spans, at = [], 0
        while at <= (0 if self.mode.endswith("match") else len(self.text)):
            self.groups.clear()
            if (end := self._start(at)) is not None:
                spans.append((at, end))
                if self.mode != "finditer":
                    break
            at = max(at + 1, end or 0)
        return spans

    def _spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > self.budget:
            raise _BudgetError

    def _link(self, nodes: Sequence, flags: int, then: Step) -> Step:
        for node in reversed(list(nodes)):
            then = self._link_node(node, flags, then)
        return then

    def _link_node(self, node: tuple, flags: int, then: Step) -> Step:
        kind, value = node
        if kind in CHARACTERS:
            takes = get_test(node, flags)
            return lambda at: then(at + 1) if takes(self.text[at : at + 1]) else None
        if kind is op.AT:
            holds = _compile_node(kind, value, flags).match
            return lambda at: then(at) if holds(self.text, at) else None
        if kind is op.BRANCH:
            return self._link_branch(value[1], flags, then)
        if kind is op.SUBPATTERN:
            return self._link_group(value[0], value[3], (flags | value[1]) & ~value[2], then)
        if kind is op.ATOMIC_GROUP:
            return _commit(self._link(value, flags, _accept), then)
        if kind is op.POSSESSIVE_REPEAT:
            return _commit(self._link_node((op.MAX_REPEAT, value), flags, _accept), then)
        if kind in REPEATS:
            return self._link_repeat(*value, flags, then, is_lazy=kind is op.MIN_REPEAT)
        if kind in (op.ASSERT, op.ASSERT_NOT):
            inner, wanted = self._link(value[1], flags, _accept), kind is op.ASSERT
            back = value[1].getwidth()[0] if value[0] < 0 else 0
            return lambda at: then(at) if (at >= back and inner(at - back) is not None) == wanted else None
        if kind is op.GROUPREF:
            return lambda at: self._repeat_group(value, at, then)
        if kind is op.GROUPREF_EXISTS:
            yes, no = self._link(value[1], flags, then), self._link(value[2] or [], flags, then)
            return lambda at: yes(at) if value[0] in self.groups else no(at)
        if kind is op.FAILURE:
            return lambda at: None
        raise NotImplementedError(kind)

    def _link_branch(self, options: Sequence, flags: int, then: Step) -> Step:
        # Lists of words are long, so an option is linked only once a character could start it.
        link = cache(lambda index: self._link(options[index], flags, then))
        firsts = [get_test(each[0], flags) if is_character(each.data[:1]) else None for each in options]

        @cache
        def choose(character: str) -> list[Step]:
            return [link(index) for index, takes in enumerate(firsts) if not takes or takes(character)]

        def step(at: int) -> int | None:
            for option in choose(self.text[at : at + 1]):
                if (end := option(at)) is not None:
                    return end
            return None

        return step

    def _link_group(self, number: int | None, body: Sequence, flags: int, then: Step) -> Step:
        if number is None:
            return self._link(body, flags, then)
        starts: list[int] = []

        def close(at: int) -> int | None:
            self.groups[number] = (starts[-1], at)
            return then(at)

        inner = self._link(body, flags, close)

        def step(at: int) -> int | None:
            starts.append(at)
            end = inner(at)
            starts.pop()
            return end

        return step

    def _repeat_group(self, number: int, at: int, then: Step) -> int | None:
        if number not in self.groups:
            return None
        earlier = self.text[slice(*self.groups[number])]
        return then(at + len(earlier)) if self.text.startswith(earlier, at) else None

    def _link_repeat(
        self, least: int, most: int, body: Sequence, flags: int, then: Step, *, is_lazy: bool
    ) -> Step:
        # A bound is lowered, so that a short text is enough to reach it.
        cost = int(is_open_ended(most, body, is_strict=self._is_strict))
        least, most = min(least, 12), op.MAXREPEAT if cost else min(most, least + 4, 16)
        if is_character(body) and not is_lazy:
            return self._link_run(least, most, get_test(body[0], flags), cost, then)
        rounds: list[tuple[int, int]] = []

        def go_on(at: int, done: int, last: int) -> int | None:
            self._spend(cost)
            if is_lazy and done >= least and (end := then(at)) is not None:
                return end
            if done < least or (done < most and at != last):
                rounds.append((done + 1, at))
                end = inner(at)
                rounds.pop()
                if end is not None:
                    return end
            return then(at) if done >= least and not is_lazy else None

        def end_round(at: int) -> int | None:
            current = rounds.pop()
            end = go_on(at, *current)
            rounds.append(current)
            return end

        inner = self._link(body, flags, end_round)
        return lambda at: go_on(at, 0, -1)

    def _link_run(self, least: int, most: int, takes: Callable[[str], bool], cost: int, then: Step) -> Step:
        def step(at: int) -> int | None:
            text, stop = self.text, at
            while stop - at < most and takes(text[stop : stop + 1]):
                stop += 1
            self._spend(cost * (stop - at))
            for place in range(stop, at + least - 1, -1):
                if (end := then(place)) is not None:
                    return end
            return None

        return step


def _accept(at: int) -> int:
    return at


def _commit(inner: Step, then: Step) -> Step:
    return lambda at: None if (end := inner(at)) is None else then(end)
