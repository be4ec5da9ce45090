"""Completes the days that are listed with another, or replace it: "May 9-11", "next Monday or Tuesday"."""

from dataclasses import replace
from datetime import date, timedelta

from lore_pipelines.matters.model.dates.arithmetic import add_months, list_week
from lore_pipelines.matters.model.dates.forms import DATES, Expression
from lore_pipelines.matters.model.dates.words import compile_pattern, match_after, to_number

_LISTED = r" ?(?:,|,? ?(?:or|and|&|to|through|thru|until|till)|[-–~/、或和及至到]|或者) ?(?:on )?"
_INSTEAD_OF = r",? (?:instead of|rather than|not) (?:on |by )?|,?而?不是"
_MOVED_TO = r",?[延推提改调顺][长迟后前整延]?[至到为]"


def complete_lists(found: list[Expression], sentence: str, today: date) -> list[Expression]:
    found = _add_further_days(found, sentence, today)
    for place in range(len(found) - 1):
        first, second = found[place : place + 2]
        gap = sentence[first.end : second.start].removesuffix("the ")
        if not (first.days and second.days and (first.is_loose or second.is_loose)):
            continue
        if compile_pattern(_INSTEAD_OF).fullmatch(gap):
            found[place], found[place + 1] = _place_replacement(first, second, today)
        elif compile_pattern(_MOVED_TO).fullmatch(gap):
            found[place + 1], found[place] = _place_replacement(second, first, today)
        elif not compile_pattern(_LISTED).fullmatch(gap):
            continue
        elif not first.is_loose:
            found[place + 1] = _place_beside(second, first, int(gap != ","))
        elif not match_after("next|ZH_SHIFT", sentence, second.start):
            found[place] = _place_beside(first, second, -1)
    return found


def _add_further_days(found: list[Expression], sentence: str, today: date) -> list[Expression]:
    """Adds the 11 of "May 9-11" and the 6th of "the 5th or 6th"."""
    added: list[Expression] = []
    for each, following in zip(found, [*found[1:], None], strict=False):
        added.append(each)
        if not each.days or each.form not in ("full_date", "day_of_month"):
            continue
        further = match_after(
            rf"(?:[-–~]| - |(?:{_LISTED}|{_INSTEAD_OF})(?=\d\d?ORDINAL_END)| (?:to|through|thru) )"
            r"DAY(?![-/]\d| ?(?:UNIT|[ap]\.?m\b))(?:[日号]|(?=PHRASE_END))(?:YEAR)?",
            sentence,
            each.end,
        )
        if further and not (following and following.start < further.end()):
            number = to_number(further["day"])
            if 1 <= number <= 31 and (number > each.days[0].day or further[0][-1].isalpha()):
                days = [add_months(today, (number < today.day) + shift, number) for shift in (0, 1)]
                own = tuple(day for day in days if day.day == number)[:1]
                added.append(Expression(further.start("day"), further.end(), "day_of_month", own, True))
    return added


def _place_replacement(new: Expression, old: Expression, today: date) -> tuple[Expression, Expression]:
    """Places a loose new day beside the old one. A loose old day may have just passed."""
    if not old.is_loose:
        return _place_beside(new, old, 0) if new.is_loose else new, old
    return new, replace(old, days=(min(old.days, key=lambda day: abs(day - today)),))


def _place_beside(loose: Expression, other: Expression, side: int) -> Expression:
    """Moves a loose day to the nearest after the other (`side` 1), before it (-1), or on either side (0)."""
    own, fixed = loose.days[0], other.days[0]
    if loose.form == other.form == "weekday" and not other.is_loose:
        day = list_week(fixed)[own.weekday()]
        days = [day, day + timedelta(weeks=side)]
    elif loose.form == "day_of_month" and other.form in DATES:
        days = [add_months(fixed, shift, own.day) for shift in (0, side or 1)]
        days = [day for day in days if day.day == own.day]
    else:
        return loose
    days = [day for day in days if side * (day - fixed).days >= 0]
    return replace(loose, days=tuple(sorted(days, key=lambda day: abs(day - fixed))[:1]), is_loose=False)
