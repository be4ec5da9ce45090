"""Parses the dates and times in a table that Jira or Bugzilla wrote, or that Excel saved again."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

from lore_pipelines.text.dates import PLAIN, parse_possible_dates
from lore_pipelines.tracker.payloads.fields import to_utc

_CLOCK = re.compile(
    r"(?:[T\s]|(?<=日))\s*(?P<before>[上下]午)?\s*(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?(?:\.\d+)?"
    r"\s*(?P<after>[上下]午|[AP]M)?\s*(?P<zone>[A-Z]*)(?P<offset>[+-]\d\d:?\d\d)?"
)
_CHINESE_MONTH = re.compile(r"/(\w{1,2})月/")
_CHINESE_NUMBERS = ("一", "二", "三", "四", "五", "六", "七", "八", "九", "十", "十一", "十二")
_ZONE_HOURS = {"PST": -8, "PDT": -7, "EST": -5, "EDT": -4, "CET": 1, "CEST": 2}


def find_orders(cells: Iterable[str]) -> set[str]:
    """Returns the orders of day, month and year that fit every date in a table."""
    orders = {"mdy", "dmy", "ymd"}
    for days in map(_read_days, cells):
        if days and PLAIN not in days:
            orders &= days.keys()
    return orders


def parse_time(cell: str, orders: Collection[str]) -> datetime | None:
    """Parses a cell as a time, in UTC unless it names a known zone.

    Raises `ValueError` if the cell is not a date, or if `orders` leaves more than one possible date.
    """
    if not cell:
        return None
    candidates = _read_days(cell)
    days = {day for order, day in candidates.items() if order in orders} or set(candidates.values())
    if len(days) > 1:
        raise ValueError(f'"{cell}" could be in more than one month; write it as 2026-03-31')
    with suppress(KeyError, OverflowError):
        return to_utc(datetime.combine(days.pop(), time(), UTC) + _read_clock(cell))
    raise ValueError(f'"{cell}" is not a date such as 2026-03-31 14:00')


def _read_days(cell: str) -> dict[str, date]:
    # Jira in Chinese writes 30/九月/25 or 30/9月/25, and Excel writes a number of days with a fraction.
    if month := _CHINESE_MONTH.search(cell):
        number = _CHINESE_NUMBERS.index(month[1]) + 1 if month[1] in _CHINESE_NUMBERS else month[1]
        days = parse_possible_dates(cell.replace(month[0], f"/{number}/"))
        return {PLAIN: day} if (day := days.get("dmy")) else {}
    return parse_possible_dates(re.sub(r"^(\d{5})[.,]\d+$", r"\1", cell))


def _read_clock(cell: str) -> timedelta:
    """Returns the time of day in a cell, as the distance from midnight in UTC."""
    if fraction := re.fullmatch(r"\d{5}[.,](\d+)", cell):
        return timedelta(seconds=round(float(f"0.{fraction[1]}") * 24 * 3600))
    if not (clock := _CLOCK.search(cell.upper())):
        return timedelta()
    hour = int(clock["hour"])
    if half := clock["before"] or clock["after"]:
        hour = hour % 12 + 12 * (half in ("PM", "下午"))
    offset = timedelta(hours=_ZONE_HOURS.get(clock["zone"], 0))
    if given := clock["offset"]:
        offset = timedelta(hours=int(given[:3]), minutes=int(given[0] + given[-2:]))
    return timedelta(hours=hour, minutes=int(clock["minute"]), seconds=int(clock["second"] or 0)) - offset
