"""Parses the dates in mail headers and mbox separators. No result depends on the current date."""

import re
from datetime import UTC, datetime, timedelta, timezone
from functools import lru_cache

from lore_pipelines.mail.parsers.headers import Headers, decode_words

YEARS = range(1980, 2100)

_MONTH_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTHS = {name: number for number, name in enumerate(_MONTH_NAMES, 1)}
_ZONE_HOURS = {"edt": -4, "est": -5, "cdt": -5, "cst": -6, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8}
_TIME = r"(?P<hour>\d\d?)[:.](?P<minute>\d\d?)(?:[:.](?P<second>\d\d?)(?:\.\d+)?)?(?: ?(?P<half>[ap])m\b)?"
_ZONE = r"(?: ?(?:gmt|utc?)? ?(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?\b| (?P<zone>[a-z]{3})\b)?"
_STANDARD = re.compile(
    rf"\b(?P<day>\d\d?)[ -](?P<month>[a-z]{{3}})[a-z.]*[ -](?P<year>\d{{2,4}}),? {_TIME}{_ZONE}"
)
_OTHER_FORMS = tuple(
    re.compile(form)
    for form in (
        rf"(?P<month>[a-z]{{3}}) (?P<day>\d\d?) {_TIME}{_ZONE} (?P<year>\d{{4}})",
        rf"\b(?P<month>[a-z]{{3}})[a-z.]* (?P<day>\d\d?),? (?P<year>\d{{4}})(?:,?(?: at)? {_TIME}{_ZONE})?",
        rf"(?P<year>\d{{4}}) ?[-/.年] ?(?P<month>\d\d?) ?[-/.月] ?(?P<day>\d\d?)"
        rf"(?:\D{{1,16}}?{_TIME}{_ZONE})?",
        rf"\b(?P<day>\d\d?) (?P<month>\d\d?) ?月 (?P<year>\d{{4}}) {_TIME}{_ZONE}",
        rf"\b(?P<day>\d\d?) (?P<month>[a-z]{{3}})[a-z]* (?P<year>\d{{4}})(?: {_TIME}{_ZONE})?$",
    )
)
_CLOCK_ERROR = timedelta(days=3)


def parse_header_dates(headers: Headers) -> tuple[datetime | None, datetime | None]:
    """Returns the time in the Date header and the time in the newest Received header.

    The Date is None if it cannot be parsed, or is more than three days after the message was received.
    """
    times = (parse_date(value.rpartition(b";")[2][-200:]) for value in headers.get_all(b"received"))
    received = next(filter(None, times), None)
    date = parse_date(headers.get(b"date"))
    if date and received and date - received > _CLOCK_ERROR:
        # The last server's clock may be the wrong one, so the other Received headers are tried too.
        received = max([received, *filter(None, times)])
        if date - received > _CLOCK_ERROR:
            date = None
    return date, received


def parse_date(value: bytes) -> datetime | None:
    """Parses a date in any known form, or returns None if it is not in the years 1980 to 2099.

    A time without a zone is taken as UTC.
    """
    if date := parse_standard_date(value):
        return date
    text = decode_words(value[:200]).lower()
    matches = filter(None, (form.search(text) for form in _OTHER_FORMS))
    dates = (_to_datetime(found, afternoon="下午" in text) for found in matches)
    return next(filter(None, dates), None)


@lru_cache(maxsize=4)
def parse_standard_date(value: bytes) -> datetime | None:
    """Parses only RFC 5322's form. Communication IDs depend on this, so add new forms to `parse_date`."""
    found = _STANDARD.search(b" ".join(value[:200].lower().split()).decode("latin-1"))
    return _to_datetime(found) if found else None


def _to_datetime(found: re.Match[str], *, afternoon: bool = False) -> datetime | None:
    year, hour, month = int(found["year"]), int(found["hour"] or 0), found["month"]
    if len(found["year"]) < 4:
        year += 2000 if year < 50 else 1900
    if year not in YEARS:
        return None
    if found["half"] or afternoon:
        hour = hour % 12 + (0 if found["half"] == "a" else 12)
    if found["sign"]:
        sign = -1 if found["sign"] == "-" else 1
        minutes = sign * (int(found["hours"]) * 60 + int(found["minutes"] or 0))
    else:
        minutes = _ZONE_HOURS.get(found["zone"], 0) * 60
    try:
        return datetime(
            year,
            _MONTHS.get(month) or int(month),
            int(found["day"]),
            hour,
            int(found["minute"] or 0),
            min(59, int(found["second"] or 0)),
            tzinfo=timezone(timedelta(minutes=minutes)) if 0 < abs(minutes) < 24 * 60 else UTC,
        )
    except ValueError:
        return None
