import io
import zipfile
from datetime import date

import openpyxl
import pytest

from lore_pipelines.mail.parsers import extract_document_text, limits, parse_message
from tests.mail.parsers.builders import PNG, write_message

PDF = b"""%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj
2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj
4 0 obj<</Length 38>>stream
BT /F 12 Tf 9 99 Td (Quote Q-17) Tj ET
endstream endobj
trailer<</Root 1 0 R>>"""


def write_docx(body):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", f"<w:document><w:body>{body}</w:body></w:document>")
    return file.getvalue()


def write_xlsx(**cells):
    workbook = openpyxl.Workbook()
    for name, value in cells.items():
        workbook.active[name] = value
    workbook.save(file := io.BytesIO())
    return file.getvalue()


def read(content):
    [part] = parse_message(write_message("Hi", ("file.dat", content))).parts
    found = extract_document_text(part)
    return found.text, list(found.explain(part))


CELL = "<w:tc><w:p><w:r><w:t>{}</w:t></w:r></w:p></w:tc>"
PARAGRAPH = '<w:p><w:r><w:t>报</w:t></w:r><w:r><w:t xml:space="preserve">价 R&amp;D</w:t></w:r></w:p>'


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (PDF, "Quote Q-17"),
        (write_docx(f"{PARAGRAPH}<w:tr>{CELL.format('A')}{CELL.format(2)}</w:tr>"), "报价 R&D\nA\t2"),
        (write_xlsx(A1="夹具", B1=1200, C1=date(2024, 3, 1)), "Sheet\n夹具\t1200\t2024-03-01"),
        ("请确认报价".encode("gbk"), "请确认报价"),
        (PNG, None),
    ],
    ids=["pdf", "docx", "xlsx", "text", "image"],
)
def test_documents_give_their_text_whatever_they_are_called(content, text):
    assert read(content) == (text, [])


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (PDF[:30], "could not be read"),
        (write_docx("a" * 2 * limits.MEGABYTE), "unpacks to more"),
        (write_xlsx(A1=1, XFD1048576=2), "cells"),
    ],
    ids=["damaged", "zip bomb", "vast sheet"],
)
def test_a_document_that_is_damaged_or_past_a_limit_is_reported(content, reason, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", limits.MEGABYTE)
    text, [warning] = read(content)
    assert (text, reason in warning) == (None, True)
