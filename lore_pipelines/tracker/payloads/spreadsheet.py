"""Parses a table of issues from Jira or Bugzilla. `columns.json` lists the headings of each field."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

from lore_pipelines.storage.receipt import Failure
from lore_pipelines.text.dates import PLAIN, parse_possible_dates
from lore_pipelines.text.spreadsheets import Row, parse_table
from lore_pipelines.tracker.drafts import Contents, Draft, Post, Reference
from lore_pipelines.tracker.payloads.fields import is_bot_name, to_utc
from lore_pipelines.tracker.records import EntityType, Note, Relation, State, TrackerItem

_COLUMNS: dict[str, list[str]] = json.loads(Path(__file__).with_name("columns.json").read_bytes())
_KEY = re.compile(r"(?:([A-Za-z]\w*)-)?(\d{1,15})")
_COMMENT = re.compile(r"(\d[^;\n]{5,40});([^;\n]{0,200});(.*)", re.DOTALL)
_CLOSED = {"closed", "resolved", "done", "verified", "已关闭", "已解决", "完成", "已完成"}
_UNSET = {"", "---", "--", "unresolved", "未解决"}
_LINKS = {
    "duplicates": (Relation.DUPLICATES, False),
    "duplicated_by": (Relation.DUPLICATES, True),
    "blocks": (Relation.BLOCKS, False),
    "blocked_by": (Relation.BLOCKS, True),
    "relates_to": (Relation.RELATES_TO, False),
}
_CLOCK = re.compile(
    r"(?:[T\s]|(?<=日))\s*(?P<before>[上下]午)?\s*(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?(?:\.\d+)?"
    r"\s*(?P<after>[上下]午|[AP]M)?\s*(?P<zone>[A-Z]*)(?P<offset>[+-]\d\d:?\d\d)?"
)
_CHINESE_MONTH = re.compile(r"/(\w{1,2})月/")
_CHINESE_NUMBERS = ("一", "二", "三", "四", "五", "六", "七", "八", "九", "十", "十一", "十二")
_ZONE_HOURS = {"PST": -8, "PDT": -7, "EST": -5, "EDT": -4, "CET": 1, "CEST": 2}


def read_spreadsheet(content: bytes, name: str) -> Contents:
    rows = list(parse_table(content, name, _is_header, "Summary and Issue key, Issue id or Bug ID").rows)
    date_fields = ("created", "updated", "resolved", "comment")
    date_cells = (cell for row in rows for field in date_fields for cell in _list_cells(row, field))
    orders = find_orders(cell[:40].partition(";")[0] for cell in date_cells)
    contents = Contents()
    for row in rows:
        reader = _RowReader(row, orders, [])
        if draft := reader.read():
            contents.drafts.append(draft)
        contents.failures += [Failure(f"{name} row {row.number}", problem) for problem in reader.problems]
    return contents


def _is_header(names: Collection[str]) -> bool:
    found = {field for field, headings in _COLUMNS.items() if any(name in headings for name in names)}
    return "title" in found and bool(found & {"key", "number"})


def _list_cells(row: Row, field: str) -> list[str]:
    cells = (cell for heading in _COLUMNS[field] for cell in row.get_all(heading))
    return [cell for cell in cells if cell.lower() not in _UNSET]


@dataclass(frozen=True)
class _RowReader:
    row: Row
    orders: Collection[str]
    """The orders of day, month and year that fit the whole table, such as `dmy`."""
    problems: list[str]

    def read(self) -> Draft | None:
        written = self._get("key") or re.sub(r"[,'\s]|\.0+$", "", self._get("number"))
        if not (key := _KEY.fullmatch(written)):
            self.problems.append(f'"{written}" is not the key or the number of an issue')
            return None
        statuses = {status.lower() for status in _list_cells(self.row, "status")}
        is_closed = bool(statuses & _CLOSED or self._get("resolution"))
        item = TrackerItem(
            id="",
            project=(key[1] or "").upper(),
            entity_type=EntityType.ISSUE,
            iid=int(key[2]),
            title=self._get("title"),
            body=self._get("body"),
            state=State.CLOSED if is_closed else State.OPEN,
            author=self._get("author") or None,
            by_bot=is_bot_name(self._get("author")),
            created_at=self._parse_time(self._get("created")),
            updated_at=self._parse_time(self._get("updated")),
            closed_at=self._parse_time(self._get("resolved")) if is_closed else None,
            resolution=self._get("resolution").lower() or None,
            labels=tuple(self._list_labels()),
            assignees=tuple(_list_cells(self.row, "assignee")),
            milestone=self._get("milestone") or None,
        )
        return Draft(item, posts=tuple(self._list_posts()), references=tuple(self._list_references()))

    def _get(self, field: str) -> str:
        return next(iter(_list_cells(self.row, field)), "")

    def _parse_time(self, cell: str) -> datetime | None:
        try:
            return parse_time(cell, self.orders)
        except ValueError as error:
            self.problems.append(f"{error}. The issue is kept without that date")
            return None

    def _list_labels(self) -> Iterator[str]:
        yield from _list_cells(self.row, "label")
        yield from self._get("keywords").replace(",", " ").split()
        for field in ("product", "priority", "severity"):
            if value := self._get(field):
                yield f"{field}: {value}"

    def _list_posts(self) -> Iterator[Post]:
        for cell in _list_cells(self.row, "comment"):
            if found := _COMMENT.fullmatch(cell):
                written, author, body = found.groups()
                note = Note("", author or None, self._parse_time(written), body, by_bot=is_bot_name(author))
                yield Post(note)
            elif not cell.isdigit():
                yield Post(Note("", None, None, cell))

    def _list_references(self) -> Iterator[Reference]:
        for field, (relation, inward) in _LINKS.items():
            for project, number in _KEY.findall(" ".join(_list_cells(self.row, field))):
                yield Reference(relation, project.upper(), EntityType.ISSUE, int(number), inward)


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
