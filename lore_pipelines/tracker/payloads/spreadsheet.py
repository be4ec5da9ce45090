"""Parses a table of issues from Jira or Bugzilla."""

import json
import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from lore_pipelines.config.tracker import TrackerConfig
from lore_pipelines.storage.receipt import Failure
from lore_pipelines.tracker.drafts import Contents, Draft, Post, Reference
from lore_pipelines.tracker.payloads.fields import is_bot_name
from lore_pipelines.tracker.payloads.pages import KEY, IssueRow, read_pages
from lore_pipelines.tracker.payloads.statuses import Statuses, is_dropped, is_resolution
from lore_pipelines.tracker.payloads.times import (
    AmbiguousDateError,
    UnknownZoneError,
    find_orders,
    parse_time,
)
from lore_pipelines.tracker.records import EntityType, Note, Relation, State, TrackerItem

_COMMENT = re.compile(r"(\d[^;\n]{5,40});([^;\n]{0,200});(.*)", re.DOTALL)
_DATE_FIELDS = ("created", "updated", "resolved", "last_resolved", "comment")
_STATE_FIELDS = ("status", "category", "resolution", "resolved")
_LINKS = {
    "duplicates": (Relation.DUPLICATES, False),
    "duplicated_by": (Relation.DUPLICATES, True),
    "blocks": (Relation.BLOCKS, False),
    "blocked_by": (Relation.BLOCKS, True),
    "relates_to": (Relation.RELATES_TO, False),
}


def read_spreadsheet(content: bytes, name: str, settings: TrackerConfig | None = None) -> Contents:
    pages = read_pages(content, name)
    reader = _TableReader(pages.rows, settings or TrackerConfig())
    drafts = list(map(reader.read, pages.rows))
    return Contents(drafts, failures=[*pages.failures, *reader.list_failures()])


class _TableReader:
    def __init__(self, rows: Sequence[IssueRow], settings: TrackerConfig) -> None:
        cells = (cell for row in rows for field in _DATE_FIELDS for cell in row.list_cells(field))
        fitting = find_orders(cell[:41].partition(";")[0] for cell in cells)
        # The setting is for all tables, so it gives way to one whose dates contradict it.
        order = settings.date_order
        self._orders = {order} if order and (order in fitting or not fitting) else fitting
        self._statuses = Statuses(settings.statuses)
        self._problems: dict[str, tuple[str, list[str]]] = {}
        """The first reason of each kind, and the rows that have that kind of problem."""
        self._unknown: dict[str, str] = {}
        """The status or resolution that each kind of problem is about, if it is about one."""

    def read(self, row: IssueRow) -> Draft:
        project, number = KEY.findall(row.key)[0]
        status, resolution = row.get("status"), row.get("resolution")
        resolution = resolution if is_resolution(resolution) else ""
        resolved = row.get("resolved") if any(map(str.isdigit, row.get("resolved"))) else ""
        state = self._find_state(row, resolution, is_dated=bool(resolved))
        is_closed = state is State.CLOSED
        resolution = resolution or (status if is_dropped(status) else "")
        item = TrackerItem(
            id="",
            project=project.upper(),
            entity_type=EntityType.ISSUE,
            iid=int(number),
            title=row.get("title"),
            body=row.get("body"),
            state=state,
            author=row.get("author") or None,
            by_bot=is_bot_name(row.get("author")),
            created_at=self._parse_time(row, row.get("created")),
            updated_at=self._parse_time(row, row.get("updated")),
            closed_at=self._parse_time(row, resolved or row.get("last_resolved")) if is_closed else None,
            resolution=resolution.lower().replace("’", "'") or None if is_closed else None,
            labels=tuple(_list_labels(row)),
            assignees=tuple(row.list_cells("assignee")),
            milestone=row.get("milestone") or None,
        )
        return Draft(item, posts=tuple(self._list_posts(row)), references=tuple(_list_references(row)))

    def list_failures(self) -> Iterator[Failure]:
        """Reports each kind of problem once, at its first row."""
        for kind, (reason, rows) in self._problems.items():
            more = len(set(rows)) - 1
            where = f"{rows[0]} and {more:,} more" if more else rows[0]
            # Pages show the item but not the English reason, and the user needs the name to map it.
            yield Failure(f"{where} ({self._unknown[kind]})" if kind in self._unknown else where, reason)

    def _report(self, row: IssueRow, reason: str, kind: str = "") -> None:
        self._problems.setdefault(kind or reason, (reason, []))[1].append(row.where)

    def _report_unknown(self, row: IssueRow, field: str, taken: State) -> None:
        word = row.get(field)[:200]
        name = json.dumps(word, ensure_ascii=False)
        self._unknown[kind := f"{field} {name} {taken}"] = word
        self._report(
            row,
            f"The {field} {name} is unknown, so it counts as {taken}. To map it, set tracker.statuses in "
            f'config.json: "tracker": {{"statuses": {{{name}: "closed"}}}}, or "open"',
            kind,
        )

    def _find_state(self, row: IssueRow, resolution: str, *, is_dated: bool) -> State:
        status = row.get("status")
        verdict = self._statuses.find_state(status, row.get("category"), resolution, is_dated=is_dated)
        if verdict.state:
            if verdict.doubts_resolution:
                self._report_unknown(row, "resolution", verdict.state)
            return verdict.state
        if status:
            self._report_unknown(row, "status", State.OPEN)
        elif "status" in row.header.places:
            self._report(row, "The status is empty, so it counts as open")
        elif row.header.places.keys().isdisjoint(_STATE_FIELDS) and row.header.list_unknown():
            self._report(
                row, "No column is headed Status, so it counts as open. Give the column that heading"
            )
        return State.OPEN

    def _parse_time(self, row: IssueRow, cell: str) -> datetime | None:
        try:
            return parse_time(cell, self._orders)
        except UnknownZoneError as error:
            self._report(row, f"{error}, so the time is taken as UTC. Write the zone as +0800")
            return error.moment
        except AmbiguousDateError as error:
            advice = 'Set tracker.dateOrder in config.json to "dmy", "mdy" or "ymd"'
            self._report(row, f"{error}. The issue is kept without that date. {advice}", "order")
        except ValueError as error:
            self._report(row, f"{error}. The issue is kept without that date", re.sub(r"\d+", "0", cell[:80]))
        return None

    def _list_posts(self, row: IssueRow) -> Iterator[Post]:
        for cell in row.list_cells("comment"):
            if found := _COMMENT.fullmatch(cell):
                written, author, body = found.groups()
                time = self._parse_time(row, written)
                yield Post(Note("", author or None, time, body, by_bot=is_bot_name(author)))
            elif not cell.isdigit():
                yield Post(Note("", None, None, cell))


def _list_labels(row: IssueRow) -> Iterator[str]:
    yield from row.list_cells("label")
    yield from row.get("keywords").replace(",", " ").split()
    for field in ("product", "priority", "severity"):
        if value := row.get(field):
            yield f"{field}: {value}"


def _list_references(row: IssueRow) -> Iterator[Reference]:
    for field, (relation, inward) in _LINKS.items():
        for project, number in KEY.findall(" ".join(row.list_cells(field))):
            yield Reference(relation, project.upper(), EntityType.ISSUE, int(number), inward)
