"""Reads a table however a person saved it: CSV or TSV in any usual encoding, or a workbook."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from lore_pipelines.errors import InputError
from lore_pipelines.text.decoder import decode_text

IsHeader = Callable[[Collection[str]], bool]
"""Takes a row's cells, each put through `to_column_name`."""

_DELIMITERS = ",;\t|"
_HEADER_WITHIN_ROWS = 50
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(?:\r\n|\n|\r)', re.IGNORECASE)


class NoHeaderError(InputError):
    """The file can be read, but is not the table that was looked for."""


@dataclass(frozen=True)
class Row:
    number: int
    """As Excel shows it: empty rows count, and a cell of several lines does not."""
    cells: tuple[str, ...]
    """At least as many as the header has."""
    places: Mapping[str, Sequence[int]]

    def get(self, column: str) -> str:
        """The first filled cell under that name, trimmed, or the empty string."""
        return next(iter(self.get_all(column)), "")

    def get_all(self, column: str) -> list[str]:
        """The filled cells of a repeated column, such as Jira's `Comment`."""
        return [cell for place in self.places.get(column, ()) if (cell := self.cells[place].strip())]


@dataclass(frozen=True)
class Sheet:
    preamble: tuple[tuple[str, ...], ...]
    """The rows above the header."""
    header: tuple[str, ...]
    """As written."""
    rows: Iterator[Row]
    """Without the empty ones. They can be gone through once."""
    worksheet: str | None
    """Its name, if the file is a workbook."""


def to_column_name(cell: str) -> str:
    """`Issue key`, ` issue-KEY ` and `issue_key` all name the column `issue_key`."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", cell).strip().casefold())


def read_table(path: Path, is_header: IsHeader, expected: str) -> Sheet:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(
            f"{path} cannot be read: {error.strerror}", "Check the path, and close the file if it is open."
        ) from error
    return parse_table(content, str(path), is_header, expected)


def parse_table(content: bytes, name: str, is_header: IsHeader, expected: str) -> Sheet:
    """Errors call the file `name`, and `expected` completes "has no header row with…"."""
    read = _read_workbook if content.startswith(_WORKBOOK_MAGIC) else _read_text
    for worksheet, records in read(name, content):
        above: list[tuple[str, ...]] = []
        for cells in islice(records, _HEADER_WITHIN_ROWS):
            names = [to_column_name(cell[:200]) for cell in cells]
            if is_header(names):
                return Sheet(tuple(above), cells, _number_rows(records, names, len(above) + 2), worksheet)
            above.append(cells)
    raise NoHeaderError(f"{name} has no header row with {expected}", "Check that it is the right file.")


def _number_rows(records: Iterable[tuple[str, ...]], names: Sequence[str], first: int) -> Iterator[Row]:
    places: dict[str, list[int]] = {}
    for place, name in enumerate(names):
        places.setdefault(name, []).append(place)
    for number, cells in enumerate(records, first):
        if any(cell.strip() for cell in cells):
            yield Row(number, cells + ("",) * (len(names) - len(cells)), places)


def _read_text(name: str, content: bytes) -> Iterator[tuple[None, Iterator[tuple[str, ...]]]]:
    """One reading for each possible delimiter: the right one is that which reveals the header."""
    text = decode_text(content).lstrip("\ufeff").rstrip("\x1a")
    declared = _SEP_LINE.match(text)
    csv.field_size_limit(2**31 - 1)
    for delimiter in declared[1] if declared else _DELIMITERS:
        yield None, _split_records(name, text[declared.end() if declared else 0 :], delimiter)


def _split_records(name: str, text: str, delimiter: str) -> Iterator[tuple[str, ...]]:
    ran_out = False

    def read_lines() -> Iterator[str]:
        nonlocal ran_out
        yield from io.StringIO(text, newline="")
        ran_out = True

    for number, cells in enumerate(csv.reader(read_lines(), delimiter=delimiter, skipinitialspace=True), 1):
        # The reader asks for a line past the last only from inside a quoted cell.
        if ran_out and number > 1:
            raise InputError(
                f"{name} row {number}: a cell opens with a quotation mark that never closes",
                "Remove the mark or close it. If the file was cut short, save it again.",
            )
        yield tuple(cells)


def _read_workbook(name: str, content: bytes) -> Iterator[tuple[str, Iterator[tuple[str, ...]]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for worksheet in workbook.sheet_names:
            values = workbook.get_sheet_by_name(worksheet).to_python(skip_empty_area=False)
            yield worksheet, (tuple(map(_format_value, row)) for row in values)
    except CalamineError as error:
        raise InputError(
            f"{name} cannot be read as a workbook: {error}",
            "Save it again as .xlsx or CSV, with no password.",
        ) from error


def _format_value(value: object) -> str:
    """Dates come out in ISO form, and whole numbers without the `.0` that Excel does not show either."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
