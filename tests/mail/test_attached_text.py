import io
import struct
import subprocess
import sys

import openpyxl
import pytest

from lore_pipelines.mail.attached_text import AttachedText, TextKind, read_attached_texts
from lore_pipelines.mail.parsers import limits, ocr, scans
from lore_pipelines.mail.parsers.extracts import Piece
from lore_pipelines.mail.records import FILE_REFERENCES
from tests.mail.compose import compose, deliver
from tests.mail.parsers.builders import PNG, write_calendar, write_pdf, write_zip


@pytest.fixture
def receive(tmp_path, add, build, home):
    """Archives a mail with these files, if any, and returns the text of all attachments."""
    add("mail", deliver(tmp_path / "inbox"))

    def archive(*files):
        if files:
            deliver(tmp_path / "inbox", a=compose("a", files=files))
        build("mail_inventory", "mail_archive")
        return list(read_attached_texts(home.files, list(home.lake.read_all(FILE_REFERENCES))))

    return archive


def list_warnings(lore):
    return [str(row) for row in lore.sql("SELECT * FROM failures")]


def test_each_page_sheet_and_packed_file_is_read_back_with_its_place(receive):
    workbook = openpyxl.Workbook()
    workbook.active["A1"], workbook.create_sheet("Terms")["A1"] = "Bolt", "Net 30"
    workbook.save(sheets := io.BytesIO())
    assert receive(
        ("order.pdf", write_pdf("Order 7", "Sign here")),
        ("list.xlsx", sheets.getvalue()),
        ("note.txt", b" Call me "),
        ("all.zip", write_zip(("a/说明.txt", "请确认"), ("b.pdf", write_pdf("Terms")), charset="gbk")),
    ) == [
        AttachedText("order.pdf", 1, "Order 7", TextKind.DOCUMENT),
        AttachedText("order.pdf", 2, "Sign here", TextKind.DOCUMENT),
        AttachedText("list.xlsx", None, "Sheet\nBolt", TextKind.DOCUMENT),
        AttachedText("list.xlsx", None, "Terms\nNet 30", TextKind.DOCUMENT),
        AttachedText("note.txt", None, "Call me", TextKind.DOCUMENT),
        AttachedText("all.zip/a/说明.txt", None, "请确认", TextKind.DOCUMENT),
        AttachedText("all.zip/b.pdf", 1, "Terms", TextKind.DOCUMENT),
    ]


def test_an_attached_mail_is_marked_as_one(receive):
    [found] = receive(("old.eml", compose("old", text="Please quote.")))
    assert (found.kind, found.text.endswith("Please quote.")) == (TextKind.MESSAGE, True)


def test_files_for_programs_are_searched_but_not_read_as_prose(receive, build, lore):
    packed = write_zip(("bracket.dxf", "0\nSECTION"), ("run.log", "Please restart the gearbox"))
    files = [
        ("invite.dat", write_calendar()),
        ("ann.vcf", b"BEGIN:VCARD"),
        ("a.json", b"{}"),
        ("b.zip", packed),
    ]
    assert receive(*files) == []
    build()
    assert [len(lore("search", word)["results"]) for word in ("bracket", "gearbox")] == [1, 1]


def write_png(width, height):
    return PNG + struct.pack(">II", width, height)


@pytest.fixture
def install(monkeypatch):
    """Turns a stand-in for OCR on or off, which is off at first. It returns the pictures read so far."""
    pictures = []

    class Picture:
        def __init__(self, content):
            self.size = struct.unpack_from(">II", content, 16)

    def switch(is_installed):
        monkeypatch.setattr(ocr, "is_installed", lambda: is_installed)
        return pictures

    monkeypatch.setattr(ocr, "load_engine", lambda: None)
    monkeypatch.setattr(ocr, "open_pictures", lambda content: [(None, Picture(content))])
    monkeypatch.setattr(ocr, "read_picture", lambda picture: pictures.append(picture.size) or "Stop the line")
    monkeypatch.setattr(scans, "_read_scan", lambda _, page, __: Piece("Sign here", page, TextKind.PICTURE))
    switch(False)
    return switch


def test_installing_ocr_reads_the_pictures_already_archived_and_each_only_once(receive, install, build, lore):
    scan = write_png(800, 600)
    assert receive(("scan.png", scan), ("again.png", scan), ("fax.pdf", write_pdf(None))) == []
    [warning] = list_warnings(lore)
    assert "fax.pdf" in warning
    assert "`ocr` is not installed" in warning

    pictures = install(True)
    read = [
        AttachedText("scan.png", None, "Stop the line", TextKind.PICTURE),
        AttachedText("again.png", None, "Stop the line", TextKind.PICTURE),
        AttachedText("fax.pdf", 1, "Sign here", TextKind.PICTURE),
    ]
    assert (receive(), len(pictures), list_warnings(lore)) == (read, 1, [])
    assert build("mail_archive") == {"mail_archive": []}
    install(False)
    assert receive() == read


def test_logos_and_banners_are_not_read_but_a_screenshot_of_one_row_is(receive, install):
    install(True)
    sizes = {"logo.png": (800, 600), "a.png": (90, 90), "b.png": (600, 90), "silicone.png": (1200, 60)}
    found = receive(*[(name, write_png(*size)) for name, size in sizes.items()])
    assert [each.filename for each in found] == ["silicone.png"]


def test_pictures_past_the_limit_are_reported(receive, install, lore, monkeypatch):
    monkeypatch.setattr(limits, "PICTURES", 2)
    install(True)
    photos = [(f"{number}.png", write_png(800 + number, 600)) for number in range(3)]
    assert len(receive(*photos, ("more.zip", write_zip(*photos)))) == 4
    warnings = " ".join(list_warnings(lore))
    assert "only the first 2 of its 3 pictures" in warnings
    assert "2.png in it could not be read" in warnings


def test_doctor_says_whether_pictures_are_read(install, lore):
    assert "--extra ocr" in lore.call("doctor").out
    install(True)
    assert "rapidocr reads scans" in lore.call("doctor").out


def draw(*rows):
    from PIL import Image, ImageDraw, ImageFont

    page = Image.new("RGB", (900, 400), "white")
    for number, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            ImageDraw.Draw(page).text(
                (30 + 450 * column, 40 + 60 * number), cell, "black", ImageFont.load_default(30)
            )
    return page


def save(picture, format, **options):
    picture.save(content := io.BytesIO(), format, **options)
    return content.getvalue()


@pytest.mark.slow
def test_real_ocr_reads_scans_however_they_lie_and_a_sync_with_nothing_new_does_not_load_it(
    receive, lore, home
):
    page = draw(["Please send the report for the bracket."], ["Deadline", "14 April 2026"])
    found = receive(
        ("shot.png", save(page, "PNG")),
        ("side.jpg", save(page.rotate(90, expand=True), "JPEG")),
        ("scan.pdf", save(page.rotate(180), "PDF")),
        ("all.zip", write_zip(("fax.tif", save(draw(), "TIFF", save_all=True, append_images=[page.copy()])))),
        ("broken.png", write_png(800, 600)),
    )
    text = "Please send the report for the bracket.\nDeadline\t14 April 2026"
    places = [("shot.png", None), ("side.jpg", None), ("scan.pdf", 1), ("all.zip/fax.tif", 2)]
    assert found == [AttachedText(name, number, text, TextKind.PICTURE) for name, number in places]
    lore("sync")
    assert ["broken.png" in warning for warning in list_warnings(lore)] == [True]
    assert len(lore("search", "bracket")["results"]) == 1

    script = "import sys; from lore_pipelines.cli.main import run; run(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, "--home", home.root, "sync"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "lore_pipelines.mail.stages" in loaded
    assert not {"rapidocr", "cv2", "PIL", "icalendar", "opencc"} & set(loaded)
