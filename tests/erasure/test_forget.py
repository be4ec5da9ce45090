import shutil
import sqlite3
import sys

import pytest

from lore_pipelines.operations.doctor import check_home
from tests.erasure.conftest import FROM_ZOE, SECRETS, ZOE, catch_up
from tests.erasure.traces import find_traces
from tests.mail.compose import compose, deliver, to_mbox
from tests.matters.scenario import BAR, CLAMP, ME


def list_subjects(lore):
    return sorted(row["subject"] for row in lore.sql("SELECT subject FROM communications"))


def list_faults(home):
    return [check for check in check_home(home) if not check.ok]


@pytest.mark.both_databases
@pytest.mark.parametrize("by", ["mail", "address", "source"])
def test_no_byte_of_the_home_has_the_words_afterwards(user, secret, matter, lore, by):
    task = lore("matter", "show", matter)["tasks"][0]["id"]
    lore("task", "edit", task, "--due", "2026-03-20")
    lore("mail", "correct", secret, "--summary", "Zoe Quill wants the xylofrob")
    lore("calendar", "--out", user.inbox.with_name("dates.ics"))
    for each in SECRETS:
        assert find_traces(user.home.root, each)

    lore("forget", f"--{by}", {"mail": secret[:10], "address": ZOE.upper(), "source": "inbox"}[by], "--yes")

    assert find_traces(user.home.root, *SECRETS) == []
    assert list_subjects(lore) == ([] if by == "source" else [f"{CLAMP} clamp order"])
    assert list_faults(user.home) == []
    assert (user.inbox / "xylofrob.eml").exists()


def test_an_open_or_rejected_proposal_loses_its_quotations(user, secret, lore):
    user.receive("vornix", f"{CLAMP} jabbervok crack", "quality_issue", on=4, due=9, From=FROM_ZOE)
    user.receive("stray", "qwizzlat without a Project", "rfq", on=5, due=9, From=FROM_ZOE)
    catch_up(user)
    rejected = next(each for each in user.queue if "jabbervok" in each.title)
    lore("review", "reject", rejected.id)
    row = next(
        each for each in lore("today", "--on", "2026-03-06")["items"] if secret in each["communication_ids"]
    )
    lore("today", "done", row["id"])

    lore("forget", "--address", ZOE, "--yes")

    assert find_traces(user.home.root, *SECRETS) == []
    assert [each.project_code for each in user.queue] == [CLAMP]
    assert lore("review", "show", rejected.id)["status"] == "rejected"
    assert lore("intake", "list")["items"] == []


def test_a_matter_keeps_its_work_and_says_that_evidence_was_erased(user, secret, matter, lore):
    before = lore("matter", "show", matter)
    lore("task", "add", "Ring the plating shop", "--matter", matter)

    report = lore("forget", "--mail", secret, "--yes")

    after = lore("matter", "show", matter)
    assert report["matters"] == [matter]
    assert (after["deadline"], after["links"]) == (before["deadline"], [])
    assert [task["due"] for task in after["tasks"]] == [before["tasks"][0]["due"], None]
    assert after["tasks"][1]["title"] == "Ring the plating shop"
    assert [each["title"] for each in after["documents"]] == ["terms.txt"]
    assert [each["kind"] for each in after["timeline"]].count("evidence_erased") == 1
    assert "Evidence was erased" in lore.call("matter", "show", matter).out


def test_typed_text_loses_a_quotation_and_the_address_and_is_listed_for_a_rare_word(user, matter, lore):
    for title in (
        f"请联系{ZOE}确认",
        "Check that the jabbervok tolerance is 0.2 mm first",
        "Ask for qwizzlat bar",
    ):
        lore("task", "add", title, "--matter", matter)

    report = lore("forget", "--address", ZOE, "--yes")

    titles = [task["title"] for task in lore("matter", "show", matter)["tasks"][1:]]
    assert titles == ["请联系[erased]确认", "Check that [erased] first", "Ask for qwizzlat bar"]
    assert [each["text"] for each in report["other_records"]] == ["Ask for qwizzlat bar"]


def test_a_dry_run_and_a_refusal_erase_nothing(user, secret, matter, lore):
    before = find_traces(user.home.root, "xylofrob"), lore("matter", "show", matter)

    plan = lore("forget", "--mail", secret, "--dry-run")
    in_json, piped = lore.call("-J", "forget", "--mail", secret), lore.call("forget", "--mail", secret)

    assert (in_json.status, in_json.out, piped.status) == (2, "", 2)
    assert "--yes" in in_json.error["suggestion"]
    assert "qwizzlat" in piped.out
    assert (find_traces(user.home.root, "xylofrob"), lore("matter", "show", matter)) == before
    done = lore("forget", "--mail", secret, "--yes")
    for name in (
        "messages",
        "files",
        "model_answers",
        "documents",
        "matters",
        "cleaned",
        "kept_shared_files",
    ):
        assert plan[name] == done[name]
        assert plan[name]


@pytest.mark.parametrize(("answer", "left"), [("n", 2), ("y", 1)])
def test_a_terminal_is_asked_first(user, secret, lore, monkeypatch, answer, left):
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("click.termui.visible_prompt_func", lambda _: answer)
    assert "This would erase" in lore.call("forget", "--mail", secret).out
    assert len(list_subjects(lore)) == left


def test_an_address_covers_mail_to_it_and_future_mail(user, lore, build):
    user.send("answer", "Our price", to=ZOE.title(), on=4)
    user.send("blind", "For your eyes", Bcc=ZOE, on=4)
    user.send("other", "Not hers", to=f"x{ZOE}", on=4)
    user.receive("listed", "A question", From="Zoe via Users <users@list.example>", Reply_To=ZOE, on=4)
    catch_up(user)

    report = lore("forget", "--address", f"Zoe <{ZOE}>", "--yes")
    user.receive("later", "One more", From=FROM_ZOE, on=9)
    build()

    assert (report["from_address"], report["to_address"]) == (2, 2)
    assert list_subjects(lore) == ["Not hers", f"{CLAMP} clamp order"]
    assert user.home.lake.read_receipts("mail_inventory")["inbox"].counts["skipped_as_erased"] == 5


def test_erased_mail_is_not_imported_again_until_the_marks_are_lifted(
    user, secret, lore, add, build, tmp_path
):
    raw = (user.inbox / "xylofrob.eml").read_bytes()
    renamed = raw.replace(b"<xylofrob@example.com>", b"<export-1@example.com>")
    listed = raw.replace(b"Subject: ", b"Subject: [list] ").replace(b"\n", b"\r\n")
    (tmp_path / "old.mbox").write_bytes(to_mbox(raw, renamed, listed))
    number = lore("forget", "--mail", secret, "--yes")["erasure"]
    add("mail", tmp_path / "old.mbox")
    shutil.rmtree(user.home.root / "lake")
    user.configure()
    catch_up(user)

    assert find_traces(user.home.root, *SECRETS) == []
    assert lore("forget", "--mail", secret, "--yes")["already_erased"]
    assert [each["id"] for each in lore("forget", "--list")["erasures"]] == [number]
    lore("forget", "--lift", number)
    build()
    assert len(list_subjects(lore)) == 4


def test_a_copy_under_another_message_id_goes_too_but_another_mail_with_that_id_stays(user, secret, lore):
    raw = (user.inbox / "xylofrob.eml").read_bytes()
    deliver(user.inbox, copy=raw.replace(b"<xylofrob@example.com>", b"<export-1@example.com>"))
    deliver(user.inbox, twin=compose("xylofrob", "03 Mar 2026", subject="Lunch", text="clamp"))
    catch_up(user)
    assert lore("forget", "--mail", secret, "--yes")["messages"] == 2
    assert list_subjects(lore) == ["Lunch", f"{CLAMP} clamp order"]


def test_a_source_leaves_what_another_source_or_an_upload_has(user, matter, lore, add, tmp_path):
    shared = (user.inbox / "clamp.eml").read_bytes()
    add("mail", deliver(tmp_path / "other", clamp=b"Received: by relay\n" + shared))
    (tmp_path / "mine.txt").write_bytes("The jabbervok tolerance is 0.2 mm. 鲸鱼紫罗兰的公差".encode())
    lore("document", "add", tmp_path / "mine.txt", "--matter", matter)
    catch_up(user)
    user.model.asked.clear()
    lore("source", "remove", "inbox")

    report = lore("forget", "--source", "inbox", "--yes")
    catch_up(user)

    assert (report["messages"], report["kept_in_other_sources"]) == (1, 1)
    assert lore.sql("SELECT source FROM mail_locations") == [{"source": "other"}]
    assert {each["title"] for each in lore("document", "list")["items"]} == {"terms.txt", "mine.txt"}
    assert [each["kind"] for each in lore("search", "jabbervok", "--kind", "all")["results"]] == ["document"]
    assert find_traces(user.home.root, "xylofrob", "vornix") == []
    assert user.model.asked == []
    assert list_faults(user.home) == []


def test_mail_that_quotes_it_stays_and_is_listed(user, secret, lore):
    quoted = "> xylofrob This is xylofrob about rfq. Please\n> settle rfq of xylofrob by 2026-03-13."
    reply = compose("reply", "05 Mar 2026", text=f"clamp\n\nZoe wrote:\n{quoted}", From=ME)
    raw = (user.inbox / "xylofrob.eml").read_bytes()
    forward = compose("forward", "05 Mar 2026", text="clamp", files=[("from-her.eml", raw)], From=ME)
    deliver(user.inbox, reply=reply, forward=forward, hint=compose("hint", text=f"clamp Write to {ZOE}."))
    user.readings["clamp"] = user.readings["clamp"].model_copy(update={"relevant": False})
    catch_up(user)

    report = lore("forget", "--address", ZOE, "--yes")

    listed = {each["subject"]: each["reason"] for each in report["quoting_mail"]}
    assert listed == {"reply": "quotes it", "forward": "quotes it", "hint": "names the address"}
    assert "scripted" in " ".join(report["not_reached"])
    assert "Backups" in report["not_reached"][0]
    assert list_faults(user.home) == []
    for each in report["quoting_mail"]:
        lore("forget", "--mail", each["id"], "--yes")
    assert find_traces(user.home.root, *SECRETS) == []


def test_the_rest_of_a_thread_is_proposed_again_without_the_mail(user, secret, lore):
    user.receive("follow", f"{BAR} sizes", "rfq", on=6, due=20, re="xylofrob")
    catch_up(user)
    user.model.asked.clear()
    lore("forget", "--mail", secret, "--yes")
    item = next(each for each in user.queue if each.project_code == BAR)
    assert {change.communication_id for change in user.changes(item)} == {user.ids["follow"]}
    assert lore("review", "approve", item.id)["status"] == "approved"
    # The reply's own In-Reply-To header has the name of the mail.
    assert find_traces(user.home.root, "about xylofrob", "is xylofrob", "of xylofrob", *SECRETS[1:]) == []
    catch_up(user)
    assert user.model.asked == []


def test_copies_and_leftovers_inside_the_home_go_too(user, secret, matter, lore, tmp_path):
    home = user.home
    backup = lore("backup", tmp_path / "before.zip")["path"]
    for each in (home, lore.home):
        each.ledger.close()
    lore("restore", backup, "--replace")
    home.ledger.copy_to(home.root / "backups" / "ledger-before-0012.sqlite")
    home.files.put("The  jabbervok tolerance is 0.2 mm.\n\n鲸鱼紫罗兰的公差".encode())
    home.files.put(b'{"sections":[],"members":["vornix-c.txt"]}')
    home.files.folder.write("_drafts/half", b"xylofrob")
    (home.root / "logs").mkdir()
    (home.root / "logs" / "fetch.log").write_text("ValueError: xylofrob")

    report = lore("forget", "--mail", secret, "--yes")

    assert find_traces(home.root, *SECRETS) == []
    (replaced,) = report["replaced_homes"]
    with sqlite3.connect(f"{replaced}/ledger.sqlite") as old:
        assert old.execute("SELECT code FROM matters").fetchall() == [(matter,)]
    old.close()
    assert lore("backup", tmp_path / "after.zip")["lost_files"] == []


def test_an_unreadable_file_goes_with_its_source(user, lore):
    (user.inbox / "broken.eml").write_bytes(b"\x01\x02 plumbixor")
    catch_up(user)
    assert find_traces(user.home.root, "plumbixor")
    lore("forget", "--source", "inbox", "--yes")
    assert find_traces(user.home.root, "plumbixor", "broken.eml") == []


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ([], 2, "--source"),
        (["--mail", "a", "--mail", "b"], 2, "one thing"),
        (["--mail", ""], 17, "no mail"),
        (["--source", "nowhere"], 17, "inbox"),
        (["--source", "notes"], 2, "vault source"),
        (["--address", "vexlor.example"], 2, "not a mail address"),
        (["--address", f"{ZOE}, {ME}"], 2, "one mail address"),
        (["--lift", "9"], 17, "no erasure 9"),
    ],
)
def test_a_wrong_request_is_refused_by_name(user, lore, add, tmp_path, arguments, status, words):
    (deliver(tmp_path / "notes") / "2026-03-02.md").write_text("Worked on [[PRJ-26-101]]")
    add("vault", tmp_path / "notes")
    outcome = lore.call("forget", *arguments, "--yes")
    assert outcome.status == status
    assert words in outcome.err
    assert len(list_subjects(lore)) == 2
