from email.message import EmailMessage

import pytest

from lore_pipelines.projects import edits
from lore_pipelines.projects.queries.project_cards import find_project_code
from lore_pipelines.projects.records import Project, Responsibility
from lore_pipelines.projects.store import record_correction

OWNED = Responsibility.OWNED


@pytest.fixture
def send(tmp_path, add):
    folder = tmp_path / "mail"
    folder.mkdir()

    def write(name, month, text, *, answers=None, attachment=None):
        message = EmailMessage()
        message["From"], message["To"], message["Subject"] = "fang@a.example", "lin@b.example", name
        message["Message-ID"], message["Date"] = f"<{name}@a.example>", f"15 {month} 2026 09:00:00 +0800"
        if answers:
            message["In-Reply-To"] = f"<{answers}@a.example>"
        message.set_content(text)
        if attachment:
            message.add_attachment(b"drawing", "application", "octet-stream", filename=attachment)
        (folder / f"{name}.eml").write_bytes(bytes(message))

    write("rfq", "Jan", "请对ＰＲＪ－２６－０１００１报价")
    write("reply", "Feb", "收到", answers="rfq")
    write("drawing", "Mar", "见附件", attachment="图纸_PRJ-26-2002_B.dwg")
    write("stranger", "Mar", "新项目PRJ-26-9999")
    add("mail", folder)
    return write


def read_hints(lore):
    rows = lore.sql(
        "SELECT subject, project_hints.project_code, signal"
        " FROM communications LEFT JOIN project_hints ON communication_id = id"
    )
    return {row["subject"]: (row["project_code"], row["signal"]) for row in rows}


def test_importing_seeds_picks_up_the_mail_that_was_there_and_creates_nothing_else(
    send, build, lore, home, add, tmp_path
):
    (tmp_path / "vault").mkdir()
    (tmp_path / "vault/2026-01-05.md").write_text("[[PRJ-26-1001 硬排]] [[PRJ-26-2002]]", encoding="utf-8")
    add("vault", tmp_path / "vault")
    assert build()["project_mentions"] == []
    assert lore("seeds", "extract")["undecided"] == 2
    home.seed_path.write_bytes(home.seed_path.read_bytes().replace(b"candidate,", b"confirmed,owned"))
    assert build()["projects"] == []
    lore("seeds", "import")
    assert read_hints(lore) == {
        "rfq": ("PRJ-26-1001", "variant"),
        "reply": ("PRJ-26-1001", "thread"),
        "drawing": ("PRJ-26-2002", "document"),
        "stranger": (None, None),
    }
    assert [project["code"] for project in lore("project", "list")["projects"]] == [
        "PRJ-26-1001",
        "PRJ-26-2002",
    ]
    assert lore("project", "show", "prj-26-1001")["hints"] == {"variant": 1, "thread": 1}
    assert lore("project", "add", "PRJ-26-9999", "--responsibility", "observed")["title"] == "PRJ-26-9999"
    assert read_hints(lore)["stranger"] == ("PRJ-26-9999", "code")


def test_new_mail_a_correction_or_a_new_responsibility_does_not_rescan_the_archive(send, build, home, lore):
    edits.add_project(home, Project("PRJ-26-1001", "", OWNED, variants=("NV-7",)))
    assert build()["project_mentions"] == ["2026-01", "2026-02", "2026-03"]
    send("more", "Feb", "NV-7")
    assert build()["project_mentions"] == ["2026-02"]
    code = find_project_code(home, "nv-07")
    assert (code, find_project_code(home, "NV-8")) == ("PRJ-26-1001", None)
    assert len(lore("search", "fang", "--project", "nv-07")["results"]) == 3

    edits.edit_project(home, code, responsibility=Responsibility.OBSERVED)
    with home.ledger.write() as connection:
        record_correction(connection, lore.sql("FROM communications WHERE subject = 'rfq'")[0]["id"], None)
    assert build()["project_mentions"] == []
    assert [read_hints(lore)[name] for name in ("rfq", "reply")] == [(None, "correction"), (None, None)]

    edits.remove_project(home, code)
    build()
    assert read_hints(lore)["more"] == (None, None)
