"""Parses the times in a table from Jira or Bugzilla, which are written in the exporting user's language."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from functools import cache, lru_cache

from lore_pipelines.text.dates import MONTH_NAME, PLAIN, parse_possible_dates
from lore_pipelines.tracker.payloads.fields import to_utc

_LANGUAGES = "cs da de de_AT es et fi fr fr_CA hu is it ja ko nb nl pl pt ro ru sk sv tr uk vi zh zh_Hant"
_ENGLISH_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# Jira takes these from Java, whose older releases differ from Babel.
_OLDER_MONTHS = {"mrz": 3, "set": 9}
_HOURS_ADDED = {
    **dict.fromkeys(["am", "vorm", "上午", "凌晨", "清晨", "早上"], 0),
    **dict.fromkeys(["pm", "nachm", "下午", "中午", "傍晚", "晚上"], 12),
}
_ZONE_HOURS = {
    "": 0, "z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "mez": 1, "mesz": 2,
    "eet": 2, "eest": 3, "msk": 3, "hkt": 8, "sgt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11, "nzst": 12,
    "nzdt": 13, "est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7,
}  # fmt: skip
_LONGEST = 80
_CLOCK = re.compile(r"(?<![\d:+])(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d{1,9})?)?")
_OFFSET = re.compile(r"(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?$")
_DATE_AND_REST = re.compile(r"(.*\d(?:\s?[日号일])?)(.*)", re.DOTALL)
_FILLERS = re.compile(r"\b(?:at|um|à|às|uhr|г|r|t)\b\.?|[\s.,()]")
_NUMBERED_MONTH = re.compile(r"(?<=[/-])(\d\d?)[月월](?=[/-])")
_WORD = re.compile(r"([^\W\d_]{2,})\.?")
_ENGLISH_MONTH = re.compile(MONTH_NAME)
_SERIAL = re.compile(r"(\d{5})[.,](\d+)")


class AmbiguousDateError(ValueError):
    pass


class UnknownZoneError(ValueError):
    """The zone's name is unknown or stands for several, as CST does. `moment` is the time without it."""

    def __init__(self, zone: str, moment: datetime | None) -> None:
        super().__init__(f'The time zone "{zone}" is unknown or has several meanings')
        self.moment = moment


def find_orders(cells: Iterable[str]) -> set[str]:
    """Returns the orders of day, month and year that fit every date in a table."""
    orders = {"mdy", "dmy", "ymd"}
    for cell in cells:
        if (days := _read_days(_split(cell)[0])) and PLAIN not in days:
            orders &= days.keys()
    return orders


def parse_time(cell: str, orders: Collection[str]) -> datetime | None:
    """Parses a cell as a time, in UTC unless it names a zone.

    Raises `ValueError` if the cell is not a date, or if `orders` leaves more than one possible date.
    """
    if not cell:
        return None
    written, clock, words = _split(cell)
    candidates = _read_days(written)
    days = {day for order, day in candidates.items() if order in orders} or set(candidates.values())
    if len(days) > 1:
        raise AmbiguousDateError(f'"{cell}" could be in more than one month')
    with suppress(KeyError, OverflowError):
        distance, zone = _read_clock(clock, words)
        moment = to_utc(datetime.combine(days.pop(), time(), UTC) + distance)
        if zone:
            raise UnknownZoneError(zone.upper(), moment)
        return moment
    raise ValueError(f'"{cell[:_LONGEST]}" is not a date such as 2026-03-31 14:00')


def _split(cell: str) -> tuple[str, timedelta | None, tuple[str, str]]:
    """Returns the date, the time on the clock, and the words before and after that time."""
    text = unicodedata.normalize("NFKC", cell).lower() if len(cell) <= _LONGEST else ""
    # Excel writes a number of days with a fraction.
    if serial := _SERIAL.fullmatch(text):
        return serial[1], timedelta(seconds=round(float(f"0.{serial[2]}") * 24 * 3600)), ("", "")
    if not (clock := _CLOCK.search(text)):
        return text, timedelta(), ("", "")
    if not (before := _DATE_AND_REST.match(text[: clock.start()])):
        return "", None, ("", "")
    hours, minutes, seconds = (int(part or 0) for part in clock.groups())
    is_valid = hours <= 24 and minutes < 60 and seconds <= 60
    shown = timedelta(hours=hours, minutes=minutes, seconds=seconds) if is_valid else None
    return before[1], shown, (before[2], text[clock.end() :])


@lru_cache(maxsize=4096)
def _read_days(written: str) -> dict[str, date]:
    named = _NUMBERED_MONTH.sub(lambda found: _name_month(int(found[1])) or found[0], written)
    if days := parse_possible_dates(named):
        return days
    named = _WORD.sub(_translate_month, re.sub(r" del? ", " ", named))
    return parse_possible_dates(named.translate(str.maketrans("년월일", "年月日")))


def _name_month(number: int) -> str:
    return _ENGLISH_MONTHS[number - 1] if 1 <= number <= 12 else ""


def _translate_month(word: re.Match[str]) -> str:
    if _ENGLISH_MONTH.fullmatch(word[1]):
        return word[1]
    return _name_month(_load_names()[0].get(word[1], 0)) or word[0]


def _read_clock(clock: timedelta | None, words: tuple[str, str]) -> tuple[timedelta, str]:
    """Returns the distance from midnight in UTC, and the zone if it is unknown.

    Raises `KeyError` for any other word, which may mean "p.m." in a language that Lore does not know.
    """
    if clock is None:
        raise KeyError(clock)
    before, after = words[0], words[1].strip()
    offset = None
    if given := _OFFSET.search(after):
        offset = timedelta(hours=int(given["hours"]), minutes=int(given["minutes"] or 0))
        offset, after = -offset if given["sign"] == "-" else offset, after[: given.start()]
    half, zone = _split_zone(_FILLERS.sub("", before), after)
    if half:
        added = _HOURS_ADDED[half] if half in _HOURS_ADDED else _load_names()[1][half]
        # "16:01 PM" is in the afternoon, and "16:01 AM" is no time at all.
        if clock >= timedelta(hours=13) and not added:
            raise KeyError(half)
        clock = clock % timedelta(hours=12) + timedelta(hours=added)
    if offset is not None:
        return clock - offset, ""
    return clock - timedelta(hours=_ZONE_HOURS.get(zone, 0)), "" if zone in _ZONE_HOURS else zone


def _split_zone(before: str, after: str) -> tuple[str, str]:
    """Returns the word for a.m. or p.m., and the zone's name. Either may be empty."""
    rest, _, last = after.strip().rpartition(" ")
    last = last.strip("()")
    if last in _ZONE_HOURS or re.fullmatch(r"[a-z]{2,4}t", last):
        return before + _FILLERS.sub("", rest), last
    return before + _FILLERS.sub("", after), ""


@cache
def _load_names() -> tuple[dict[str, int], dict[str, int]]:
    """Returns the number of each month's name, and the hours that each word for a.m. or p.m. adds.

    A word that has different meanings in two languages is left out.
    """
    from babel import Locale

    months: dict[str, set[int]] = defaultdict(set)
    halves: dict[str, set[int]] = defaultdict(set)
    for locale in map(Locale.parse, _LANGUAGES.split()):
        for context in ("format", "stand-alone"):
            for width in ("abbreviated", "wide"):
                for number, name in locale.months[context][width].items():
                    word = name.lower().rstrip(".")
                    # Java shortens most names to three letters, where Babel may have four.
                    for form in {word, word[:3]} if width == "abbreviated" else {word}:
                        months[form].add(number)
                for half, hours in (("am", 0), ("pm", 12)):
                    if name := locale.day_periods[context][width].get(half):
                        halves[re.sub(r"[\s.]", "", name.lower())].add(hours)

    def keep_certain(meanings: dict[str, set[int]]) -> dict[str, int]:
        return {word: min(values) for word, values in meanings.items() if len(values) == 1}

    return keep_certain(months) | _OLDER_MONTHS, keep_certain(halves)
