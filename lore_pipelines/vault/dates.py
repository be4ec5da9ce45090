"""Finds a note's date. File times are not used, because syncing or copying a vault changes them."""

import re
from contextlib import suppress
from datetime import date
from pathlib import PurePosixPath

from lore_pipelines.text.dates import MONTH_NAME, find_month, parse_possible_dates

_YEAR = r"(?<!\d)(?P<year>(?:19|20)\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_DAYS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_YEAR}(?P<mark>[-_./ ])(?P<month>\d\d?)(?P=mark){_DAY}(?!\d)",
        rf"{_YEAR}\s*年[\s/]*(?P<month>\d\d?)\s*月[\s/]*{_DAY}(?!\d)",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?:\d{{4}}|\d{{6}})?(?!\d)",
        rf"\b(?P<month>{MONTH_NAME})[-. ]+{_DAY}[-, ]+{_YEAR}",
        rf"(?<!\d){_DAY}[-. ]+(?P<month>{MONTH_NAME})[-, ]+{_YEAR}",
        rf"{_YEAR}[-/ ](?:\d\d?[-. ]+)?(?P<month>{MONTH_NAME})[-/ ]{_DAY}(?!\d)",
        rf"{_YEAR}(?:[-/]\d\d?)?/(?P<month>\d\d?)[-.]{_DAY}(?!\d)",
        rf"{_YEAR}-(?P<month>\d\d)/{_DAY}(?!\d)",
    )
]
_YEAR_LAST = re.compile(r"(?<!\d)\d\d?[-./]\d\d?[-./](?:19|20)\d\d(?!\d)")
_WEEK = re.compile(rf"{_YEAR}[-_ /年]*[Ww第](?P<week>\d\d?)(?!\d)")
_MONTH = re.compile(rf"{_YEAR}[-_./年](?P<month>0?[1-9]|1[0-2])(?![\d-])")
_PROPERTY = r"""(?im)^["']?(?:{})["']?[ \t]*:(.*)$"""
_DATE_PROPERTY = re.compile(_PROPERTY.format("date|day|日期"))
_CREATED_PROPERTY = re.compile(
    _PROPERTY.format(
        "created(?:[-_ ]?(?:at|on|date))?|date[-_ ]?created|creation[-_ ]?date|创建(?:时间|日期)"
    )
)


def find_note_date(path: PurePosixPath, properties: str) -> date | None:
    """Returns the first date that the note's properties or path give, or None.

    The order is: a `date` property, a day in the name or path, a `created` property, then a week or month in
    the path. `created` comes late because plug-ins fill it from the file's time, which may be the day of a
    migration.
    """
    place = str(path.with_suffix(""))
    texts = [*_DATE_PROPERTY.findall(properties), path.stem, place, *_CREATED_PROPERTY.findall(properties)]
    return next(filter(None, map(_find_day, texts)), None) or _find_period(place)


def _find_day(text: str) -> date | None:
    for pattern in _DAYS:
        for found in pattern.finditer(text):
            with suppress(ValueError):
                return date(int(found["year"]), find_month(found["month"]), int(found["day"]))
    written = _YEAR_LAST.search(text)
    days = set(parse_possible_dates(written[0]).values()) if written else set()
    return days.pop() if len(days) == 1 else None


def _find_period(place: str) -> date | None:
    with suppress(ValueError):
        if found := _WEEK.search(place):
            return date.fromisocalendar(int(found["year"]), int(found["week"]), 1)
    found = _MONTH.search(place)
    return date(int(found["year"]), int(found["month"]), 1) if found else None
