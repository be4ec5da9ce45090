"""Reads times of day. Beside a date one is part of it, and alone "by 3pm" means today."""

import re
from bisect import bisect_left
from calendar import FRIDAY, SATURDAY
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta

from lore_pipelines.matters.model.dates.forms import Expression
from lore_pipelines.matters.model.dates.words import compile_pattern, match_after, match_before

_CLUE = r"\d:\d|[\d ][ap]\.?m|clock|noon|mid[dn]|lunch|morning|eo[db]|cob|end|close of|[点午班早晚]"
_TIME = r"(?P<close>CLOSE_OF_DAY(?: \(?ZONE\)?)?)|CLOCK|ZH_CLOCK|(?P<morning>(?:first thing )?in the morning)"
_TO_DATE = r"[ ,]{0,3}(?:(?:on|of) )?(?:the )?|\) (?:on )?| ?\("
_FROM_DATE = r"\.?[ ,]{0,3}(?:PART_OF_DAY )?(?:(?:at|@|around) ?)?|的|[早晚]"
_LIMIT = r"\b(?:by|before|no later than|not later than|due(?: at)?) (?:around |about )?"
_CLAUSE_BREAK = r";| and | but | so |[,。]"

_Placed = tuple[re.Match[str], Expression | None, Expression | None]
"""A time, with the expressions before and after it."""


def add_clocks(found: list[Expression], sentence: str, today: date) -> list[Expression]:
    if not compile_pattern(_CLUE).search(sentence):
        return found
    found, starts = list(found), [each.start for each in found]
    alone: list[_Placed] = []
    for time in compile_pattern(_TIME).finditer(sentence):
        place = bisect_left(starts, time.end())
        before, after = found[place - 1] if place else None, found[place] if place < len(found) else None
        if before and before.end > time.start():
            found[place - 1] = replace(before, end=max(before.end, time.end()))
        elif before and compile_pattern(_FROM_DATE).fullmatch(sentence, before.end, time.start()):
            found[place - 1] = replace(before, end=time.end())
        elif after and compile_pattern(_TO_DATE).fullmatch(sentence, time.end(), after.start):
            found[place] = replace(after, start=time.start())
        else:
            alone.append((time, before, after))
    if alone and not compile_pattern("HABIT").search(sentence):
        found += _read_alone(alone, sentence, today)
    return sorted(found, key=lambda each: each.start)


def _read_alone(times: list[_Placed], sentence: str, today: date) -> Iterator[Expression]:
    has_intent = compile_pattern("INTENT").search(sentence)
    for time, before, after in times:
        # The time may be of a day that the sentence names elsewhere.
        if before and (not before.days or before.days[0] > today):
            continue
        if after and not time["close"] and not _is_apart(sentence, time.end(), after.start):
            continue
        if time["morning"]:
            if has_intent and not match_before(r"\d |HOUR |early |late ", sentence, time.start()):
                # Before a weekend it can be tomorrow or Monday.
                days = () if today.weekday() in (FRIDAY, SATURDAY) else (today + timedelta(days=1),)
                yield Expression(*time.span(), "near_day", days)
        elif time["close"] or _is_limit(sentence, *time.span()):
            yield Expression(*time.span(), "near_day", (today,), is_loose=True)


def _is_apart(sentence: str, start: int, end: int) -> bool:
    return end - start > 200 or bool(compile_pattern(_CLAUSE_BREAK).search(sentence, start, end))


def _is_limit(sentence: str, start: int, end: int) -> bool:
    if sentence[start:end].endswith("一点"):
        # 早一点 is "a little earlier".
        return "午" in sentence[start:end]
    return bool(match_before(_LIMIT, sentence, start) or match_after(" ?[之以]?前", sentence, end))
