"""Reads who sent an earlier message, when and about what, from the lines that a client wrote above it."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from html import unescape

from lore_pipelines.mail.parsers import markers
from lore_pipelines.mail.parsers.dates import YEARS
from lore_pipelines.mail.parsers.phrases import PHRASES

_ADDRESS = re.compile(r"(?<![\w.+'-])\w[\w.+'-]*+@[\w-]++(?:\.[\w-]++)++")
_MONTH_NAMES = [re.compile(names, re.IGNORECASE) for names in PHRASES["months"]]
_YEAR_FIRST = re.compile(r"(?<!\d)(\d{4}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)(?!\d)")
_YEAR_LAST = re.compile(r"(?<![\d:])(\d\d?) ?([-/.]) ?(\d\d?) ?\2 ?(\d{4}|\d\d)(?![\d:])")
_NAMED = tuple(
    re.compile(form, re.IGNORECASE)
    for form in (
        r"(?<![\d:])(?P<day>\d\d?)(?:st|nd|rd|th|er)?[. -]++(?:de )?(?P<month>[^\W\d]++)[., -]++(?:de )?"
        r"(?P<year>\d{4}|\d\d(?![\d:]))",
        r"\b(?P<month>[^\W\d]++)\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?:[\d:]{8} (?:\w+ )?)?(?P<year>\d{4})",
        r"(?P<year>\d{4})\. (?P<month>[^\W\d]++)\.? (?P<day>\d\d?)\b",
        r"\b(?P<day>\d\d?) (?:tháng|thg) (?P<month>\d\d?),? (?:năm )?(?P<year>\d{4})",
    )
)
_TIME = r"\d[:.]\d\d(?::\d\d)?(?: ?[ap]\.?m\b\.?)?(?: ?[+-]\d{4})?"
_NAME_IN_ATTRIBUTION = tuple(
    re.compile(form, re.IGNORECASE)
    for form in (
        r"\b(?:schrieb|schreef|skrev|quoting) (.+):",
        r"^(.+?) ?[于於] ?\d{4}",
        rf"^(?:.*{_TIME}|.*\d{{4}},|)(.+?)(?:wrote|a écrit|ha scritto|写道|寫道|\b\w++ ?[:：]$)",
    )
)
_NOTES_EXTRA = re.compile(r"\s(?:on$|on\s|Sent by|Please respond)|\s@\s|[/@]")
_COLUMN_GAP = re.compile(r"\s{2,}|\t")
_WRAPPED = range(60, 81)
# Swapping day and month moves a date by at least 27 days.
_RECENT = timedelta(days=25)


@dataclass(frozen=True)
class Heading:
    start: int
    end: int
    """The first line of the message's text."""
    sender: str = ""
    sent: str = ""
    """The words that hold the date."""
    subject: str = ""
    is_forward: bool = False
    is_attribution: bool = False


def find_heading(lines: list[str], start: int = 0) -> Heading | None:
    """Returns the first heading from line `start` on. The lines have no `>` marks or outer spaces."""
    for at in range(start, len(lines)):
        if not lines[at]:
            continue
        if len(lines[at]) <= markers.LONGEST_MARKER and markers.find_divider_end(lines, at) is not None:
            return _read_below_divider(lines, at)
        if heading := _read_heading(lines, at):
            return heading
    return None


def _read_below_divider(lines: list[str], start: int) -> Heading:
    at, is_forward = start, False
    while at < len(lines):
        if not lines[at].strip("-_ "):
            at += 1
        elif (last := markers.find_divider_end(lines, at)) is not None:
            is_forward |= bool(markers.FORWARD_DIVIDER.fullmatch(" ".join(lines[at : last + 1])))
            at = last + 1
        else:
            break
    below = lines[at : at + 2 * markers.LONGEST_BLOCK]
    headings = (_read_heading(below, line) for line in range(min(14, len(below))))
    heading = next(filter(None, headings), None)
    # Lotus Notes may put a letterhead above the sender.
    if not heading or sum(map(len, below[: heading.start])) > (0 if heading.is_attribution else 60):
        has_fields = below and (markers.FROM_FIELD.match(below[0]) or markers.FIELD.match(below[0]))
        heading = _read_fields(below, 0) if has_fields else Heading(0, 0)
    return replace(heading, start=start, end=at + heading.end, is_forward=is_forward)


def _read_heading(lines: list[str], at: int) -> Heading | None:
    if (start := markers.find_header_block(lines, at)) is not None:
        return _read_fields(lines, start)
    # An attached message may have no other field than these two.
    if at == 0 and lines[0].startswith("From: ") and "".join(lines[1:2]).startswith("Subject:"):
        return _read_fields(lines, 0)
    if block := markers.find_notes_block(lines, at):
        return _read_notes_block(lines, *block)
    if markers.GROUPWISE.fullmatch(lines[at]):
        return Heading(at, at + 1, _read_sender(lines[at].strip("> ")), lines[at])
    if len(lines[at]) > markers.LONGEST_MARKER or (start := markers.find_attribution(lines, at)) is None:
        return None
    words = " ".join(lines[start : at + 1])
    if not (any(map(str.isdigit, words)) or "@" in words or len(words.split()) <= 4):
        return None
    names = (found[1] for form in _NAME_IN_ATTRIBUTION if (found := form.search(words)))
    sender = _read_sender(words if _ADDRESS.search(words) else next(names, ""))
    return Heading(start, at + 1, sender, words, is_attribution=True)


def _read_fields(lines: list[str], start: int) -> Heading:
    """Reads labelled fields. A line without a label continues a field if another field follows it."""
    values: dict[re.Pattern[str], str] = {}
    kinds = (
        markers.FROM_FIELD,
        markers.DATE_FIELD,
        markers.SUBJECT_FIELD,
        markers.FIELD,
        markers.OTHER_FIELD,
    )
    end, last = start, markers.FIELD
    for at in range(start, min(start + markers.LONGEST_BLOCK, len(lines))):
        label = next(filter(None, (kind.match(lines[at]) for kind in kinds)), None)
        is_complete = markers.SUBJECT_FIELD in values and markers.FROM_FIELD in values
        if not label:
            if (is_complete and last is not markers.FIELD) or (lines[at] and not lines[at - 1]):
                break
            continue
        if label.re in values and label.re in kinds[:3]:
            break
        if last is markers.FROM_FIELD:
            values[last] = " ".join([values[last], *lines[end:at]])
        end, last = at + 1, label.re
        values[last] = unescape(lines[at][label.end() :]).strip("*| \t\xa0")
    if last is markers.SUBJECT_FIELD and _is_subject_wrapped(lines, end):
        values[last], end = f"{values[last]} {lines[end]}", end + 1
    sender = values.get(markers.FROM_FIELD, "")
    sent = values.get(markers.DATE_FIELD, sender)
    return Heading(start, end, _read_sender(sender), sent, values.get(markers.SUBJECT_FIELD, ""))


def _is_subject_wrapped(lines: list[str], end: int) -> bool:
    """Returns whether line `end` is the rest of the subject above it: one short line before an empty one."""
    rest = lines[end : end + 2]
    is_short = len(rest) == 2 and 0 < len(rest[0]) < 40 and not rest[1]
    return is_short and len(lines[end - 1]) in _WRAPPED and not rest[0].endswith((",", ":", "："))


def _read_notes_block(lines: list[str], start: int, last: int) -> Heading:
    end = last + 1
    to = next(at for at in range(start, end) if {"To", "cc"} & {*markers.NOTES_FIELD.findall(lines[at])})
    above = " ".join(lines[start:to])
    is_stacked = bool(markers.STAMP.search(above) or (lines[to].startswith("To:") and _list_readings(above)))
    subject = lines[last].partition("Subject")[2].lstrip(": \t")
    if lines[last] == "Subject" and end < len(lines):
        subject, end = lines[end], end + 1
    elif not is_stacked:
        # The column with the sender and the time may go on below the subject.
        dated = next(
            (at for at in range(last, min(end + 4, len(lines))) if _YEAR_LAST.match(lines[at])), last
        )
        end = next((at for at in range(dated + 1, min(dated + 10, len(lines))) if not lines[at]), end)
    elif _is_subject_wrapped(lines, end):
        subject, end = f"{subject} {lines[end]}", end + 1
    cells = [_COLUMN_GAP.split(markers.NOTES_FIELD.split(line)[0])[0] for line in lines[start:end]]
    if not is_stacked:
        # An address is broken anywhere to fit the column.
        beside = cells[: to - start] + [
            cell for cell, line in zip(cells, lines[start:end], strict=True) if cell != line
        ]
        joined = "".join(beside)
        address = re.search(r"<([^<>]++)>", joined)
        sender = address[1] if address else cells[0] if not _YEAR_LAST.match(cells[0]) else ""
        return Heading(start, end, _read_sender(sender), " ".join(cells), subject)
    label = markers.FROM_FIELD.match(above)
    return Heading(start, end, _read_sender(above[label.end() if label else 0 :]), above, subject)


def _read_sender(words: str) -> str:
    words = words[: markers.LONGEST_MARKER]
    stamp = markers.STAMP.search(words)
    if address := _ADDRESS.search(words.partition("Please respond")[0]):
        return address[0].lower()
    name = words[: stamp.start()] if stamp else words
    name = _NOTES_EXTRA.split(re.split(r"[<\[]", name)[0])[0]
    return " ".join(name.strip("\"'“”*,，;:：- \t").split())


def read_day(words: str, near: date | None) -> date | None:
    """Returns the day in a heading, or None if it is in doubt. `near` is the quoting mail's day."""
    words = " ".join(_ADDRESS.sub(" ", words[: markers.LONGEST_MARKER]).split())
    days = set()
    for year, month, day in _list_readings(words):
        with suppress(ValueError):
            days.add(date(year + (0 if year > 99 else 2000 if year < 80 else 1900), month, day))
    # The sender's time zone may be a day ahead.
    possible = sorted(day for day in days if day.year in YEARS and (not near or (day - near).days <= 1))
    if len(possible) == 1 or (possible and near and near - possible[-1] <= _RECENT):
        return possible[-1]
    return None


def _list_readings(words: str) -> list[tuple[int, int, int]]:
    """Returns each year, month and day that the words can mean."""
    if found := _YEAR_FIRST.search(words):
        return [(int(found[1]), int(found[2]), int(found[3]))]
    for found in (found for form in _NAMED for found in form.finditer(words)):
        name = found["month"]
        months = [number for number, names in enumerate(_MONTH_NAMES, 1) if names.fullmatch(name)]
        if months or name.isdecimal():
            return [(int(found["year"]), months[0] if months else int(name), int(found["day"]))]
    if found := _YEAR_LAST.search(words):
        year, first, second = int(found[4]), int(found[1]), int(found[3])
        return [(year, second, first)] + ([] if found[2] == "." else [(year, first, second)])
    return []
