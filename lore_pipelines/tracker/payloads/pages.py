"""Splits a table from Jira or Bugzilla into its pages. `columns.toml` lists the headings of each field.

Jira exports 1,000 issues at a time, and people join the files. Each has its own header, and as many Comment
and Labels columns as its own issues need.
"""

import io
import re
import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lore_pipelines.storage.receipt import Failure
from lore_pipelines.text.spreadsheets import parse_table, to_column_name
from lore_pipelines.tracker.payloads.statuses import find_usual_state

KEY = re.compile(r"(?:([A-Za-z]\w{0,99})-)?(\d{1,15})")
_EMPTY = ("", "---", "--")


def _to_heading(cell: str) -> str:
    """A later page's byte order mark stays in its first cell, and so do that cell's quotation marks."""
    return to_column_name(cell[:200].replace("’", "'").strip('\ufeff": '))


_COLUMNS = {
    name: [_to_heading(heading.strip()) for heading in headings.split("|")]
    for name, headings in tomllib.loads(
        Path(__file__).with_name("columns.toml").read_text(encoding="utf-8")
    ).items()
}
_FIELDS = {heading: name for name, headings in _COLUMNS.items() for heading in headings}


@dataclass(frozen=True)
class Header:
    cells: Sequence[str]
    places: Mapping[str, Sequence[int]]
    """The indices of each field's columns."""

    @classmethod
    def of(cls, cells: Sequence[str]) -> "Header":
        headings = list(map(_to_heading, cells))
        places: dict[str, list[int]] = {}
        known = (at for at, heading in enumerate(headings) if heading in _FIELDS)
        for at in sorted(known, key=lambda at: _COLUMNS[_FIELDS[headings[at]]].index(headings[at])):
            places.setdefault(_FIELDS[headings[at]], []).append(at)
        return cls(cells, places)

    def list_unknown(self) -> list[str]:
        return [cell for cell in self.cells if cell.strip() and _to_heading(cell) not in _FIELDS]


@dataclass(frozen=True)
class IssueRow:
    where: str
    cells: Sequence[str]
    header: Header

    def list_cells(self, name: str) -> list[str]:
        cells = (self.cells[at].strip() for at in self.header.places.get(name, ()) if at < len(self.cells))
        return [cell for cell in cells if cell not in _EMPTY]

    def get(self, name: str) -> str:
        return next(iter(self.list_cells(name)), "")

    @property
    def key(self) -> str:
        return self.get("key") or re.sub(r"[,'\s]|\.0{1,20}$", "", self.get("number"))


@dataclass
class Pages:
    rows: list[IssueRow] = field(default_factory=list)
    """The rows that have a key."""
    failures: list[Failure] = field(default_factory=list)

    def add(self, name: str, header: Header | None, records: Iterable[tuple[int, Sequence[str]]]) -> None:
        """Adds numbered rows. Without a header, they are passed over until one comes."""
        for number, joined in records:
            where = f"{name} row {number}"
            for cells in _split_joined(joined, header) if header else [joined]:
                row = IssueRow(where, cells, header) if header else None
                if row and KEY.fullmatch(row.key):
                    self._add_row(row)
                elif _is_header(cells):
                    header = Header.of(cells)
                elif _is_header(re.split(r"[,;\t|]", ",".join(cells))):
                    header = None
                    reason = (
                        "It is a header with another delimiter, so the rows under it are left out. "
                        "Save that page as a file of its own"
                    )
                    self.failures.append(Failure(where, reason))
                elif row and _may_be_header(row):
                    header = None
                    shown = ", ".join(filter(None, cells))[:80]
                    reason = (
                        f'It seems to be a header whose columns Lore does not know ("{shown}"), '
                        "so the rows under it are left out. Export that page in English"
                    )
                    self.failures.append(Failure(where, reason))
                elif row:
                    reason = f'"{row.key[:80]}" is not the key or the number of an issue'
                    self.failures.append(Failure(where, reason))

    def _add_row(self, row: IssueRow) -> None:
        self.rows.append(row)
        if any(cell.strip() for cell in row.cells[len(row.header.cells) :]):
            reason = (
                "It has more cells than its header, so some may be in the wrong column. "
                "If it is from another page of the export, keep that page's header above it"
            )
            self.failures.append(Failure(row.where, reason))


def read_pages(content: bytes, name: str) -> Pages:
    sheet = parse_table(content, name, _is_header, "Summary and Issue key, Issue id or Bug ID")
    pages = Pages()
    for number, cells in enumerate(sheet.preamble, 1):
        if len(cells) > 2 and any((key := KEY.fullmatch(cell)) and key[1] for cell in cells):
            reason = "It is above the first header that Lore knows, and is left out"
            pages.failures.append(Failure(f"{name} row {number}", reason))
    pages.add(name, Header.of(sheet.header), ((row.number, row.cells) for row in sheet.rows))
    for worksheet, records in _list_other_worksheets(content, sheet.worksheet) if sheet.worksheet else ():
        before = len(pages.rows)
        pages.add(f"{name} sheet {worksheet}", None, records)
        if records and len(pages.rows) == before:
            reason = "It has no issues under a header with Summary and Issue key, and is left out"
            pages.failures.append(Failure(f"{name} sheet {worksheet}", reason))
    return pages


def _list_other_worksheets(content: bytes, read: str) -> Iterator[tuple[str, list[tuple[int, list[str]]]]]:
    from python_calamine import CalamineWorkbook

    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    for worksheet in workbook.sheet_names:
        if worksheet != read:
            rows = enumerate(workbook.get_sheet_by_name(worksheet).to_python(skip_empty_area=False), 1)
            yield worksheet, [(number, list(map(str, row))) for number, row in rows if any(row)]


def _is_header(cells: Collection[str]) -> bool:
    found = {_FIELDS.get(_to_heading(cell)) for cell in cells}
    return "title" in found and bool(found & {"key", "number"})


def _may_be_header(row: IssueRow) -> bool:
    """Tells a header in an unknown language from an issue with a bad key, or a line of totals."""
    filled = [cell for cell in row.cells if cell.strip()]
    if len(filled) < 3 or not all(row.cells[: len(filled)]) or any(cell[0].isdigit() for cell in filled):
        return False
    if any(map(find_usual_state, filled)):
        return False
    return len(filled) != len(row.header.cells) or any(_to_heading(cell) in _FIELDS for cell in filled)


def _split_joined(cells: Sequence[str], header: Header) -> list[Sequence[str]]:
    """Separates a page's last row from the next header, if no line end came between the two files."""
    last = len(header.cells) - 1
    if len(cells) > last + 1:
        shared, rest = cells[last], cells[last + 1 :]
        for at in range(max(0, len(shared) - 40), len(shared)):
            if _to_heading(shared[at:]) in _FIELDS and _is_header([shared[at:], *rest]):
                return [[*cells[:last], shared[:at]], [shared[at:], *rest]]
    return [cells]
