"""Reads the meetings and tasks in an iCalendar file (RFC 5545), with icalendar."""

import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import TYPE_CHECKING

from lore_pipelines.mail.message import UnreadableMessageError
from lore_pipelines.mail.parsers import limits
from lore_pipelines.text.decoder import decode_text

if TYPE_CHECKING:
    from icalendar import Component

_OCCURRENCE = re.compile(r"#\d{4}-\d\d-\d\d[T\d:+]{0,15}$")
_ANSWERS = ("REPLY", "COUNTER", "DECLINECOUNTER", "REFRESH")
"""The methods with which attendees and organizers answer each other. They schedule nothing."""


@dataclass(frozen=True)
class Invitation:
    uid: str
    """The same in every update of a meeting. For one occurrence of a series it is `UID#RECURRENCE-ID`."""
    sequence: int
    """The revision. An update has a higher one than the invitation that it replaces."""
    summary: str
    day: date | None
    """The day on which a meeting or a series starts, or on which a task is due."""
    is_cancelled: bool
    starts_at: datetime | None = field(default=None, compare=False)
    """When a meeting starts. None for a whole day and for a task."""
    ends_at: datetime | None = field(default=None, compare=False)
    text: str = field(default="", compare=False)
    """What a person would read of it: the summary, time, place, people and description."""


def read_invitations(content: bytes, zone: tzinfo) -> list[Invitation]:
    """Returns a calendar's entries, with their days in `zone`. A damaged calendar has none.

    This never raises. The import reports the damage, which it finds with `parse_calendar`.
    """
    try:
        entries = parse_calendar(content, zone)
    except UnreadableMessageError:
        return []
    return [entry for method, entry in entries if method not in _ANSWERS]


def list_series(content: bytes) -> set[str]:
    """Returns the UID of each meeting that a calendar is about, even if it only answers an invitation."""
    try:
        return {_OCCURRENCE.sub("", entry.uid) for _, entry in parse_calendar(content) if entry.uid}
    except UnreadableMessageError:
        return set()


def parse_calendar(content: bytes, zone: tzinfo = UTC) -> list[tuple[str, Invitation]]:
    """Returns each entry with its calendar's method, or raises `UnreadableMessageError`."""
    from icalendar import Calendar
    from icalendar.timezone import tzp

    if len(content) > limits.CALENDAR_BYTES:
        raise UnreadableMessageError(f"it is larger than {limits.CALENDAR_BYTES // limits.MEGABYTE} MB")
    # The library remembers zones by name, and Outlook gives many different ones the same name.
    tzp.use_default()
    try:
        with warnings.catch_warnings(action="ignore"):
            calendars = Calendar.from_ical(decode_text(content).strip(), multiple=True)
            for calendar in calendars:
                _check_zones(calendar)
            entries = [
                (method, _to_invitation(entry, method, zone))
                for calendar in calendars
                for method in [_get_text(calendar, "METHOD").upper()]
                for entry in calendar.walk()
                if entry.name in ("VEVENT", "VTODO")
            ]
    # The library raises errors of many kinds for a damaged file.
    except Exception as error:
        raise UnreadableMessageError(f"the calendar is damaged: {str(error)[:200]}") from error
    if not calendars:
        raise UnreadableMessageError("the calendar is empty or cut short")
    return entries


def _check_zones(calendar: "Component") -> None:
    """Refuses a zone that changes too often, as converting a time lists every change since the first."""
    for period in (*calendar.walk("STANDARD"), *calendar.walk("DAYLIGHT")):
        rules = period.get("RRULE", [])
        for rule in rules if isinstance(rules, list) else [rules]:
            has_many_times = any(len(rule.get(part, ())) > 1 for part in ("BYHOUR", "BYMINUTE", "BYSECOND"))
            if rule.get("FREQ") != ["YEARLY"] or has_many_times:
                raise ValueError("a time zone's rule is not yearly")


def _to_invitation(entry: "Component", method: str, zone: tzinfo) -> Invitation:
    uid = _get_text(entry, "UID")
    if uid and (occurrence := _get_time(entry, "RECURRENCE-ID")):
        uid += f"#{_move(occurrence, UTC).isoformat()}"
    start = _get_time(entry, "DUE" if entry.name == "VTODO" else "DTSTART")
    sequence = _get_text(entry, "SEQUENCE")
    starts_at = _to_moment(start, zone) if entry.name == "VEVENT" else None
    return Invitation(
        uid=uid,
        sequence=int(sequence) if sequence.isdecimal() and len(sequence) < 10 else 0,
        summary=" ".join(_get_text(entry, "SUMMARY").split()),
        day=_to_day(_move(start, zone)) if start else None,
        is_cancelled=method == "CANCEL" or _get_text(entry, "STATUS").upper() == "CANCELLED",
        starts_at=starts_at,
        ends_at=starts_at and _find_end(entry, starts_at, zone),
        text="\n".join(filter(None, _describe(entry, start))),
    )


def _describe(entry: "Component", start: date | None) -> Iterator[str]:
    yield _get_text(entry, "SUMMARY")
    if start:
        yield f"{start:%Y-%m-%d %H:%M %z}".strip() if isinstance(start, datetime) else start.isoformat()
    yield _get_text(entry, "LOCATION")
    for role in ("ORGANIZER", "ATTENDEE"):
        people = entry.get(role, [])
        yield ", ".join(map(_name_person, people if isinstance(people, list) else [people]))
    yield from (_get_text(entry, name) for name in ("DESCRIPTION", "COMMENT", "URL"))


def _name_person(person: object) -> str:
    address = re.sub(r"(?i)^mailto:", "", str(person))
    return f"{name} <{address}>" if (name := getattr(person, "params", {}).get("CN")) else address


def _to_moment(moment: object, zone: tzinfo) -> datetime | None:
    """A time without a zone is taken to be in `zone`. A whole day is no moment."""
    if not isinstance(moment, datetime):
        return None
    return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)


def _find_end(entry: "Component", start: datetime, zone: tzinfo) -> datetime | None:
    """Returns None for an end that is missing or damaged, as the meeting is known without it."""
    with suppress(ValueError, OverflowError):
        value = getattr(_get_first(entry, "DTEND") or _get_first(entry, "DURATION"), "dt", None)
        end = start + value if isinstance(value, timedelta) else _to_moment(value, zone)
        return end if end and end >= start else None
    return None


def _get_first(component: "Component", name: str) -> object:
    value = component.get(name)
    return value[0] if isinstance(value, list) else value


def _get_text(component: "Component", name: str) -> str:
    value = _get_first(component, name)
    return str(int(value) if isinstance(value, int) else value or "").strip()


def _get_time(component: "Component", name: str) -> date | None:
    if (value := _get_first(component, name)) is None:
        return None
    if not isinstance(moment := getattr(value, "dt", None), date):
        raise ValueError(f"{name} is not a date")
    return moment


def _move(moment: date, zone: tzinfo) -> date:
    """Converts a time to a zone. A whole day and a time without a zone stay as they are written."""
    return moment.astimezone(zone) if isinstance(moment, datetime) and moment.tzinfo else moment


def _to_day(moment: date) -> date:
    return moment.date() if isinstance(moment, datetime) else moment
