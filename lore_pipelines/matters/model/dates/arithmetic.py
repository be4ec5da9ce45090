"""Calendar arithmetic. Working days are Monday to Friday: public holidays are not known."""

import re
from calendar import FRIDAY, monthrange
from datetime import date, timedelta

from lore_pipelines.matters.model.dates.words import count_shift, to_number


def to_year(written: str, today: date) -> int:
    """Reads "2026", "'26", "next year" or 明. Two figures are a year at most 20 years ahead."""
    if written.endswith("year") or written in "今明去":
        return today.year + count_shift(written)
    year = to_number(written.lstrip("'"))
    return year if year > 99 else today.year + 20 - (today.year + 20 - year) % 100


def place_in_year(month: int, day: int, today: date, year: str | None = None) -> date:
    """Returns the date. One with no year is past if within the last six months, else to come."""
    if year:
        return date(to_year(year, today), month, day)
    earliest = today - timedelta(days=183)
    return date(earliest.year + ((month, day) < (earliest.month, earliest.day)), month, day)


def add_months(start: date, months: int, day: int) -> date:
    """Returns that day of a later month, or the month's last day if it has fewer."""
    year, month = divmod(start.year * 12 + start.month - 1 + months, 12)
    return date(year, month + 1, min(day, monthrange(year, month + 1)[1]))


def list_month(match: re.Match[str], today: date) -> list[date]:
    """Returns the days of the month that the groups `month` and `year`, or `shift`, name."""
    parts = match.groupdict()
    if parts.get("month"):
        first = place_in_year(to_number(parts["month"]), 15, today, parts.get("year")).replace(day=1)
    else:
        first = add_months(today, count_shift(parts.get("shift")), 1)
    return [first + timedelta(days=ahead) for ahead in range(monthrange(first.year, first.month)[1])]


def list_week(within: date) -> list[date]:
    """Returns the days of the week, from Monday to Sunday."""
    return [within + timedelta(days=weekday - within.weekday()) for weekday in range(7)]


def add_length(start: date, match: re.Match[str], sign: int = 1) -> date:
    """Adds or subtracts the length of time in the groups `count`, `working` and `unit`."""
    count, unit = to_number(match["count"] or "1"), match["unit"]
    if unit.startswith(("mo", "月", "y", "年")):
        return add_months(start, sign * count * (12 if unit[0] in "y年" else 1), start.day)
    if unit[0] in "w周星礼f":
        return start + timedelta(weeks=sign * count * (2 if unit[0] == "f" else 1))
    hours_a_day = 8 if match["working"] else 24
    days = count // hours_a_day if unit[0] in "h小" else count // 1440 if unit[0] in "m分" else count
    if not match["working"]:
        return start + timedelta(days=sign * days)
    while days:
        start += timedelta(days=sign)
        days -= start.weekday() <= FRIDAY
    return start
