"""Finds the dates in a Chinese or English sentence. Relative dates count from the day it was written.

A wrong date is worse than none, so an expression that is only partly understood gives no date. A sentence is
read in steps: the simple forms of `days` and `periods`, longer `phrases`, `lists`, `clocks`, and the `guard`.
"""

import re
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from lore_pipelines.matters.model.dates import days, periods
from lore_pipelines.matters.model.dates.clocks import add_clocks
from lore_pipelines.matters.model.dates.forms import Expression, find_expressions
from lore_pipelines.matters.model.dates.guard import guard
from lore_pipelines.matters.model.dates.lists import complete_lists
from lore_pipelines.matters.model.dates.phrases import combine
from lore_pipelines.matters.model.dates.words import compile_pattern

__all__ = ["Mention", "find_dates", "find_unclear_dates"]

_FORMS = (*days.FORMS, *periods.FORMS)
_LINK = re.compile(r"(?:https?://|www\.)[!-~]+")


@dataclass(frozen=True)
class Mention:
    """A date, with the weekday and the time of day that are written beside it."""

    start: int
    end: int
    day: date
    form: str
    """How the date was written, such as `weekday` or `full_date`."""

    @property
    def is_period(self) -> bool:
        """Whether this is a length of time ("within 3 days"), which may also be a lead time or a term."""
        return self.form == "period"


def find_dates(sentence: str, today: date) -> list[Mention]:
    """Returns the dates in an NFKC sentence, in order. They overlap neither each other nor an unclear one."""
    return [
        Mention(each.start, each.end, each.days[0], each.form) for each in _read(sentence, today) if each.days
    ]


def find_unclear_dates(sentence: str, today: date) -> list[tuple[int, int]]:
    """Returns the spans of the date expressions that are only partly understood, in order."""
    return [(each.start, each.end) for each in _read(sentence, today) if not each.days]


@lru_cache(maxsize=64)
def _read(sentence: str, today: date) -> tuple[Expression, ...]:
    # İ is the only letter whose lower case is longer, which would move the spans.
    text = sentence.replace("İ", "I").lower().replace("’", "'")
    if not compile_pattern("CLUE").search(text):
        return ()
    text = _LINK.sub(lambda link: "_" * len(link[0]), text)
    try:
        found = complete_lists(combine(find_expressions(text, today, _FORMS), text, today), text, today)
        return tuple(guard(add_clocks(found, text, today), text))
    except (ValueError, OverflowError):
        # Counting has left the calendar, or a number such as 三三 cannot be read.
        return (Expression(0, len(text), "period", ()),)
