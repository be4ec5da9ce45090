"""Finds a note's date. Where `03-04-2026` leaves the order open, the notes around it settle it."""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from datetime import date
from functools import cache
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from lore_pipelines.text.dates import MONTH_NAME, find_month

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
_NAMED_MONTH = re.compile(
    rf"(?<!\d)(?P<day>\d\d?)(?:er)?[-_. ]{{1,3}}(?:de )?"
    rf"(?P<month>[^\W\d_]{{3,12}})[-_, ]{{1,3}}(?:de )?{_YEAR}"
)
_LANGUAGES = ("da", "de", "es", "fr", "it", "nb", "nl", "pl", "pt", "ru", "sv")
_LIKE_A_DAY = re.compile(
    r"(?:(?:19|20)\d\d[-_./年]\d\d?[-_./月]\d\d?|\d\d?[-_.]\d\d?[-_.](?:19|20)\d\d"
    rf"|(?:\d\d?[-. ]{{1,2}}(?:{MONTH_NAME})|(?:{MONTH_NAME})[-. ]{{1,2}}\d\d?)[-, ]{{1,2}}\d{{4}})(?!\d)",
    re.IGNORECASE,
)
_YEAR_LAST = (
    re.compile(r"(?<!\d)(\d\d?)[-./_](\d\d?)[-./_]((?:19|20)\d\d)(?!\d)"),
    re.compile(r"^(\d\d) ?(\d\d) ?(20\d\d)(?![\w-])"),
)
_SHORT_YEAR = (
    re.compile(r"""^[ "'\[]{0,9}(\d\d?)[-/](\d\d?)[-/](\d\d)(?![\d-])"""),
    re.compile(r"^(\d\d)[._](\d\d)[._](\d\d)(?![\d.])"),
    re.compile(r"^(\d\d)(\d\d)(\d\d)$"),
)
_LAST_SHORT_YEAR = 39
_DAYS_APART = 14
_WEEK = re.compile(rf"{_YEAR}[-_ /年]*[Ww第](?P<week>\d\d?)(?!\d)")
_MONTH = re.compile(rf"{_YEAR}[-_./年](?P<month>0?[1-9]|1[0-2])(?![\d-])")
_PROPERTY = r"""(?im)^["']?(?:{})["']?[ \t]*:(.*)$"""
_DATE_PROPERTY = re.compile(_PROPERTY.format("date|day|日期"))
_CREATED_NAMES = "created(?:[-_ ]?(?:at|on|date))?|date[-_ ]?created|creation[-_ ]?date|创建(?:时间|日期)"
_CREATED_PROPERTY = re.compile(_PROPERTY.format(_CREATED_NAMES))


class Dating(NamedTuple):
    """What one note says about its date."""

    day: date | None
    """Its date if no other note settles the order of day and month."""
    form: str = ""
    """Where and how a date that depends on that order is written. Notes of one form share an order."""
    choices: tuple[tuple[str, date], ...] = ()
    """That date in each order, such as `dmy`, in which it is a date."""
    unread: str = ""
    """What seems meant as its day and is none, if nothing else gives the day."""

    @property
    def days(self) -> set[date]:
        return {day for _, day in self.choices}


def read_dating(path: PurePosixPath, properties: str) -> Dating:
    """Returns the first date that the note's properties or path give.

    The order is: a `date` property, a day in the name or path, a `created` property, then a week or month in
    the path. `created` comes late because plug-ins fill it from the file's time, which may be the day of a
    migration. The file's own times are never used, because syncing or copying a vault changes them.
    """
    place = str(path.with_suffix(""))
    texts = [
        *(("date", text) for text in _DATE_PROPERTY.findall(properties)),
        *(("name", text) for text in (path.stem, place)),
        *(("created", text) for text in _CREATED_PROPERTY.findall(properties)),
    ]
    period = Dating(
        _find_period(place), unread=next(filter(None, (_find_attempt(*each) for each in texts)), "")
    )
    first, *later = [*filter(None, (_read_text(*each) for each in texts)), period]
    if len(first.days) < 2:
        return first
    # The same note may give the day again, or be in the folder of its year or month.
    others = {each.day for each in later if each.day and not each.form}
    folder = str(path.parent)
    month, year = _MONTH.search(folder), re.search(rf"{_YEAR}(?!\d)", folder)
    kept = (
        [each for each in first.choices if each[1] in others]
        or [each for each in first.choices if month and each[1].replace(day=1) == _find_period(month[0])]
        or [each for each in first.choices if year and each[1].year == int(year[0])]
        or first.choices
    )
    if len({day for _, day in kept}) == 1:
        return Dating(kept[0][1], first.form, tuple(kept))
    return Dating(next((each.day for each in (first, *later) if each.day), None), first.form, tuple(kept))


def _find_attempt(where: str, text: str) -> str:
    """Returns the text if it is meant as a day. A template's `{{date}}` or `<% … %>` is not."""
    if where == "name":
        return found[0] if (found := _LIKE_A_DAY.match(text)) else ""
    is_template = "{{" in text or "<%" in text
    return text.strip(" \t\"'")[:60] if re.search(r"\d\d", text) and not is_template else ""


@cache
def _load_months() -> dict[str, int]:
    from babel.dates import get_month_names

    names = (get_month_names("wide", locale=language).items() for language in _LANGUAGES)
    return {name.casefold(): number for each in names for number, name in each}


def _read_text(where: str, text: str) -> Dating | None:
    for pattern in _DAYS:
        for found in pattern.finditer(text):
            with suppress(ValueError):
                return Dating(date(int(found["year"]), find_month(found["month"]), int(found["day"])))
    for found in _NAMED_MONTH.finditer(unicodedata.normalize("NFC", text)):
        with suppress(ValueError, KeyError):
            return Dating(
                date(int(found["year"]), _load_months()[found["month"].casefold()], int(found["day"]))
            )
    for written in filter(None, (pattern.search(text) for pattern in (*_YEAR_LAST, *_SHORT_YEAR))):
        if choices := _list_choices(written.groups()):
            is_short = len(written[3]) == 2
            # With dots and a full year, the day comes first nearly everywhere.
            usual = choices.get("dmy") if "." in written[0] and not is_short else None
            day = min(choices.values()) if len(set(choices.values())) == 1 else usual
            form = f"{where} {'short' if is_short else 'dotted' if '.' in written[0] else 'full'}"
            return Dating(day, form, tuple(choices.items()))
    return None


def _list_choices(parts: tuple[str, ...]) -> dict[str, date]:
    choices = {}
    for order in ("dmy", "mdy", "ymd") if len(parts[0]) == len(parts[2]) else ("dmy", "mdy"):
        year, month, day = (int(parts[order.index(letter)]) for letter in "ymd")
        with suppress(ValueError):
            if not _LAST_SHORT_YEAR < year < 100:
                choices[order] = date(year + 2000 * (year < 100), month, day)
    return choices


def _find_period(place: str) -> date | None:
    with suppress(ValueError):
        if found := _WEEK.search(place):
            return date.fromisocalendar(int(found["year"]), int(found["week"]), 1)
    found = _MONTH.search(place)
    return date(int(found["year"]), int(found["month"]), 1) if found else None


def settle_days(vault: Path, datings: Mapping[str, Dating]) -> tuple[dict[str, date | None], dict[str, str]]:
    """Returns the date of each note, by path, and what to tell the user about those that stay in doubt.

    The order comes from the notes of the same form in its folder, then from the format of Obsidian's daily
    notes, then from the whole vault.
    """
    days = {path: dating.day for path, dating in datings.items()}
    by_form: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for path, dating in datings.items():
        if dating.form:
            by_form[dating.form][path.rpartition("/")[0]].append(path)
    doubts = {
        path: _explain_doubt(f'Its date "{dating.unread}" is not understood', dating.day)
        for path, dating in datings.items()
        if dating.unread
    }
    for form, folders in by_form.items():
        stated = _read_daily_order(vault, form)
        everywhere = _find_orders([datings[path] for paths in folders.values() for path in paths])
        for paths in folders.values():
            near = _find_orders([datings[path] for path in paths])
            # If the folder's notes contradict each other, nothing else speaks for them.
            orders = near & stated or near & everywhere or near
            for path in paths:
                dating = datings[path]
                possible = {day for order, day in dating.choices if order in orders} or dating.days
                if len(possible) == 1:
                    days[path] = possible.pop()
                elif not (near and form.endswith("dotted")):
                    choices = " or ".join(map(str, sorted(possible)))
                    problem = f"Its date could be {choices}, and the notes around it do not show which"
                    doubts[path] = _explain_doubt(problem, dating.day)
                    doubts[path] += ", or set the date format of daily notes in Obsidian"
    return days, doubts


def _find_orders(datings: Collection[Dating]) -> set[str]:
    """Returns the orders in which all the notes have a date.

    `26-03-07` and `26-03-08` are neighbouring days, and not the same day of two years. So an order is dropped
    if another puts the notes days apart, in fewer years.
    """
    orders = set.intersection(*({order for order, _ in each.choices} for each in datings))
    days = {order: {dict(each.choices)[order] for each in datings} for order in orders}
    years = {order: len({day.year for day in days[order]}) for order in orders}
    fewest = {order for order in orders if years[order] == min(years.values())}
    return fewest if any(_are_close(days[order]) for order in fewest) else orders


def _are_close(days: Iterable[date]) -> bool:
    gaps = sorted((later - earlier).days for earlier, later in pairwise(sorted(days)))
    return bool(gaps) and gaps[len(gaps) // 2] <= _DAYS_APART


def _read_daily_order(vault: Path, form: str) -> set[str]:
    """Returns the order of Obsidian's daily notes, if their names have this form."""
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        written = json.loads((vault / ".obsidian/daily-notes.json").read_bytes())["format"]
        parts = re.findall(r"Y+|M+|D+", re.sub(r"\[[^]]{0,99}]", "", written).rpartition("/")[2])
        if form.startswith("name") and ("YY" in parts) == form.endswith("short"):
            return {"".join(part[0] for part in parts).lower()}
    return set()


def _explain_doubt(problem: str, taken: date | None) -> str:
    counted = f"of {taken}" if taken else "undated"
    return f"{problem}. It is read, and counts as {counted}. Give it a property such as `date: 2026-03-31`"
