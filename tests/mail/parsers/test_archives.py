import io
import struct
import zipfile
import zlib

import pytest

from lore_pipelines.mail.parsers import extract_document_text, limits, parse_message
from tests.mail.parsers.builders import write_message, write_pdf, write_zip
from tests.mail.parsers.test_documents import write_docx, write_xlsx

NOTE = ("note.txt", "Please confirm.")


def read(content, name="files.zip"):
    """Returns the names in an archive, the text by name, and the warnings."""
    [part] = parse_message(write_message("Hi", (name, content))).parts
    found = extract_document_text(part)
    texts = {each.member: found.text[each.start : each.end] for each in found.outline.sections}
    return list(found.outline.members), texts, list(found.explain(part))


def test_every_file_is_named_and_those_with_text_are_read():
    clutter = [("parts/", ""), ("__MACOSX/._note.txt", "\0"), ("parts/Thumbs.db", "\0")]
    files = [("parts\\cover.dwg", b"AC1032\0"), ("order.pdf", write_pdf("Order 7")), NOTE]
    assert read(write_zip(*clutter, *files)) == (
        ["parts/cover.dwg", "order.pdf", "note.txt"],
        {"order.pdf": "Order 7", "note.txt": "Please confirm."},
        [],
    )


@pytest.mark.parametrize(
    ("name", "charset"),
    [
        ("询价单.txt", "gbk"),
        ("模具.txt", "gbk"),
        ("圖紙/說明.txt", "gbk"),
        ("報價單.txt", "cp950"),
        ("功能許可.txt", "cp950"),
        ("見積書.txt", "cp932"),
        ("Prüfbericht.txt", "cp850"),
        ("图纸.txt", "utf8"),
        ("Чертеж.txt", "utf8"),
    ],
)
def test_names_are_read_in_the_charset_of_the_computer_that_packed_them(name, charset):
    assert read(write_zip((name, "x"), charset=charset))[0] == [name]


def test_a_name_that_the_archive_also_gives_in_unicode_is_taken_from_there():
    entry, value = (
        zipfile.ZipInfo("__.txt"),
        struct.pack("<BI", 1, zlib.crc32(b"__.txt")) + "도면.txt".encode(),
    )
    entry.extra = struct.pack("<HH", 0x7075, len(value)) + value
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr(entry, "x")
    assert read(packed.getvalue())[0] == ["도면.txt"]


def test_an_archive_is_not_taken_for_the_workbook_that_it_holds():
    packed = write_zip(("prices.xlsx", write_xlsx(A1="Bolt")), method=zipfile.ZIP_STORED)
    assert read(packed)[1] == {"prices.xlsx": "Sheet\nBolt"}


def test_a_mail_in_an_archive_is_read_with_its_attachments():
    _, texts, _ = read(write_zip(("old.eml", write_message("See the list", ("list.txt", b"Two bolts")))))
    assert texts["old.eml"].endswith("See the list")
    assert texts["old.eml/list.txt"] == "Two bolts"


def test_archives_are_opened_three_deep_and_a_deeper_one_is_reported():
    packed = write_zip(NOTE)
    for name in ("c.zip", "b.zip", "a.zip"):
        packed = write_zip((name, packed), NOTE)
    _, texts, [warning] = read(packed)
    assert set(texts) == {"note.txt", "a.zip/note.txt", "a.zip/b.zip/note.txt"}
    assert "a.zip/b.zip/c.zip in it could not be read: archives are nested" in warning


def lock_first(packed):
    flags = packed.index(b"PK\x01\x02") + 8
    return packed[:flags] + b"\1" + packed[flags + 1 :]


@pytest.mark.parametrize(
    ("packed", "reason"),
    [
        (lock_first(write_zip(("bad.txt", "secret"), NOTE)), "needs a password"),
        (write_zip(("bad.txt", "sound"), NOTE, method=0).replace(b"sound", b"wrong"), "damaged"),
        (write_zip(("bad.txt", "a" * 2 * limits.MEGABYTE), NOTE), "unpacks to more than 1 MB"),
        (write_zip(("bad.txt", b"Rar!\x1a\x07\0"), NOTE), "this is rar"),
    ],
    ids=["encrypted", "damaged", "bomb", "rar"],
)
def test_a_file_that_cannot_be_read_is_named_and_the_others_are_read(packed, reason, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", limits.MEGABYTE)
    names, texts, [warning] = read(packed)
    assert (names, list(texts)) == (["bad.txt", "note.txt"], ["note.txt"])
    assert warning.startswith("files.zip is kept, but bad.txt in it could not be read")
    assert reason in warning


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"Rar!\x1a\x07\0", "this is rar"),
        (b"7z\xbc\xaf\x27\x1c\0", "this is 7z"),
        (write_zip(NOTE)[:40], "damaged"),
        (write_zip(NOTE, method=zipfile.ZIP_BZIP2), "other than Deflate"),
    ],
    ids=["rar", "7z", "cut short", "bzip2"],
)
def test_an_archive_that_is_not_opened_is_reported(content, reason):
    _, texts, [warning] = read(content, "files.dat")
    assert (texts, warning.startswith("files.dat is kept"), reason in warning) == ({}, True, True)


def test_the_documents_in_an_archive_share_one_limit(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", limits.MEGABYTE)
    document = write_docx("<w:t>Hi</w:t>" + " " * 400_000)
    _, texts, [warning] = read(write_zip(*[(f"{number}.docx", document) for number in range(9)]))
    assert list(texts) == ["0.docx", "1.docx"]
    assert "6.docx and 2 more in it" in warning


def test_files_past_the_limit_on_their_number_are_reported(monkeypatch):
    monkeypatch.setattr(limits, "ARCHIVE_MEMBERS", 1)
    names, texts, [warning] = read(write_zip(NOTE, ("more.txt", "More")))
    assert (names, list(texts), "more than 1 files" in warning) == (["note.txt"], ["note.txt"], True)


def test_a_long_drawing_does_not_crowd_out_a_letter(monkeypatch):
    monkeypatch.setattr(limits, "TEXT_CHARACTERS", 100)
    _, texts, [warning] = read(write_zip(("cover.dxf", "0\nLINE\n" * 99), NOTE))
    assert (texts["note.txt"], "only the first 100" in warning) == ("Please confirm.", True)
