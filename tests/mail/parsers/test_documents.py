import io
import zipfile
from datetime import date

import openpyxl
import pytest

from lore_pipelines.mail.parsers import extract_document_text, limits, parse_message
from tests.mail.parsers.builders import PNG, write_calendar, write_message, write_pdf, write_zip

PDF = write_pdf("Quote Q-17")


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
SLIDES = [
    (f"ppt/slides/slide{n}.xml", f"<a:t>{text}</a:t>") for n, text in [(10, "Next steps"), (2, "Agenda")]
]
PARAGRAPH = '<w:p><w:r><w:t>报</w:t></w:r><w:r><w:t xml:space="preserve">价 R&amp;D</w:t></w:r></w:p>'


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (PDF, "Quote Q-17"),
        (write_docx(f"{PARAGRAPH}<w:tr>{CELL.format('A')}{CELL.format(2)}</w:tr>"), "报价 R&D\nA\t2"),
        (write_xlsx(A1="夹具", B1=1200, C1=date(2024, 3, 1)), "Sheet\n夹具\t1200\t2024-03-01"),
        ("请确认报价".encode("gbk"), "请确认报价"),
        (write_zip(("ppt/presentation.xml", ""), *SLIDES), "Agenda\nNext steps"),
        (PNG, None),
    ],
    ids=["pdf", "docx", "xlsx", "text", "pptx", "image"],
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


def test_a_damaged_calendar_is_reported_and_can_still_be_searched():
    text, [warning] = read(write_calendar("SUMMARY:Audit", "DTSTART:soon"))
    assert "Audit" in text
    assert "the calendar is damaged" in warning


def test_a_calendar_gives_the_words_that_a_person_would_read():
    lines = (
        "SUMMARY:Audit\\, line 2",
        "DTSTART:20260310T020000Z",
        "LOCATION:Hall 3",
        "DESCRIPTION:Bring gauges",
    )
    text, warnings = read(write_calendar(*lines, "ATTENDEE;CN=Ida:mailto:ida@example.com"))
    assert text == "Audit, line 2\n2026-03-10 02:00 +0000\nHall 3\nIda <ida@example.com>\nBring gauges"
    assert not warnings
