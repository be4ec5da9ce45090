"""Reads the text of Word, Excel and PowerPoint files."""

import io
import re
import zipfile
from collections.abc import Iterator
from datetime import datetime, time

from lore_pipelines.mail.parsers import limits
from lore_pipelines.mail.parsers.archives import open_zip, unpack
from lore_pipelines.mail.parsers.extracts import Cost, Piece, Tally
from lore_pipelines.text.word_files import read_markup

_SLIDE = re.compile(r"ppt/slides/slide(\d{1,9})\.xml")
_WORD_PARTS = re.compile(r"word/(?:document|header|footer|footnotes|endnotes|comments)\d*\.xml")
_CELL = re.compile(rb"""<(?:\w{1,9}:)?c\s[^<>]{0,200}?\br=["']([A-Z]{1,3})(\d{1,9})["'][^<>]*+(?<!/)>""")


def read_docx(content: bytes, tally: Tally) -> Iterator[Piece]:
    with open_zip(content) as archive:
        names = sorted(
            filter(_WORD_PARTS.fullmatch, archive.namelist()), key=lambda name: "document" not in name
        )
        yield Piece("\n".join(_read_markup(archive, name, tally) for name in names))


def read_slides(content: bytes, tally: Tally) -> Iterator[Piece]:
    with open_zip(content) as archive:
        slides = sorted(
            (int(found[1]), found[0]) for found in map(_SLIDE.fullmatch, archive.namelist()) if found
        )
        for page, (_, name) in enumerate(slides, 1):
            yield Piece(_read_markup(archive, name, tally), page)


def _read_markup(archive: zipfile.ZipFile, name: str, tally: Tally) -> str:
    return read_markup(unpack(archive, archive.getinfo(name), tally))


def read_workbook(content: bytes, tally: Tally) -> Iterator[Piece]:
    from python_calamine import CalamineWorkbook

    if content.startswith(b"PK"):
        _count_cells(content, tally)
    with CalamineWorkbook.from_filelike(io.BytesIO(content)) as workbook:
        for name in workbook.sheet_names:
            lines, length = [name], 0
            for row in workbook.get_sheet_by_name(name).to_python():
                if line := "\t".join(map(_format_cell, row)).strip():
                    lines.append(line)
                    if (length := length + len(line)) > limits.TEXT_CHARACTERS:
                        break
            yield Piece("\n".join(lines))


def _count_cells(content: bytes, tally: Tally) -> None:
    """Refuses a sheet with far-apart cells, as calamine allocates the whole rectangle between them."""
    with open_zip(content) as archive:
        for entry in archive.infolist():
            if "/media/" in entry.filename:
                continue
            rows = columns = 0
            for cell in _CELL.finditer(unpack(archive, entry, tally)):
                rows = max(rows, int(cell[2]))
                columns = max(columns, sum((letter - 64) * 26**at for at, letter in enumerate(cell[1][::-1])))
            tally.spend(Cost.CELLS, rows * columns)


def _format_cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value)
