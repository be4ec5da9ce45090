import pytest

from tests.mail.compose import compose, deliver
from tests.mail.parsers.builders import write_pdf, write_zip


@pytest.mark.parametrize(
    ("file", "place"),
    [
        (
            ("a.zip", write_zip(("圖面/PRJ-26-1001_RevB.dwg", b"AC1032\0"), charset="cp950")),
            "attachment name",
        ),
        (("a.zip", write_zip(("鍍錫銅帶.dwg", b"AC1032\0"), charset="cp950")), "attachment name"),
        (("a.zip", write_zip(("a.txt", "镀锡铜带 200 kg"))), "attachment text"),
        (("a.pdf", write_pdf("Order", "For PRJ-26-1001")), "attachment text"),
    ],
    ids=["code in a packed name", "alias in a packed name", "packed text", "pdf"],
)
def test_what_is_inside_an_attachment_gives_the_project(file, place, tmp_path, add, build, lore):
    (seeds := tmp_path / "projects.csv").write_text(
        "code,title,status,responsibility,strong_aliases\nPRJ-26-1001,Strip,confirmed,owned,镀锡铜带", "utf-8"
    )
    lore("seeds", "import", seeds)
    add("mail", deliver(tmp_path / "inbox", a=compose("a", files=[file])))
    build()
    [hint] = lore.sql("SELECT project_code, signal, evidence FROM project_hints")
    assert (hint["project_code"], hint["signal"]) == ("PRJ-26-1001", "document")
    assert hint["evidence"].endswith(place)
