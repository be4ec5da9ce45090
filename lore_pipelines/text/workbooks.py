"""Writes tables as an Excel workbook in which text stays text, and recognises a workbook that it wrote."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from hashlib import sha256
from io import BytesIO
from itertools import chain, islice
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Font, NamedStyle, PatternFill
from openpyxl.utils import get_column_letter

from lore_pipelines.days import to_local_time
from lore_pipelines.errors import UsageError
from lore_pipelines.serialization import to_json
from lore_pipelines.text.reasons import phrase

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
# Excel's limits. It counts characters in UTF-16, and a sheet has one more row, for the headings.
MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_575, 16_384, 32_767
_MAX_LINKS, _MAX_NAME, _MAX_DIGITS = 65_000, 31, 15
_FIRST_DAY = date(1900, 3, 1)
_MAX_TEXT_FORMAT = 255
"""Older versions of Excel show a longer cell as ##### if its format is Text."""

_MEASURED_ROWS, _MIN_WIDTH, _MAX_WIDTH = 200, 8, 60
_MAX_WRAPPED = 600
"""A longer cell is not wrapped, because its row would fill the screen."""

# What XML cannot hold, or would turn into a line feed, and an underscore that Excel would read as an escape.
_TO_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_SURROGATE = re.compile("[\ud800-\udfff]")
_NOT_IN_NAME = re.compile("[\x00-\x1f\\\\/*?:\\[\\]\ud800-\udfff\ufffe\uffff]")
_PROPERTIES, _UNSEALED = "docProps/core.xml", "lore:unsealed"


@dataclass(frozen=True)
class Link:
    text: str
    url: str


@dataclass(frozen=True)
class Worksheet:
    name: str
    headings: Sequence[str]
    rows: Iterable[Sequence[object]]


@dataclass(frozen=True)
class WrittenWorkbook:
    content: bytes
    sheets: dict[str, int]
    """The number of rows in each sheet, by the name that it was given."""
    cut_cells: int


def write_workbook(sheets: Iterable[Worksheet], translate: Callable[[str], str] = str) -> WrittenWorkbook:
    """Writes each table with frozen headings and a filter. Rows that do not fit go on in further sheets."""
    writer = _Writer(translate)
    for sheet in sheets:
        if len(sheet.headings) > MAX_COLUMNS:
            message = f"{len(sheet.headings):,} columns do not fit in Excel, which holds {MAX_COLUMNS:,}"
            raise UsageError(message, "Select fewer columns.")
        rows = iter(sheet.rows)
        writer.add_sheet(sheet, islice(rows, MAX_ROWS))
        for first in rows:
            writer.add_sheet(sheet, chain([first], islice(rows, MAX_ROWS - 1)))
    saved = BytesIO()
    writer.book.save(saved)
    return WrittenWorkbook(_seal(saved), writer.counts, writer.cut_cells)


def is_untouched_workbook(content: bytes) -> bool:
    """Tells whether `write_workbook` made these bytes, and no other program has saved them since."""
    try:
        with ZipFile(BytesIO(content)) as archive:
            properties = archive.read(_PROPERTIES)
            return b">lore:" in properties and _compute_seal(archive) in properties
    except (BadZipFile, KeyError, RuntimeError):
        return False


class _Writer:
    def __init__(self, translate: Callable[[str], str]) -> None:
        self._translate = translate
        self.book = Workbook(write_only=True)
        self.book.properties.creator, self.book.properties.identifier = "Lore", _UNSEALED
        for style in _list_styles():
            self.book.add_named_style(style)
        self.counts: dict[str, int] = {}
        self.cut_cells = self._links = 0

    def add_sheet(self, table: Worksheet, rows: Iterator[Sequence[object]]) -> None:
        name = _name_sheet(table.name, self.counts)
        sheet: Any = self.book.create_sheet(name)
        measured = list(islice(rows, _MEASURED_ROWS))
        for place, heading in enumerate(table.headings):
            # A heading shares its cell with the filter's button.
            widest = max([_measure(heading) + 2, *(_measure(row[place]) for row in measured)])
            width = min(max(widest + 2, _MIN_WIDTH), _MAX_WIDTH)
            sheet.column_dimensions[get_column_letter(place + 1)].width = width
        sheet.freeze_panes, sheet.print_title_rows = "A2", "1:1"
        sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
        sheet.sheet_properties.pageSetUpPr.fitToPage = True
        sheet.append([self._make_text(sheet, heading, "Lore heading") for heading in table.headings])
        self.counts[name] = self._links = 0
        for row in chain(measured, rows):
            sheet.append([self._make_cell(sheet, value) for value in row])
            self.counts[name] += 1
        sheet.auto_filter.ref = f"A1:{get_column_letter(len(table.headings) or 1)}{self.counts[name] + 1}"

    def _make_cell(self, sheet: Any, value: object) -> Any:
        if value is None or value == "":
            return None
        if isinstance(value, Link):
            if self._links == _MAX_LINKS:
                return self._make_text(sheet, value.url)
            self._links += 1
            cell = self._make_text(sheet, value.text, "Lore link")
            cell.hyperlink = value.url
            return cell
        native = _to_native(value)
        if isinstance(native, str):
            return self._make_text(sheet, native)
        cell = WriteOnlyCell(sheet)
        cell.value = native
        cell.style = _STYLES_OF_TYPES.get(type(native), "Lore number")
        return cell

    def _make_text(self, sheet: Any, text: str, style: str = "") -> Any:
        text = self._fit(_SURROGATE.sub("\ufffd", text))
        cell: Any = WriteOnlyCell(sheet)
        # Assigning `value` would make a formula of "=…" and an error of "#N/A", and count escapes as length.
        cell._value, cell.data_type = _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text), "s"
        if len(text) <= _MAX_TEXT_FORMAT:
            cell.style = style or "Lore text"
        else:
            cell.style = style or ("Lore paragraph" if len(text) <= _MAX_WRAPPED else "Lore number")
        if text.startswith(("=", "+", "-", "@")):
            # With this mark the cell stays text after someone has edited it, too.
            cell.quotePrefix = True
        return cell

    def _fit(self, text: str) -> str:
        if len(text) <= MAX_CHARACTERS // 2 or _count_units(text) <= MAX_CHARACTERS:
            return text
        self.cut_cells += 1
        count = f"{len(text):,}"
        note = phrase("[Cut here: Excel cannot hold all {count} characters.]", count=count)
        ending = f" {self._translate(note)}"
        return _cut(text, MAX_CHARACTERS - len(ending)) + ending


_STYLES_OF_TYPES: dict[type, str] = {date: "Lore day", datetime: "Lore moment", time: "Lore time"}


def _list_styles() -> list[NamedStyle]:
    def make(name: str, number_format: str = "General", *, wraps: bool = False, **font: Any) -> NamedStyle:
        alignment = Alignment(vertical="top", wrap_text=wraps)
        return NamedStyle(
            f"Lore {name}", Font("Calibri", 11, **font), alignment=alignment, number_format=number_format
        )

    heading = make("heading", "@", bold=True)
    heading.fill = PatternFill("solid", "FFE2F1ED")
    return [
        heading,
        make("text", "@", wraps=True),
        make("paragraph", wraps=True),
        make("link", "@", wraps=True, color="FF0F6B5C", underline="single"),
        make("number"),
        make("day", "yyyy-mm-dd"),
        make("moment", "yyyy-mm-dd hh:mm"),
        make("time", "hh:mm:ss"),
    ]


def _to_native(value: object) -> str | float | Decimal | date | time:
    """Returns the value as Excel can hold it exactly, which for some dates and numbers is as text."""
    match value:
        case str() | bool():
            return value
        case datetime():
            return _to_local(value)
        case date():
            return value if value >= _FIRST_DAY else value.isoformat()
        case time():
            return value.isoformat() if value.tzinfo else value
        case float():
            return value if math.isfinite(value) else str(value)
        case int() | Decimal():
            digits = re.sub(r"\D", "", re.sub(r"(\.(?:\d*[1-9])?+)0+$", r"\1", f"{Decimal(value):f}")).lstrip(
                "0"
            )
            return value if len(digits) <= _MAX_DIGITS else f"{Decimal(value):f}"
        case bytes():
            return value.hex()
        case list() | tuple() | dict():
            return to_json(value)
    return str(value)


def _to_local(moment: datetime) -> datetime | str:
    local = to_local_time(moment)
    is_held = _FIRST_DAY <= local.date() < date.max
    return datetime.combine(local.date(), local.time()) if is_held else moment.isoformat(" ")


def _count_units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _cut(text: str, units: int) -> str:
    return text.encode("utf-16-le")[: units * 2].decode("utf-16-le", "ignore")


def _measure(value: object) -> int:
    """Returns about how many digits wide a cell is. A Chinese character takes the room of two."""
    if isinstance(value, datetime):
        return len("2026-12-31 23:59")
    text = value.text if isinstance(value, Link) else "" if value is None else str(value)
    return sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in text[:_MAX_WIDTH])


def _name_sheet(wanted: str, taken: Iterable[str]) -> str:
    """Returns a name that Excel accepts. It reserves "History", and ignores case when it compares names."""
    used = {"history", *(name.casefold() for name in taken)}
    base = " ".join(_NOT_IN_NAME.sub(" ", wanted).replace("_x", " x").split())
    endings = chain([""], (f" ({number})" for number in range(2, len(used) + 2)))
    names = ((_cut(base, _MAX_NAME - len(end)).strip("' ") or "Sheet") + end for end in endings)
    return next(name for name in names if name.casefold() not in used)


def _compute_seal(archive: ZipFile) -> bytes:
    digest = sha256()
    for name in sorted(set(archive.namelist()) - {_PROPERTIES}):
        with archive.open(name) as part:
            while block := part.read(2**20):
                digest.update(block)
    return f"lore:{digest.hexdigest()}".encode()


def _seal(saved: BytesIO) -> bytes:
    """Puts a hash of the workbook's other parts into its properties."""
    sealed = BytesIO()
    with ZipFile(saved) as source, ZipFile(sealed, "w", ZIP_DEFLATED) as target:
        for name in source.namelist():
            part = source.read(name)
            if name == _PROPERTIES:
                part = part.replace(_UNSEALED.encode(), _compute_seal(source))
            target.writestr(name, part)
    return sealed.getvalue()
