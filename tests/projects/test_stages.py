import random
from dataclasses import replace
from email.message import EmailMessage
from pathlib import Path

import pytest

from lore_pipelines.mail.records import COMMUNICATIONS, THREAD_MEMBERS, ThreadMember
from lore_pipelines.mail.threads.edits import split_thread
from lore_pipelines.matters.stages import HINTS
from lore_pipelines.projects import edits, hinting
from lore_pipelines.projects.matcher.hints import find_hints
from lore_pipelines.projects.matcher.scanner import Scanner
from lore_pipelines.projects.queries.project_cards import find_project_code
from lore_pipelines.projects.records import PROJECT_HINTS, Project, Responsibility
from lore_pipelines.projects.stages import MENTIONS
from lore_pipelines.projects.store import record_correction
from lore_pipelines.stages.build import build_stage
from lore_pipelines.stages.stage import WHOLE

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


def rebuild(home):
    """Builds the mentions and the hints in full, and returns their versions and counts before and after."""

    def read():
        receipts = [home.lake.read_receipts(stage.name) for stage in (MENTIONS, HINTS)]
        return [{name: (each.version, each.counts) for name, each in found.items()} for found in receipts]

    before = read()
    for stage in (MENTIONS, HINTS):
        list(build_stage(home, stage, force=True))
    return before, read()


@pytest.mark.parametrize("seed", range(2))
def test_mentions_and_hints_after_any_changes_equal_a_full_build(send, build, home, monkeypatch, seed):
    monkeypatch.setattr("lore_pipelines.projects.hinting._BATCH_SIZE", 4)
    monkeypatch.setattr("lore_pipelines.projects.mentions._BATCH_SIZE", 2)
    draw, codes = random.Random(seed), ["PRJ-26-1001", "PRJ-26-2002"]
    for code in codes:
        edits.add_project(home, Project(code, "", OWNED))
    build()
    # A reply may arrive before the message that it answers, which then joins two threads.
    for number in draw.sample(range(12), 12):
        text = " ".join(draw.sample([*codes, "PRJ-26-9999", "Fjord", "thanks", "ok"], 2))
        send(f"m{number}", draw.choice(["Jan", "Feb"]), text, answers=f"m{draw.randrange(number + 1) - 1}")
        member = draw.choice(home.lake.read(THREAD_MEMBERS, WHOLE))
        if (change := draw.randrange(5)) == 0:
            with home.ledger.write() as connection:
                record_correction(connection, member.communication_id, draw.choice([*codes, None]))
        elif change == 1 and member.parent_id:
            split_thread(home, member.communication_id)
        elif change == 2:
            edits.edit_project(home, codes[0], title=draw.choice(["Fjord", "Polaris"]))
        build()
        before, after = rebuild(home)
        assert before == after


def test_mail_that_leaves_the_archive_takes_its_mentions_and_hints_with_it(send, build, home):
    edits.add_project(home, Project("PRJ-26-1001", "", OWNED))
    send("other", "Jan", "PRJ-26-1001")
    build()
    kept = [mail for mail in home.lake.read(COMMUNICATIONS, "2026-01") if mail.subject != "rfq"]
    members = home.lake.read(THREAD_MEMBERS, WHOLE)
    reply = next(member for member in members if member.parent_id)
    alone = ThreadMember(reply.communication_id, reply.communication_id, *[None] * 4, reply.sent_at)
    left = [alone, *(member for member in members if member.thread_id != reply.thread_id)]
    for stage, table, partition, rows in [
        ("mail_archive", COMMUNICATIONS, "2026-01", kept),
        ("thread_membership", THREAD_MEMBERS, WHOLE, left),
    ]:
        receipt = home.lake.read_receipts(stage)[partition]
        sha256, size = home.lake.write(table, partition, rows)
        hashes, sizes = {**receipt.hashes, table.name: sha256}, {**receipt.sizes, table.name: size}
        home.lake.write_receipt(
            stage, partition, replace(receipt, version=sha256, hashes=hashes, sizes=sizes)
        )
    for stage in (MENTIONS, HINTS):
        list(build_stage(home, stage))
    hinted = [hint.communication_id for hint in home.lake.read(PROJECT_HINTS, WHOLE) if hint.project_code]
    assert hinted == [kept[0].id]
    before, after = rebuild(home)
    assert before == after


def test_a_new_reply_is_the_only_mail_scanned_and_its_thread_the_only_one_hinted(
    send, build, home, monkeypatch
):
    edits.add_project(home, Project("PRJ-26-1001", "", OWNED))
    build()
    scanned, hinted, scan = [], [], Scanner.scan
    monkeypatch.setattr(Scanner, "scan", lambda *given: scanned.append(given[1]) or scan(*given))
    monkeypatch.setattr(
        hinting, "find_hints", lambda members, *rest: hinted.extend(members) or find_hints(members, *rest)
    )
    send("again", "Mar", "好", answers="reply")
    build()
    assert (len(scanned), len(hinted)) == (1, 3)


def test_mail_with_no_sign_of_a_project_leaves_the_hints_as_they_are(send, build, home):
    edits.add_project(home, Project("Fjord", "", OWNED))
    build()
    written = Path(home.lake.locate(PROJECT_HINTS, WHOLE)).stat().st_mtime_ns
    send("again", "Mar", "好", answers="reply")
    assert build()["project_hints"] == [WHOLE]
    assert Path(home.lake.locate(PROJECT_HINTS, WHOLE)).stat().st_mtime_ns == written
    send("named", "Mar", "Fjord", answers="again")
    build()
    assert [hint.project_code for hint in home.lake.read(PROJECT_HINTS, WHOLE)] == ["Fjord"]
    before, after = rebuild(home)
    assert before == after
