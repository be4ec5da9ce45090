"""What becomes of words and files that other mail, or no record at all, has too."""

import sys
from email.message import EmailMessage

import pytest

from lore_pipelines.erasure import eraser
from lore_pipelines.erasure.selection import Kind, Request
from lore_pipelines.mail.stages import MAIL_ARCHIVE
from tests.erasure.conftest import FROM_ZOE, ZOE, catch_up
from tests.erasure.traces import find_traces
from tests.mail.compose import compose, deliver
from tests.matters.scenario import BAR, CLAMP, ME

SAID = "This is xylofrob about rfq. Please settle rfq of xylofrob by 2026-03-13."


def deliver_unread(user, **mail):
    """The scripted model knows a mail by its first word, so each must start with "clamp"."""
    deliver(user.inbox, **mail)
    user.readings["clamp"] = user.readings["clamp"].model_copy(update={"relevant": False})
    catch_up(user)


def list_reasons(report):
    return {each["subject"]: each["reason"] for each in report["quoting_mail"]}


def read_work(lore, matter):
    shown = lore("matter", "show", matter)
    return [shown["title"], shown["summary"], *(task["title"] for task in shown["tasks"])]


@pytest.mark.both_databases
def test_work_made_from_the_mail_loses_its_words_although_other_mail_repeats_them(user, secret, matter, lore):
    subject, raw = f"{BAR} qwizzlat bar", (user.inbox / "xylofrob.eml").read_bytes()
    files = [(f"{subject}.eml", raw)]
    pasted = compose("pasted", "05 Mar 2026", subject=f"Fw: {subject}", text=f"clamp {SAID}", files=files)
    deliver_unread(user, pasted=pasted)

    report = lore("forget", "--mail", secret, "--yes")

    shown = repr(lore("matter", "show", matter))
    assert [each for each in ("xylofrob", "qwizzlat") if each in shown] == []
    assert list(list_reasons(report).values()) == ["quotes it"]
    assert report["other_records"] == []


def test_work_made_from_a_listed_mail_keeps_its_words(user, secret, lore):
    user.receive("relay", f"{CLAMP} jabbervok tolerance", "quality_issue", on=6, due=20, Reply_To=ZOE)
    catch_up(user)
    item = next(each for each in user.queue if "jabbervok" in each.title)
    matter = lore("review", "approve", item.id)["matter_code"]
    before = read_work(lore, matter)

    report = lore("forget", "--address", ZOE, "--yes")

    assert list(list_reasons(report).values()) == ["names the address"]
    assert read_work(lore, matter) == before
    assert report["other_records"] == []


def test_forwards_and_hidden_addresses_are_listed_and_lookalikes_are_not(user, lore):
    scan, later = [("scan.bin", bytes(range(256)))], "09 Mar 2026"
    page = EmailMessage()
    page["From"], page["Subject"] = ME, "link"
    page.set_content("clamp")
    page.add_alternative(f'<a href="mailto:{ZOE}">clamp</a>', subtype="html", cte="base64")
    deliver_unread(
        user,
        short=compose("short", "06 Mar 2026", subject="My leave", text="clamp", files=scan, From=FROM_ZOE),
        forward=compose("forward", later, subject="FW: My leave", text="clamp"),
        renamed=compose("renamed", later, text="clamp\n\nFrom: Zoe\nSubject: My leave\n\nclamp"),
        own=compose("own", later, subject="My leave", text="clamp too"),
        carrier=compose("carrier", later, text="clamp", files=scan),
        link=page.as_bytes(),
        tagged=compose("tagged", later, text="clamp", From=ZOE.replace("@", "+shop@")),
        longer=compose("longer", later, text=f"clamp Ask x{ZOE}, al.{ZOE} or {ZOE}.org"),
    )
    assert list_reasons(lore("forget", "--address", ZOE, "--dry-run")) == {
        "FW: My leave": "repeats its subject",
        "renamed": "repeats its subject",
        "carrier": "has its attachment",
        "link": "names the address",
        "tagged": "names the address",
    }


def test_a_copy_with_other_line_ends_in_an_attachment_is_not_imported(user, lore):
    message = EmailMessage()
    message["From"], message["Date"], message["Message-ID"] = ZOE, "06 Mar 2026 09:00 +0000", "<a@x.example>"
    message.set_content("clamp")
    message.add_attachment("plumbixor\nsecond line\n", filename="notes.txt")
    raw = message.as_bytes()
    deliver_unread(user, first=raw)
    (row,) = lore.sql("SELECT id FROM communications WHERE message_id = 'a@x.example'")
    lore("forget", "--mail", row["id"], "--yes")
    deliver_unread(user, again=raw.replace(b"<a@", b"<b@").replace(b"\n", b"\r\n"))
    assert find_traces(user.home.root, "plumbixor") == []


@pytest.mark.parametrize("finishing", [[], ["--address", ZOE, "--yes"]])
def test_finishing_changes_nothing_twice_and_says_what_stays(user, matter, lore, monkeypatch, finishing):
    deliver_unread(user, pasted=compose("pasted", "05 Mar 2026", text=f"clamp Look: {SAID}"))
    with monkeypatch.context() as patch:
        patch.setattr(eraser, "route_again", lambda *_: sys.exit())
        with pytest.raises(SystemExit):
            eraser.forget(user.home, Request(Kind.ADDRESS, ZOE))
    before = lore("matter", "show", matter)
    assert "erasure has not finished" in lore.call("backup", user.inbox.with_name("half.zip")).err

    shown = lore.call("forget", *finishing).out

    assert lore("matter", "show", matter) == before
    assert "pasted" in shown
    assert "Backups" in shown
    assert len(lore("forget", "--list")["erasures"]) == 1


@pytest.mark.parametrize("request_", [("--source", "inbox"), ("--address", ZOE)])
def test_an_unreadable_file_of_a_removed_source_goes_too(user, lore, request_):
    (user.inbox / "broken.eml").write_bytes(b"\x01\x02 plumbixor " + ZOE.encode())
    catch_up(user)
    lore("source", "remove", "inbox")
    catch_up(user)
    assert find_traces(user.home.root, "plumbixor")
    lore("forget", *request_, "--yes")
    assert find_traces(user.home.root, "plumbixor") == []
    assert lore.call("doctor").status == 0


def test_an_unknown_address_and_ones_own_are_pointed_out(user, lore):
    assert "your own address" in lore.call("forget", "--address", ME, "--dry-run").out
    shown = lore.call("forget", "--address", "nobody@vexlor.example", "--yes").out
    assert "no mail from or to this address" in shown
    assert "The mail is erased" not in shown


def test_a_dry_run_says_when_it_must_rebuild_the_archive(user, secret, lore):
    user.home.lake.outdate_receipts(MAIL_ARCHIVE.name)
    assert "up to date" in lore.call("forget", "--mail", secret, "--dry-run").err
    assert lore.call("forget", "--mail", secret, "--dry-run").err == ""
