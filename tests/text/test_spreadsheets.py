import io
from datetime import date

import openpyxl
import pytest

from lore_pipelines.errors import InputError
from lore_pipelines.text.spreadsheets import NoHeaderError, parse_table


def read(content):
    return list(
        parse_table(content, "t.csv", lambda names: {"issue_key", "title"} <= set(names), "keys").rows
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_a_table_reads_the_same_in_any_encoding_and_with_any_delimiter(encoding, delimiter):
    text = 'Issue key|Title\r\nA-1|"储能软连接, 第二版; 报价"\r\n'.replace("|", delimiter)
    assert [row.get("title") for row in read(text.encode(encoding))] == ["储能软连接, 第二版; 报价"]


@pytest.mark.parametrize(
    ("title", "encoding"),
    [("Müller Gehäuse", "cp1252"), ("Größe", "cp1252"), ("钣金", "gbk"), ("Смета", "cp1251")],
)
def test_one_short_cell_is_enough_to_tell_the_code_page(title, encoding):
    assert read(f"issue key;title\nA-1;{title}\n".encode(encoding))[0].get("title") == title


def test_rows_have_the_numbers_that_excel_shows():
    rows = read(b'sep=;\nMy export, March\n\nIssue key;Title\nA-1;"two\nlines"\n;\nA-2\n')
    assert [(row.number, row.get("title")) for row in rows] == [(4, "two\nlines"), (6, "")]


def test_repeated_columns_and_huge_cells_are_kept():
    (row,) = read(b"Issue key,Title,Comment,Comment,Comment\nA-1," + b"x" * 200_000 + b",,one,two")
    assert (len(row.get("title")), row.get_all("comment")) == (200_000, ["one", "two"])


def test_a_workbook_is_searched_for_the_sheet_and_its_values_read_as_shown():
    workbook = openpyxl.Workbook()
    sheet = workbook.create_sheet("second")
    sheet["B3"], sheet["C3"], sheet["B4"], sheet["C4"] = "Issue key", "Title", 905209, date(2026, 3, 4)
    workbook.save(content := io.BytesIO())
    (row,) = read(content.getvalue())
    assert (row.number, row.get("issue_key"), row.get("title")) == (4, "905209", "2026-03-04")


def test_an_unclosed_quote_does_not_swallow_the_rows_after_it():
    with pytest.raises(InputError, match="row 2: a cell opens with a quotation mark"):
        read(b'issue key,title\nA-1,"open\nA-2,lost\n')


def test_other_files_are_refused_by_name():
    with pytest.raises(NoHeaderError, match=r"t\.csv has no header row with keys"):
        read(b"a,b\n1,2\n")
    with pytest.raises(InputError, match="cannot be read as a workbook"):
        read(b"PK\x03\x04 cut short")


@pytest.mark.parametrize("later", [b'A-3,"quoted"', b'A-3,a 2" pipe', b'A-3,"open too'])
def test_a_stray_quote_is_not_closed_by_one_in_a_later_row(later):
    with pytest.raises(InputError, match="row 2: a cell opens with a quotation mark"):
        read(b'issue key,title\nA-1,"open\nA-2,lost\n' + later)


def test_cells_of_several_lines_and_loose_quotes_within_one_line_are_read():
    (row,) = read(b'body;issue key;title\n"a, b;\n""c""" ;A-1;"Hot" pump\n')
    assert (row.get("body"), row.get("title")) == ('a, b;\n"c"', "Hot pump")
