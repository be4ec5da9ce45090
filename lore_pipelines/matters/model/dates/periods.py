"""The forms that name a week, a month or a length of time. Each stands for the day on which it ends."""

import re
from calendar import FRIDAY, MONDAY, SATURDAY, SUNDAY, THURSDAY, WEDNESDAY
from datetime import date, timedelta

from lore_pipelines.matters.model.dates.arithmetic import (
    add_length,
    add_months,
    list_month,
    list_week,
    to_year,
)
from lore_pipelines.matters.model.dates.days import pick_place
from lore_pipelines.matters.model.dates.forms import resolves
from lore_pipelines.matters.model.dates.words import count_shift, match_before, to_number


def rank_week(week: list[date], written: str, today: date) -> list[date]:
    """Puts a week's Friday first, or its Monday or Wednesday for its start or its middle."""
    weekday = WEDNESDAY if re.search("^mid|中$", written) else FRIDAY
    if re.search("^(?:early|beginning|start|first part)|初$", written):
        weekday = MONDAY
    best = min(week, key=lambda day: abs(day.weekday() - weekday))
    return [max(best, today) if today in week else best, *week]


@resolves(
    "week",
    "week|eow|[周期拜]",
    r"(?:END|START|MIDDLE)?(?<![a-z])"
    r"(?P<shift>this coming|the coming|this|(?<!the )(?:next|last)) week(?:'s end)?\b",
    r"(?:END|START|MIDDLE)?(?:the )?week (?P<shift>after next|before last)\b",
    r"(?:END|START|MIDDLE)(?P<shift>)week\b|\beow\b|(?<=before )the week(?:end| is out)"
    r"|(?<=within )the week\b",
    r"(?:(?<=before )|(?<=by ))(?P<shift>this|next|the) weekend",
    r"(?P<shift>ZH_SHIFT)个?ZH_WEEK(?:[内末中]|初(?![步稿版]))?|周末(?=之?前)",
)
def _resolve_week(match: re.Match[str], today: date) -> list[date]:
    shift = count_shift(match["shift"])
    # In English, "this week" on a Sunday is the one that is about to start.
    is_ahead = "coming" in match[0] and today.weekday() >= THURSDAY
    if not shift and (is_ahead or (today.weekday() == SUNDAY and match[0].isascii())):
        shift = 1
    return rank_week(list_week(today + timedelta(weeks=shift)), match[0], today)


@resolves("week", "weekend", r"(?<!before )(?<!by )\b(?P<shift>this|next) weekend\b")
def _resolve_weekend(match: re.Match[str], today: date) -> list[date]:
    """Resolves this weekend to its Sunday. Early in a week, "next weekend" can be either of two."""
    if match["shift"] == "next" and today.weekday() < FRIDAY:
        return []
    return list_week(today + timedelta(weeks=count_shift(match["shift"])))[:FRIDAY:-1]


@resolves(
    "calendar_week",
    r"(?:[ck]w|wk|week) ?\d|第",
    r"(?:END|START|MIDDLE)?(?<![a-z])(?<!this )(?<!next )(?<!last )(?<!per )(?<!\ba )"
    r"(?:cw|kw|wk|(?:calendar )?week) ?(?P<week>\d\d?)(?![\d%]|[.,:]\d|/\d\d?\b| ?(?:UNIT|[ap]m\b))(?:YEAR)?",
    r"(?:ZH_YEAR)?第 ?(?P<week>\d\d) ?周",
)
def _resolve_calendar_week(match: re.Match[str], today: date) -> list[date]:
    week, (year, this_week, _) = int(match["week"]), today.isocalendar()
    year = to_year(match["year"], today) if match["year"] else year + round((this_week - week) / 53)
    return rank_week(list_week(date.fromisocalendar(year, week, 1)), match[0], today)


@resolves(
    "week",
    "week (?:of|in)|月",
    r"(?:END|START|MIDDLE|the )?(?P<place>ORDINAL|last|final) (?P<full>full )?week (?:of|in) WHICH_MONTH",
    r"ZH_MONTH的?(?:第(?P<place>ZH_NUMBER)|最后一)(?:个?周|个星期|个礼拜)(?P<full>)[内末初]?",
)
def _resolve_week_of_month(match: re.Match[str], today: date) -> list[date]:
    """Counts the weeks whose Thursday is in the month, as calendar weeks are counted in a year."""
    month = list_month(match, today)
    weeks = [day for day in month if day.weekday() == THURSDAY]
    if match["full"]:
        weeks = [day for day in weeks if all(each in month for each in list_week(day)[:SATURDAY])]
    days = [day for within in pick_place(weeks, match) for day in list_week(within) if day in month]
    return days and rank_week(days, match[0], today)


@resolves(
    "end_of_month",
    "month|eom|月",
    r"END(?P<shift>this |next |last )?month\b(?! of)|month[- ]end|\beom\b|the month is out"
    r"|(?<=within )(?:this|the) month\b(?! of)",
    r"(?P<shift>ZH_SHIFT)?个?月[底末]",
    r"(?P<shift>ZH_SHIFT)个?月(?:之?内|下旬|的?最后一天)",
)
def _resolve_end_of_month(match: re.Match[str], today: date) -> date:
    return list_month(match, today)[-1]


@resolves(
    "middle_of_month",
    "month|月中",
    r"MIDDLE(?P<shift>next |this )?month\b",
    r"(?P<shift>ZH_SHIFT)?个?月中旬?",
)
def _resolve_middle_of_month(match: re.Match[str], today: date) -> date:
    return add_months(today, count_shift(match["shift"]), 15)


@resolves(
    "part_of_month",
    "end|last day|close of|mid|early|late|beginning|start|part of|月",
    r"(?P<part>END|MIDDLE|(?<![a-z])late )(?:month of )?MONTH(?:YEAR)?",
    r"(?P<part>START)WHICH_MONTH",
    r"(?:ZH_YEAR)?(?P<month>ZH_NUMBER) ?月份?(?P<part>[底末]|中旬?|[上下]旬|的?最后一天)",
    r"(?:ZH_MONTH|月)(?P<part>初(?![步稿版一二三四五六七八九十])|上旬)",
)
def _resolve_part_of_month(match: re.Match[str], today: date) -> date:
    month, part = list_month(match, today), match["part"]
    if part.startswith(("early", "beginning", "start", "first", "初")):
        is_named = match["month"] or match["shift"]
        if today in month[:7]:
            return today
        return month[0] if is_named else add_months(today, 1, 1)
    return month[9 if part == "上旬" else 14 if part.startswith(("mid", "中")) else -1]


@resolves(
    "end_of_quarter",
    "q[1-4]|quarter|季度",
    r"END(?:q(?P<quarter>[1-4])(?:YEAR)?(?![\da-z])|(?P<shift>this |next )?quarter)",
    r"END(?P<quarter>ORDINAL) quarter(?:YEAR)?",
    r"(?:(?<=by )|(?<=within ))q(?P<quarter>[1-4])(?:YEAR)?(?![\da-z])",
    r"(?:ZH_YEAR)?[第q]?(?P<quarter>[1-4一二三四])(?:季度[底末内]|(?<=q\d)[底末])",
    r"(?P<shift>ZH_SHIFT)?个?季度[底末]",
)
def _resolve_end_of_quarter(match: re.Match[str], today: date) -> date:
    if not match.groupdict().get("quarter"):
        return add_months(today, -today.month % 3 + 3 * count_shift(match["shift"]), 31)
    month = 3 * to_number(match["quarter"])
    year = to_year(match["year"], today) if match["year"] else today.year + (month < today.month)
    return add_months(date(year, month, 1), 0, 31)


@resolves(
    "end_of_year",
    "year|年|end|close of",
    r"END(?P<year>this year|next year|last year)|END(?:(?:this )?calendar )?year\b|year[- ]end\b",
    r"END(?P<year>FULL_YEAR)(?![-/.]\d| ?UNIT)",
    r"(?:ZH_YEAR年?|(?<!\d)年)[底末]",
)
def _resolve_end_of_year(match: re.Match[str], today: date) -> date:
    return date(to_year(match["year"], today) if match["year"] else today.year, 12, 31)


@resolves(
    "period",
    r"day|week|wk|fortnight|month|year|hour|min|\d ?h|[天日周月年期拜时钟]",
    r"(?<![a-z])(?:within|in|inside|under) (?:the next |about )?(?:COUNT(?: ?- ?| to | or ))?LENGTH",
    r"(?<![a-z])(?:within|in|over) the next (?P<count>)SPAN",
    r"LENGTH (?:from (?:today|now)|today|hence)\b",
    r"LENGTH(?= (?:from|after) THIS_MAIL)",
    r"(?:(?<=you have )|(?<=give you )|(?<=giving you )|(?<=: ))(?P<count>COUNT) ?(?:more )?(?!min)SPAN",
    r"(?:ZH_NUMBER[-~到至])?(?<!第)ZH_SPAN ?[之以]?[内后]",
    r"(?:给你们?|宽限(?:你们?)?|限|(?<=:))ZH_SPAN(?<![月年h])(?![之以]?[内后])",
)
def _resolve_period(match: re.Match[str], today: date) -> list[date]:
    if match_before(r"\bfirst [a-z]+ ", match.string, match.start()) and match[0].startswith("in "):
        # "The first time in two years" looks back.
        raise ValueError(match[0])
    if re.fullmatch(r"(?:\w+(?<!个)月|\d\d年)[之以]?[内后]|\w+(?<!工作)日[之以]?后", match[0]):
        # 3月后 and 5日后 can be "after March" and "after the 5th".
        return []
    return [add_length(today, match)]


@resolves("period", "tomorrow", r"\b(?P<count>a|two) (?P<working>)(?P<unit>weeks?|fortnight) tomorrow\b")
def _resolve_weeks_tomorrow(match: re.Match[str], today: date) -> date:
    return add_length(today + timedelta(days=1), match)


@resolves("period", "半", r"(?P<count>ZH_NUMBER)?个?半个?月[之以]?[内后]")
def _resolve_half_month(match: re.Match[str], today: date) -> date:
    return add_months(today, to_number(match["count"] or "0"), today.day) + timedelta(days=15)


@resolves("period", "ago|前", r"LENGTH ago\b", r"ZH_SPAN(?<![日月h])[之以]?前")
def _resolve_time_ago(match: re.Match[str], today: date) -> list[date]:
    # 发货3天前 counts from the shipment.
    if not match[0].isascii() and not match_before(
        r"^|[\W我们他她你您是在于约已]", match.string, match.start()
    ):
        return []
    return [add_length(today, match, -1)]


FORMS = (
    *(_resolve_week, _resolve_weekend, _resolve_calendar_week, _resolve_week_of_month),
    *(_resolve_end_of_month, _resolve_middle_of_month, _resolve_part_of_month),
    *(_resolve_end_of_quarter, _resolve_end_of_year, _resolve_period, _resolve_weeks_tomorrow),
    *(_resolve_half_month, _resolve_time_ago),
)
