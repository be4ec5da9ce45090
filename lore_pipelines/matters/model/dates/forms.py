"""Finds the simple expressions of a sentence, each of which is written in one form."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from lore_pipelines.matters.model.dates.words import compile_pattern

DATES = ("full_date", "figures", "day_of_month")
"""The forms that give the number of the day."""

Resolver = Callable[[re.Match[str], date], date | Sequence[date]]
"""Returns the days that a match can mean, the likeliest first, or raises ValueError if it is no date."""


@dataclass(frozen=True)
class Expression:
    start: int
    end: int
    form: str
    days: tuple[date, ...]
    """The days that it can mean, the likeliest first. An unclear expression has none."""
    is_loose: bool = False
    """Whether it leaves its week or month unsaid, as "Friday" and "the 5th" do."""


@dataclass(frozen=True)
class Form:
    name: str
    clue: str
    """A short pattern that a sentence must have for the others to be tried."""
    patterns: tuple[str, ...]
    resolve: Resolver
    is_loose: bool


def resolves(name: str, clue: str, *patterns: str, is_loose: bool = False) -> Callable[[Resolver], Form]:
    return lambda resolve: Form(name, clue, patterns, resolve, is_loose)


def find_expressions(sentence: str, today: date, forms: Sequence[Form]) -> list[Expression]:
    """Returns the expressions in order. Of overlapping matches, the longest wins."""
    found, taken = [], bytearray(len(sentence))
    for each in sorted(_find_matches(sentence, today, forms), key=lambda each: each.start - each.end):
        if not any(taken[each.start : each.end]):
            taken[each.start : each.end] = b"\1" * (each.end - each.start)
            found.append(each)
    return sorted(found, key=lambda each: each.start)


def _find_matches(sentence: str, today: date, forms: Sequence[Form]) -> Iterator[Expression]:
    for form in forms:
        if not compile_pattern(form.clue).search(sentence):
            continue
        for pattern in form.patterns:
            if sentence.isascii() and "ZH_" in pattern:
                continue
            for match in compile_pattern(pattern).finditer(sentence):
                try:
                    days = form.resolve(match, today)
                except (ValueError, OverflowError):
                    continue
                choices = (days,) if isinstance(days, date) else tuple(days)
                yield Expression(*match.span(), form.name, choices, form.is_loose)
