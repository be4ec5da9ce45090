"""Reads a table however a person saved it: as CSV or TSV in any common encoding, or as a workbook."""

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
from lore_pipelines.text.files import read_bytes
from lore_pipelines.text.reasons import phrase

IsHeader = Callable[[Collection[str]], bool]
"""Decides whether a row is the header, given its cells as normalised by `to_column_name`."""

WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_DELIMITERS = ",;\t|"
_HEADER_WITHIN_ROWS = 50
_QUOTED_CELL = re.compile(r'(?<![^\0]) *+"((?:[^"]|"")*+)"([^\0\r\n]*+)')
"""A quoted cell and what follows its closing mark, in a row whose delimiters are replaced by NUL."""
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(?:\r\n|\n|\r)', re.IGNORECASE)


class NoHeaderError(InputError):
    """The file can be read, but it has no row that is the expected header."""


@dataclass(frozen=True)
class Row:
    number: int
    """The row number that Excel shows: empty rows count, and line breaks inside a cell do not."""
    cells: tuple[str, ...]
    """The cells, padded to at least the length of the header."""
    places: Mapping[str, Sequence[int]]
    """The indices in `cells` of each column name. A name may head several columns."""

    def get(self, column: str) -> str:
        """Returns the first non-empty cell of the named column, trimmed, or the empty string."""
        return next(iter(self.get_all(column)), "")

    def get_all(self, column: str) -> list[str]:
        """Returns the non-empty cells of a repeated column, such as Jira's `Comment`."""
        return [cell for place in self.places.get(column, ()) if (cell := self.cells[place].strip())]


@dataclass(frozen=True)
class Sheet:
    preamble: tuple[tuple[str, ...], ...]
    """The rows above the header."""
    header: tuple[str, ...]
    """The header cells as they are written in the file."""
    rows: Iterator[Row]
    """The non-empty rows below the header. They can be iterated only once."""
    worksheet: str | None
    """The name of the worksheet, if the file is a workbook."""


def to_column_name(cell: str) -> str:
    """Normalises a header cell: `Issue key`, ` issue-KEY ` and `issue_key` all become `issue_key`."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", cell).strip().casefold())


def read_table(path: Path, is_header: IsHeader, expected: str) -> Sheet:
    content = read_bytes(path, "Check the path, and close the file if it is open.")
    return parse_table(content, str(path), is_header, expected)


def parse_table(content: bytes, name: str, is_header: IsHeader, expected: str) -> Sheet:
    """Finds the header row and returns the table below it.

    Error messages refer to the file as `name`, and `expected` completes "has no header row with…".
    """
    is_workbook = content.startswith(WORKBOOK_SIGNATURES)
    tables = _read_workbook(name, content) if is_workbook else _read_text(name, content, is_header)
    for worksheet, records in tables:
        above: list[tuple[str, ...]] = []
        for cells in islice(records, _HEADER_WITHIN_ROWS):
            names = _to_names(cells)
            if is_header(names):
                return Sheet(tuple(above), cells, _number_rows(records, names, len(above) + 2), worksheet)
            above.append(cells)
    raise NoHeaderError(
        phrase("{name} has no header row with {expected}", name=name, expected=expected),
        phrase("Check that it is the right file."),
    )


def _to_names(cells: Iterable[str]) -> list[str]:
    return [to_column_name(cell[:200]) for cell in cells]


def _number_rows(records: Iterable[tuple[str, ...]], names: Sequence[str], first: int) -> Iterator[Row]:
    places: dict[str, list[int]] = {}
    for place, name in enumerate(names):
        places.setdefault(name, []).append(place)
    for number, cells in enumerate(records, first):
        if any(cell.strip() for cell in cells):
            yield Row(number, cells + ("",) * (len(names) - len(cells)), places)


def _read_text(
    name: str, content: bytes, is_header: IsHeader
) -> Iterator[tuple[None, Iterator[tuple[str, ...]]]]:
    """Yields the rows once for each possible delimiter. The caller keeps the split that has the header."""
    text = decode_text(content).lstrip("\ufeff").rstrip("\x1a")
    declared = _SEP_LINE.match(text)
    csv.field_size_limit(2**31 - 1)
    for delimiter in declared[1] if declared else _DELIMITERS:
        yield None, _split_records(name, text[declared.end() if declared else 0 :], delimiter, is_header)


def _split_records(name: str, text: str, delimiter: str, is_header: IsHeader) -> Iterator[tuple[str, ...]]:
    ran_out = has_header = False
    lines: list[str] = []

    def read_lines() -> Iterator[str]:
        nonlocal ran_out
        for line in io.StringIO(text, newline=""):
            lines.append(line)
            yield line
        ran_out = True

    for number, cells in enumerate(csv.reader(read_lines(), delimiter=delimiter, skipinitialspace=True), 1):
        # `csv.reader` asks for a line after the last one only when it is inside a quoted cell.
        is_unclosed = ran_out and number > 1
        # Above the header, the delimiter may be the wrong one.
        if is_unclosed or (has_header and lines[1:] and _swallows_rows("".join(lines), delimiter, is_header)):
            raise InputError(
                phrase(
                    "{name} row {number}: a cell opens with a quotation mark that never closes",
                    name=name,
                    number=number,
                ),
                phrase("Remove the mark or close it. If the file was cut short, save it again."),
            )
        has_header = has_header or is_header(_to_names(cells))
        lines.clear()
        yield tuple(cells)


def _swallows_rows(record: str, delimiter: str, is_header: IsHeader) -> bool:
    """Tells whether a quoted cell runs over a line's end to a mark that does not end a cell."""
    record = record.replace(delimiter, "\0")
    for cell in _QUOTED_CELL.finditer(record):
        if cell[2].strip() and "\0" in cell[1] and ("\n" in cell[1] or "\r" in cell[1]):
            # Where files were joined, the next one's header may follow the last cell at once.
            return not is_header(_to_names(record[cell.start(2) :].split("\0")))
    return False


def _read_workbook(name: str, content: bytes) -> Iterator[tuple[str, Iterator[tuple[str, ...]]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for worksheet in workbook.sheet_names:
            values = workbook.get_sheet_by_name(worksheet).to_python(skip_empty_area=False)
            yield worksheet, (tuple(map(_format_value, row)) for row in values)
    except CalamineError as error:
        raise InputError(
            phrase("{name} cannot be read as a workbook: {error}", name=name, error=str(error)),
            phrase("Save it again as .xlsx or CSV, with no password."),
        ) from error


def _format_value(value: object) -> str:
    """Formats a cell's value: dates in ISO form, and whole numbers without `.0`, as Excel shows them."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
