"""The forms that name one day, such as "13 March", "3/13", "Friday" and "tomorrow"."""

import re
from calendar import FRIDAY
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache

from lore_pipelines.matters.model.dates.arithmetic import (
    add_months,
    list_month,
    list_week,
    place_in_year,
    to_year,
)
from lore_pipelines.matters.model.dates.forms import resolves
from lore_pipelines.matters.model.dates.words import (
    count_shift,
    match_after,
    match_before,
    to_number,
    to_weekday,
)

# The Spring Festival follows the lunar calendar, so there is no short rule for its date.
_SPRING_FESTIVALS = (
    *((2023, 1, 22), (2024, 2, 10), (2025, 1, 29), (2026, 2, 17), (2027, 2, 6), (2028, 1, 26), (2029, 2, 13)),
    *((2030, 2, 3), (2031, 1, 23), (2032, 2, 11), (2033, 1, 31), (2034, 2, 19), (2035, 2, 8)),
)
_HOLIDAYS = {"christmas": (12, 25), "new_year": (1, 1), "labour": (5, 1), "national": (10, 1)}
_NEAR_DAYS = {"today": 0, "one": 1, "two": 2, "three": 3, "one_ago": -1, "two_ago": -2}
_WEEKDAY_CLUE = "mon|tue|wed|thu|fri|sat|sun|[周期拜]"


@resolves(
    "full_date",
    r"jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec|月|\d{4}[-/.]",
    r"(?<![a-z\d-])(?P<year>FULL_YEAR)(?P<mark>[-/.])(?P<month>[01]?\d)(?P=mark)(?P<day>[0-3]?\d)"
    r"(?!\d|-\d(?!\d{3}))",
    r"(?<![a-z\d-])(?P<year>FULL_YEAR)(?P<mark>[-/])MONTH(?P=mark)DAY",
    r"(?:ZH_YEAR)?(?P<month>ZH_NUMBER) ?月份?的? ?(?P<day>ZH_NUMBER)"
    r"(?: ?[日号]|(?= ?(?:[之以]?前|[,。、;(~至到-]|$|ZH_WEEK|ZH_PART_OF_DAY)))",
    r"MONTH(?: ?(?:the )?|[-/])DAY(?! ?(?:UNIT|[ap]\.?m\b))(?:YEAR)?",
    r"MONTH (?:the )?(?P<day>ORDINAL_WORD)(?:YEAR|(?=PHRASE_END))",
    r"DAY(?:\.? ?|(?: day)? of |[-/])MONTH(?:YEAR|(?! \d\d?(?:ORDINAL_END)?\b(?![:.]\d| ?[ap]\.?m\b))"
    r"(?:(?<!may)|(?<=(?:th|st|nd|rd|of) may)|(?! not| also)(?=PHRASE_END)))",
    r"DAY(?P<mark>[-/]?)MONTH(?P=mark)(?P<year>\d\d)(?![\d:])",
    r"(?<![a-z])(?P<day>ORDINAL_WORD)(?: day)? of MONTH(?:YEAR)?",
)
def _resolve_full_date(match: re.Match[str], today: date) -> list[date]:
    month, day = to_number(match["month"]), to_number(match["day"])
    if not (1 <= month <= 12 and 1 <= day <= 31):
        raise ValueError(match[0])
    # Jun-03 is how a spreadsheet writes June 2003.
    if re.fullmatch(r"[a-z]{3}-?\d\d", match[0]) and 0 <= day - today.year % 100 <= (9 if day < 10 else 1):
        return []
    try:
        placed = place_in_year(month, day, today, match["year"])
    except ValueError:
        return []
    # A weekday can show that a day which is long past is meant for next year.
    is_long_past = not match["year"] and (today - placed).days > 60
    return [placed, add_months(placed, 12, day)] if is_long_past else [placed]


@resolves(
    "figures",
    r"\d[-/.]\d",
    r"ALONE(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?P<year>FULL_YEAR|\d\d)NO_UNIT",
    r"(?:ALONE|(?<=/\d-)|(?<=/\d\d-))(?P<first>\d\d?)(?P<mark>/)(?P<second>\d\d?)(?P<year>)(?:[日号]|NO_UNIT)",
    r"(?:(?<=/\d\d-)|(?<=/\d{4}-))(?P<first>\d\d?)(?P<mark>/)(?P<second>\d\d?)/(?P<year>FULL_YEAR|\d\d)NO_UNIT",
    # 3.15 is more often a price or a size, so it needs a word that makes it a day.
    r"ALONE(?P<first>\d\d?)(?P<mark>\.|-(?!\d\d?[日号]))(?P<second>\d\d?)(?P<year>)"
    r"(?:[日号]|(?= ?[之以]?前(?!后)))",
    r"ALONE(?P<first>[0-3]\d)(?P<mark>\.)(?P<second>0[1-9]|1[0-2])(?P<year>)\.NO_UNIT",
)
def _resolve_figures(match: re.Match[str], today: date) -> list[date]:
    """Returns both readings of 4/5, the nearer first, unless the sentence shows whether the day is first."""
    first, second, year = int(match["first"]), int(match["second"]), match["year"]
    if _is_number(match, today):
        raise ValueError(match[0])
    orders = [(first, second), (second, first)]
    if max(first, second) <= 12 and (is_day_first := _is_day_first(match)) is not None:
        orders = [orders[is_day_first]]
    days = set()
    for month, day in orders:
        with suppress(ValueError):
            days.add(place_in_year(month, day, today, year))
    if len(year) == 2 and _has_chinese(match.string):
        with suppress(ValueError):
            days.add(place_in_year(second, int(year), today, match["first"]))
    if not days and not (0 < min(first, second) <= 12 and max(first, second) <= 31):
        raise ValueError(match[0])
    return sorted(days, key=lambda day: (rate_distance(day, today), day))


def rate_distance(day: date, today: date) -> int:
    """Rates how unlikely mail is to name the day. It names coming days more often than past ones."""
    return abs((day - today).days) * (4 if day < today else 1)


def _is_number(match: re.Match[str], today: date) -> bool:
    """Returns whether the figures are rather a fraction, a score, a version or a part number."""
    text, start, end = match.string, *match.span()
    if match_before(r"\b(?:version|rev|release|page|part|no|ext|score[ds]?|ratio)[.:]? ", text, start):
        return True
    if len(match["year"]) == 2:
        years = [match["year"], match["first"]] if _has_chinese(text) else [match["year"]]
        reach = 30 if match["mark"] == "/" else 2
        return all(abs(to_year(year, today) - today.year) > reach for year in years)
    if match["year"]:
        return False
    if match_after(r" of (?!this year)", text, end):
        return True
    if not re.fullmatch(r"1/[2-5]|2/3|3/4|[1357]/8|[13579]/16|24/7", match[0]):
        return False
    if match_before(r"\b(?:cut|reduc|increas|decreas|drop|down|up|rais|lower)[a-z ]{0,24} by ", text, start):
        return True
    return not (
        match_before(r"DATE_LEAD|WEEKDAY[., (]{1,3}|/\d\d? ?(?:-|to|or|and) ?", text, start)
        or match_before(r"[于期止]:?|[延推提改调][长迟后前整期]?[至到为]", text, start)
        or match_after(r" ?[之以]?前| ?\(?(?:WEEKDAY|ZH_WEEK)|(?: at)? HOUR| ?(?:-|to) ?\d\d?/", text, end)
    )


def _is_day_first(match: re.Match[str]) -> bool | None:
    if match[0].endswith(".") or (match["mark"] == "." and match["year"]):
        return True
    return False if not match["year"] and _has_chinese(match.string) else _find_order(match.string)


@lru_cache(maxsize=1)
def _has_chinese(sentence: str) -> bool:
    return re.search("[\u3400-\u9fff]", sentence) is not None


@lru_cache(maxsize=1)
def _find_order(sentence: str) -> bool | None:
    """Returns whether the day is first in the sentence's other dates, such as 25/3, if they agree."""
    pairs = re.findall(r"(?<![\d/])(?!24/7\b)([0-3]?\d)/([0-3]?\d)(?!\d)", sentence)
    orders = {int(first) > 12 for first, second in pairs if (int(first) > 12) != (int(second) > 12)}
    return orders.pop() if len(orders) == 1 else None


@resolves(
    "day_of_month",
    "month|月",
    r"(?P<shift>ZH_SHIFT)个?月的? ?(?P<day>ZH_NUMBER) ?[号日]",
    r"(?:the )?(?P<day>ORDINAL)(?: day)?(?: of)? (?P<shift>this|next|last) month",
    r"(?P<shift>this|next) month,? (?:on |by )?(?:the )?(?P<day>\d\d?)ORDINAL_END(?=PHRASE_END)",
)
def _resolve_day_of_named_month(match: re.Match[str], today: date) -> list[date]:
    return [day for day in list_month(match, today) if day.day == to_number(match["day"])]


@resolves(
    "day_of_month",
    r"\d(?:st|nd|rd|th)|[号日]|(?:day|mon|tue|wed|thu|fri),? (?:\d|the)|of the month",
    r"(?<![第a-z周期拜路街弄.十-])(?P<day>ZH_NUMBER) ?"
    r"(?:号(?![线机楼门库仓模位孔尺发票文图件箱电])|日(?![内用产]|[之以]内))",
    r"(?:\bthe |(?<=by )|(?<=\bon )|(?<=until ))"
    r"(?P<day>\d\d?)ORDINAL_END(?: of the month|(?=PHRASE_END))(?! of (?!each|every|the \w+ month|that))",
    r"\bthe (?P<day>ORDINAL_WORD) of the month",
    r"PAST_WEEKDAY(?:the )?(?P<day>\d\d?ORDINAL_END|(?<=the )ORDINAL_WORD(?=PHRASE_END))\b",
    r"PAST_WEEKDAY(?<!, )(?P<day>\d\d?)(?![-/:.,]\d)(?= ?(?:[,.;?!)]|$)| (?:at|by)\b)",
    is_loose=True,
)
def _resolve_day_of_month(match: re.Match[str], today: date) -> list[date]:
    """Returns the next day with that number, and then the one before it and the one after."""
    number = to_number(match["day"])
    if not 1 <= number <= 31:
        raise ValueError(number)
    days = [add_months(today, (number < today.day) + shift, number) for shift in (0, -1, 1)]
    return [day for day in days if day.day == number and (day - today).days <= 45]


@resolves(
    "weekday",
    _WEEKDAY_CLUE,
    r"(?:(?:this )?(?:up)?coming |this )?WEEKDAY",
    r"(?<![两一二三四\d])ZH_WEEK ?ZH_WEEKDAY",
    is_loose=True,
)
def _resolve_coming_weekday(match: re.Match[str], today: date) -> date:
    ahead = (to_weekday(match["weekday"]) - today.weekday()) % 7
    return today + timedelta(days=ahead or 7 * ("coming" in match[0]))


@resolves(
    "weekday",
    _WEEKDAY_CLUE,
    r"(?<![a-z])(?<!the )(?P<shift>next|last|this past) WEEKDAY",
    r"(?:the )?WEEKDAY (?P<shift>after next|before last|week|fortnight)\b"
    r"(?! (?:\d|of|after|commencing|beginning))",
    r"(?P<shift>ZH_SHIFT)个?ZH_WEEK ?ZH_WEEKDAY",
)
def _resolve_shifted_weekday(match: re.Match[str], today: date) -> date:
    weekday, shift = to_weekday(match["weekday"]), match["shift"]
    if shift == "this past":
        return today - timedelta(days=(today.weekday() - weekday) % 7 or 7)
    if shift in ("week", "fortnight"):
        return today + timedelta(days=(weekday - today.weekday()) % 7, weeks=1 if shift == "week" else 2)
    return list_week(today)[weekday] + timedelta(weeks=count_shift(shift))


@resolves(
    "weekday",
    "day|mon|tue|wed|thu|fri|个",
    r"(?:the )?(?P<place>ORDINAL|last|final) WEEKDAY (?:of|in) WHICH_MONTH",
    r"ZH_MONTH的?(?:第(?P<place>ZH_NUMBER)|最后一)个ZH_WEEK ?ZH_WEEKDAY",
)
def _resolve_weekday_of_month(match: re.Match[str], today: date) -> list[date]:
    weekday = to_weekday(match["weekday"])
    return pick_place([day for day in list_month(match, today) if day.weekday() == weekday], match)


@resolves(
    "last_working_day",
    "day (?:of|in)|工作日",
    r"(?P<place>ORDINAL|last|final) (?:working |business |work ?)day (?:of|in) WHICH_MONTH",
    r"ZH_MONTH的?(?:第(?P<place>ZH_NUMBER)|最后一)个工作日",
)
def _resolve_working_day_of_month(match: re.Match[str], today: date) -> list[date]:
    return pick_place([day for day in list_month(match, today) if day.weekday() <= FRIDAY], match)


def pick_place(days: list[date], match: re.Match[str]) -> list[date]:
    """Returns the day that the group `place` counts to, or nothing if there are too few."""
    if match["place"] in (None, "last", "final"):
        return days[-1:]
    return days[to_number(match["place"]) - 1 :][:1]


@resolves(
    "eve",
    "mas|new year|cny|festival|前",
    r"(?:(?<=before )|(?<=by ))(?:the )?(?:(?P<christmas>christmas|xmas)|(?P<new_year>new year)"
    r"|(?P<spring>(?:chinese|lunar) new year|cny|spring festival))",
    r"(?:(?P<christmas>圣诞)|(?P<new_year>元旦)|(?P<labour>五一|劳动)|(?P<national>国庆|十一)"
    r"|(?P<spring>春节|过年))节?(?:放假|假期)?(?=[之以]?前)",
)
def _resolve_eve(match: re.Match[str], today: date) -> date:
    """Resolves "before" a holiday to the day before that holiday next comes."""
    if match.lastgroup in _HOLIDAYS:
        days = [(today.year + ahead, *_HOLIDAYS[match.lastgroup]) for ahead in (0, 1)]
    else:
        days = [day for day in _SPRING_FESTIVALS if day[0] <= today.year + 1]
    return min(date(*day) for day in days if date(*day) > today) - timedelta(days=1)


@resolves(
    "near_day",
    "to[dnm]|this [mae]|tmr|yester|last night|the hour|[今明昨天]",
    r"(?<![a-z])(?:(?P<today>today|tonight|this (?:morning|afternoon|evening)|within the hour)"
    r"|(?P<one>tomm?orr?ow|tmrw?)|(?P<two>(?:the )?day after tomorrow)"
    r"|(?P<one_ago>yesterday|last night)|(?P<two_ago>(?:the )?day before yesterday))(?![a-z])",
    r"(?P<today>今[天日晚早晨])|(?P<one>(?<![说证注标表查写])明[天日早晚儿])|(?P<two>(?<![之以然最])后天)"
    r"|(?P<three>大后天)|(?P<one_ago>昨[天日晚])|(?P<two_ago>(?<![之以提目])前天)",
)
def _resolve_near_day(match: re.Match[str], today: date) -> date:
    return today + timedelta(days=_NEAR_DAYS[match.lastgroup or "today"])


FORMS = (
    *(_resolve_full_date, _resolve_figures, _resolve_day_of_named_month, _resolve_day_of_month),
    *(_resolve_coming_weekday, _resolve_shifted_weekday, _resolve_weekday_of_month),
    *(_resolve_working_day_of_month, _resolve_eve, _resolve_near_day),
)
