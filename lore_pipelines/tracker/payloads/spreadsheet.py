"""Parses a table of issues from Jira or Bugzilla. `columns.json` lists the headings of each field."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from lore_pipelines.storage.receipt import Failure
from lore_pipelines.text.spreadsheets import Row, parse_table
from lore_pipelines.tracker.drafts import Contents, Draft, Post, Reference
from lore_pipelines.tracker.payloads.fields import is_bot_name
from lore_pipelines.tracker.payloads.times import find_orders, parse_time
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


def read_spreadsheet(content: bytes, name: str) -> Contents:
    rows = list(parse_table(content, name, _is_header, "Summary and Issue key, Issue id or Bug ID").rows)
    date_fields = ("created", "updated", "resolved", "comment")
    orders = find_orders(
        cell[:40].partition(";")[0]
        for row in rows
        for field in date_fields
        for cell in _list_cells(row, field)
    )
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
    return [
        cell for heading in _COLUMNS[field] for cell in row.get_all(heading) if cell.lower() not in _UNSET
    ]


@dataclass(frozen=True)
class _RowReader:
    row: Row
    orders: Collection[str]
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
        yield from (
            f"{field}: {self._get(field)}"
            for field in ("product", "priority", "severity")
            if self._get(field)
        )

    def _list_posts(self) -> Iterator[Post]:
        for cell in _list_cells(self.row, "comment"):
            if found := _COMMENT.fullmatch(cell):
                written, author, body = found.groups()
                yield Post(
                    Note("", author or None, self._parse_time(written), body, by_bot=is_bot_name(author))
                )
            elif not cell.isdigit():
                yield Post(Note("", None, None, cell))

    def _list_references(self) -> Iterator[Reference]:
        for field, (relation, inward) in _LINKS.items():
            for project, number in _KEY.findall(" ".join(_list_cells(self.row, field))):
                yield Reference(relation, project.upper(), EntityType.ISSUE, int(number), inward)
