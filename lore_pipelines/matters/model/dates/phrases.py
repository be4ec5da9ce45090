"""Builds longer expressions from simple ones: "Friday, 13 March", "two days before 20 March"."""

import re
from calendar import SATURDAY
from dataclasses import replace
from datetime import date, timedelta

from lore_pipelines.matters.model.dates.arithmetic import add_length, list_week
from lore_pipelines.matters.model.dates.days import rate_distance
from lore_pipelines.matters.model.dates.forms import DATES, Expression
from lore_pipelines.matters.model.dates.periods import rank_week
from lore_pipelines.matters.model.dates.words import (
    compile_pattern,
    match_after,
    match_before,
    to_weekday,
)

_WEEKS = ("week", "calendar_week")
_BESIDE = r"\.?[ ,]{0,3}(?:PART_OF_DAY,? )?[(-]? ?(?:the )?|,?也?就是|,?即"
_WITHIN = r"(?: PART_OF_DAY)?[ ,(]{0,3}(?:(?:of|in|on|by|during) )?(?:the )?|的"
_EARLIER = "before|prior|ahead|advance|preceding|前"


def combine(found: list[Expression], sentence: str, today: date) -> list[Expression]:
    found = _join(_join(found, sentence, only_weekday_first=True), sentence)
    found = _extend_all([_doubt_order(each, today) for each in found], sentence, today)
    return _join(found, sentence)


def _join(found: list[Expression], sentence: str, *, only_weekday_first: bool = False) -> list[Expression]:
    """Merges neighbours that name the same day. In "3/9 Tuesday 3/10" the weekday is of the second date."""
    joined: list[Expression] = []
    for each in found:
        is_tried = joined and (
            not only_weekday_first or (joined[-1].form == "weekday" and each.form in DATES)
        )
        if is_tried and (both := _merge(joined[-1], each, sentence)):
            joined[-1] = both
        else:
            joined.append(each)
    return joined


def _merge(first: Expression, second: Expression, sentence: str) -> Expression | None:
    gap = sentence[first.end : second.start]
    vague, exact = sorted((first, second), key=_rate_exactness)
    if len(gap) > 24 or not (vague.days and exact.days) or sentence.startswith("'s", second.end):
        return None
    is_beside, is_within = (compile_pattern(each).fullmatch(gap) for each in (_BESIDE, _WITHIN))
    is_named = compile_pattern("WEEKDAY|ZH_WEEK ?ZH_WEEKDAY").search(sentence, exact.start, exact.end)
    if vague.form in _WEEKS and exact.form == "weekday" and exact.is_loose and is_within:
        days = [day for day in vague.days if day.weekday() == exact.days[0].weekday()]
    elif vague.form == "period" and exact.form == "weekday" and exact.is_loose and is_within:
        if not re.search("week|fortnight|in .* days|[周期拜天].?后", sentence[vague.start : vague.end]):
            return None
        days = [list_week(vague.days[0])[exact.days[0].weekday()]]
    elif vague.form == "weekday" and exact.form != "weekday" and is_beside and not is_named:
        days = [day for day in exact.days if day.weekday() == vague.days[0].weekday()]
        # "Today, Friday and Monday" is a list.
        if not days and exact.form == "near_day" and "," in gap:
            return None
    elif vague.form in ("near_day", *_WEEKS) and exact.form in DATES and (is_beside or is_within):
        if not (days := [day for day in exact.days if day in vague.days]):
            return None
    else:
        return None
    end = second.end + ("(" in gap and sentence.startswith(")", second.end))
    return Expression(first.start, end, exact.form, tuple(days[:1]))


def _rate_exactness(expression: Expression) -> int:
    return 3 if expression.form in DATES else {"near_day": 2, "weekday": 1}.get(expression.form, 0)


def _doubt_order(expression: Expression, today: date) -> Expression:
    """Makes 4/5 unclear if both of its readings are to come and neither is much the nearer."""
    if expression.form != "figures" or len(expression.days) < 2:
        return expression
    best, second = expression.days[:2]
    is_toss_up = max(best, second) >= today and rate_distance(second, today) < 2 * rate_distance(best, today)
    return replace(expression, days=() if is_toss_up else (best,))


def _extend_all(found: list[Expression], sentence: str, today: date) -> list[Expression]:
    """Extends each expression over the words that count from it, which may have been expressions too."""
    extended: list[Expression] = []
    for each in found:
        if extended and each.start < extended[-1].end:
            if each.end > extended[-1].end:
                extended[-1] = replace(extended[-1], end=each.end)
            continue
        longer = each
        # Two steps are enough for "two days before the week of 16 March".
        for _ in range(2):
            longer = (longer.days and _extend(longer, sentence, today)) or longer
        start = longer.start
        while extended and extended[-1].end > longer.start:
            start = min(start, extended.pop().start)
        # An expression that began earlier says more than the extension has used.
        extended.append(longer if start == longer.start else replace(longer, start=start, days=()))
    return extended


def _extend(anchor: Expression, sentence: str, today: date) -> Expression | None:
    if anchor.form == "period":
        return None
    day = anchor.days[0] + timedelta(days=anchor.form == "eve")
    words = _match_around(
        anchor,
        sentence,
        r"(?:END|START|MIDDLE|the )?"
        r"(?:week (?:of|commencing|beginning|starting|(?P<ending>ending))|w/c):? (?:on |the )?",
        r"(?:那一?|当|所在的?)ZH_WEEK(?P<ending>)",
    )
    if words and anchor.form in DATES:
        # A week that is named for a Saturday or a Sunday starts then.
        week = list_week(day + timedelta(days=2 * (day.weekday() >= SATURDAY and words[0].isascii())))
        days = [day, *list_week(day)] if words["ending"] else rank_week(week, words[0], today)
        return _cover(anchor, words, "week", days)
    words = _match_around(
        anchor,
        sentence,
        r"(?:(?<![a-z])(?P<within>within |in )?LENGTH|(?<![a-z])the (?=(?:working |business )?(?:day|week) ))"
        r"(?:(?<=the )(?P<one>(?:working |business )?(?:day|week)))?"
        r" (?P<way>RELATION|from|of|on) DATED_EVENT",
        r"的?(?P<way>[之以提]?前|[之以]?后|起|推迟|顺延)的?(?P<within>)(?P<one>)"
        r"第?ZH_SPAN(?![一二三四五六日天])(?:[之以]?内)?",
    )
    if words and (counted := _count_from(day, anchor, words)) is not None:
        return _cover(anchor, words, anchor.form, counted)
    words = _match_around(
        anchor,
        sentence,
        r"(?:the )?(?:first |last )?WEEKDAY (?P<way>RELATION) DATED_EVENT",
        r"(?P<way>[之以]?[前后])(?:的|的?(?:第|最后)一个)ZH_WEEK ?ZH_WEEKDAY",
    )
    if words and anchor.form in (*DATES, "eve"):
        sign = -1 if re.search(_EARLIER, words["way"]) else 1
        distance = sign * (to_weekday(words["weekday"]) - day.weekday()) % 7 or 7
        return _cover(anchor, words, "weekday", [day + timedelta(days=sign * distance)])
    return None


def _match_around(anchor: Expression, sentence: str, english: str, chinese: str) -> re.Match[str] | None:
    """Matches the English words before the anchor, or the Chinese ones after it."""
    words = match_before(english, sentence, anchor.start)
    return words or (None if sentence.isascii() else match_after(chinese, sentence, anchor.end))


def _cover(anchor: Expression, words: re.Match[str], form: str, days: list[date]) -> Expression:
    return Expression(min(anchor.start, words.start()), max(anchor.end, words.end()), form, tuple(days))


def _count_from(day: date, anchor: Expression, words: re.Match[str]) -> list[date] | None:
    """Returns the day to which the words count, no day if it is unclear, or None if they do not count."""
    way, sign = words["way"], -1 if re.search(_EARLIER, words["way"]) else 1
    if way == "of" and not words["within"]:
        return None
    if way == "on" and not (anchor.is_loose and (words["unit"] or "").startswith(("week", "fortnight"))):
        return None
    if way == "from" and match_after(r" ?(?:to|until|till|through|thru|-) ", words.string, anchor.end):
        return None
    if anchor.form in _WEEKS or (words["one"] or "").endswith("week"):
        return []
    if not words["one"]:
        return [add_length(day, words, sign)]
    one = compile_pattern("LENGTH").fullmatch(f"1 {words['one']}")
    return [add_length(day, one, sign)] if one else []
