import shutil

import pytest

from lore_pipelines.errors import InputError
from lore_pipelines.hashes import hash_bytes
from lore_pipelines.mail.records import COMMUNICATIONS
from tests.mail.compose import compose, deliver, to_mbox


@pytest.fixture
def inbox(tmp_path, add):
    folder = deliver(tmp_path / "inbox")
    add("mail", folder)
    return folder


def test_a_message_is_archived_byte_for_byte_with_its_attachments_and_their_text(inbox, build, lore, home):
    raw = compose(
        "rfq", text="请报价。", files=[("图纸.txt", "公差 0.05".encode()), ("model.step", b"\0\1\2")]
    )
    deliver(inbox, rfq=raw)
    build()

    (mail,) = lore.sql("FROM communications")
    assert (mail["message_id"], mail["sender"]) == ("rfq@example.com", "ann@customer.example")
    assert (mail["text"].strip(), mail["sent_at"]) == ("请报价。", "2026-03-02T09:00:00+00:00")
    assert home.files.get(hash_bytes(raw)) == raw
    attachments = lore.sql("SELECT filename, sha256, inline FROM attachments ORDER BY position")
    assert [(a["filename"], a["inline"]) for a in attachments] == [("图纸.txt", False), ("model.step", False)]
    assert home.files.get(attachments[1]["sha256"]) == b"\0\1\2"
    (derived,) = lore.sql("FROM file_references WHERE NOT original")
    assert derived["derived_from"] == attachments[0]["sha256"]
    assert "公差" in home.files.get(derived["sha256"]).decode()


def test_one_message_in_three_places_is_one_communication_with_three_locations(
    inbox, tmp_path, add, build, lore
):
    raw = compose("a")
    deliver(inbox, a=raw)
    deliver(
        inbox / "copy",
        a=b"Received: by relay; Mon, 2 Mar 2026 09:01:00 +0000\r\n" + raw.replace(b"\n", b"\r\n"),
    )
    (tmp_path / "old.mbox").write_bytes(to_mbox(raw))
    add("mail", tmp_path / "old.mbox")
    build()

    (mail,) = lore.sql("SELECT id FROM communications")
    assert len(lore("mail", "show", mail["id"][:8])["locations"]) == 3


def test_different_content_under_one_message_id_is_kept(inbox, build, lore):
    deliver(inbox, a=compose("same", text="Price: 10"), b=compose("same", text="Price: 12"))
    build()
    assert len(lore.sql("FROM communications")) == 2


def test_every_input_is_counted_as_new_duplicate_or_failed(inbox, lore, home):
    deliver(inbox, a=compose("a"), again=compose("a"), b=compose("b"), broken=b"\x89PNG\0\0 not mail")

    report = lore("sync")

    counts = next(stage["counts"] for stage in report["stages"] if stage["stage"] == "mail_inventory")
    assert (counts["new"], counts["duplicate"], counts["failed"]) == (2, 1, 1)
    (failure,) = report["failures"]
    assert "broken.eml" in failure["item"]
    assert home.files.has(hash_bytes((inbox / "broken.eml").read_bytes()))
    assert lore.sql("SELECT reason FROM failures") == [{"reason": failure["reason"]}]


def test_a_file_that_failed_is_read_once_it_is_mended(inbox, build, lore):
    deliver(inbox, a=b"\0\0\0\0")
    build()
    deliver(inbox, a=compose("a"))
    build()
    assert (len(lore.sql("FROM communications")), lore.sql("FROM failures")) == (1, [])


def test_a_new_message_rebuilds_only_its_month_and_nothing_new_rebuilds_nothing(inbox, build):
    deliver(inbox, jan=compose("jan", "05 Jan 2026"), mar=compose("mar"))
    build()
    assert not any(build().values())

    deliver(inbox, late=compose("late", "06 Jan 2026"))
    rebuilt = build()
    assert rebuilt["mail_archive"] == rebuilt["mail_threads"] == ["2026-01"]


def test_marking_a_maildir_message_as_read_rebuilds_no_month(inbox, build):
    for name in ("cur", "new", "tmp"):
        (inbox / name).mkdir()
    (inbox / "new" / "1.host").write_bytes(compose("a"))
    assert build()["mail_archive"] == ["2026-03"]
    (inbox / "new" / "1.host").rename(inbox / "cur" / "1.host!2,S")
    assert build()["mail_archive"] == []


def test_undated_mail_goes_by_received_then_envelope_and_never_by_today(inbox, build, lore, home):
    deliver(
        inbox, a=compose("a", None, Received="by relay; Tue, 3 Feb 2015 10:00:00 +0000"), c=compose("c", None)
    )
    (inbox / "box").write_bytes(to_mbox(compose("b", None), day="Fri Apr  1 08:00:00 2016"))
    build()

    dates = {row["subject"]: row["sent_at"] for row in lore.sql("FROM communications")}
    assert dates == {"a": "2015-02-03T10:00:00+00:00", "b": "2016-04-01T08:00:00+00:00", "c": None}
    assert list(home.lake.list_partitions(COMMUNICATIONS)) == ["1990-01", "2015-02", "2016-04"]


def test_copies_of_an_undated_message_that_arrived_in_different_months_are_one(inbox, build, lore):
    deliver(inbox, late=compose("a", None, Received="by b; Mon, 2 Mar 2026 10:00:00 +0000"))
    build()
    deliver(inbox, early=compose("a", None, Received="by a; Fri, 27 Feb 2026 10:00:00 +0000"))
    build()
    assert lore.sql("SELECT sent_at FROM communications") == [{"sent_at": "2026-02-27T10:00:00+00:00"}]


def test_a_vanished_source_is_an_error_and_the_archive_is_remade_without_it(inbox, build, lore, home):
    deliver(inbox, a=compose("a", files=[("a.txt", b"tolerance")]), b=compose("b", In_Reply_To="a"))
    build()
    before = lore.sql("FROM communications ORDER BY id")
    shutil.rmtree(inbox)
    with pytest.raises(InputError, match="does not exist"):
        build("mail_inventory")

    lore("source", "remove", "inbox")
    shutil.rmtree(home.root / "lake")
    home.index.path.unlink()
    build()

    assert lore.sql("FROM communications ORDER BY id") == before
    assert len(lore("search", "tolerance")["results"]) == 1


def test_archiving_makes_contact_placeholders_but_no_project(inbox, build, lore):
    deliver(inbox, a=compose("a", subject="RFQ PRJ-26-000001", Cc="BOB@customer.example"))
    build()
    assert lore.sql("SELECT address, name FROM ledger.contacts WHERE is_placeholder ORDER BY 1") == [
        {"address": "ann@customer.example", "name": "Ann"},
        {"address": "bob@customer.example", "name": ""},
        {"address": "me@maker.example", "name": ""},
    ]
    assert lore.sql("FROM ledger.projects") == []


def test_an_exported_attachment_stays_in_the_folder_and_replaces_nothing(inbox, build, lore, tmp_path):
    deliver(
        inbox, a=compose("a", files=[("../../x.bin", b"\0one"), ("y.bin", b"\0two"), ("y.bin", b"\0three")])
    )
    build()
    lore("mail", "export", lore("mail", "list")["items"][0]["id"], tmp_path / "out")
    saved = {path.read_bytes() for path in (tmp_path / "out").glob("*.bin")}
    assert saved == {b"\0one", b"\0two", b"\0three"}
