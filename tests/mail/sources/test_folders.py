import gzip
import io
import os
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lore_pipelines.errors import InputError
from lore_pipelines.mail.parsers import limits
from lore_pipelines.mail.parsers.mime import parse_head
from lore_pipelines.mail.sources.folders import read_mail_file
from lore_pipelines.mail.sources.listing import list_mail_files
from lore_pipelines.mail.sources.mbox import split_mbox

ONE = b"From: ann@example.com\nSubject: One\n\nHello\n\nFrom 9:30 on we are open.\nNote: not Sundays\n"
TWO = b"From: bo@example.com\nSubject: Two\n\nBye\n"
SEPARATOR = b"From ann@example.com Fri Mar  1 09:00:00 2024\n"


def write_mbox(separator=SEPARATOR, first=ONE):
    return separator + first + b"\n" + separator + TWO + b"\n"


def read(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    return [item for file in list_mail_files(root) for item in read_mail_file(file)]


@pytest.mark.parametrize(
    "mbox",
    [
        write_mbox(first=ONE.replace(b"\nFrom 9", b"\n>From 9")),
        write_mbox(b"From ann at example.com  Fri Mar  1 09:00:00 2024\n"),
        write_mbox(b"From 1792@xxx Fri Mar 01 09:00:00 +0000 2024\n"),
        write_mbox(b"From - Fri Mar 01 09:00:00 2024\n").replace(b"\n", b"\r\n"),
        gzip.compress(write_mbox()),
        b"\xef\xbb\xbf\n" + write_mbox(),
        write_mbox().replace(b"\n", b"\r"),
    ],
    ids=["escaped", "pipermail", "takeout", "thunderbird", "gzip", "bom", "classic mac"],
)
def test_every_dialect_of_mbox_gives_the_messages_that_went_in(tmp_path, mbox):
    items = read(tmp_path, {"2024.txt": mbox})
    assert [item.content.replace(b"\r", b"") for item in items] == [ONE, TWO]
    assert (items[1].location, items[1].envelope_date) == ("2024.txt#2", datetime(2024, 3, 1, 9, tzinfo=UTC))


def test_a_pasted_patch_or_a_counted_body_is_not_split(tmp_path):
    patch = ONE + b"\nFrom " + b"a" * 40 + b" Mon Sep 17 00:00:00 2001\n" + TWO
    counted = b"Subject: a\nContent-Length: %d\n\n%s" % (len(SEPARATOR + TWO), SEPARATOR + TWO)
    items = read(tmp_path, {"a": write_mbox(first=patch), "b": write_mbox(first=counted)})
    assert [item.content for item in items] == [patch, TWO, counted, TWO]


@given(
    st.lists(st.sampled_from([b"From ", b"\n", b"a: b", b"\r"]), max_size=20).map(b"".join), st.integers(1, 9)
)
def test_splitting_does_not_depend_on_how_the_bytes_arrive(body, step):
    class Trickle(io.BytesIO):
        def read(self, size):
            return super().read(step)

    items = list(split_mbox(Trickle(TWO + body + b"\n\n" + write_mbox()), SEPARATOR, "", ""))
    assert [item.content for item in items[1:]] == [ONE, TWO]


def test_mail_is_found_as_clients_store_it_and_their_own_files_are_passed_over(tmp_path):
    items = read(
        tmp_path,
        {
            "Apple/Clients.mbox/mbox": SEPARATOR + ONE,
            "Apple/Clients.mbox/table_of_contents": b"\0",
            "Apple/Sent.mbox/1F/Data/Messages/1.emlx": b"%d  \n%s<?xml?><plist/>" % (len(ONE), ONE),
            "Maildir/.Orders/cur/17.host": ONE,
            "Maildir/.Orders/tmp/18.host": b"half",
            "Maildir/dovecot-uidlist": b"3 V1",
            "Thunderbird/Inbox.msf": b"// mork",
            "Thunderbird/Inbox.sbd/2024": SEPARATOR + ONE,
            "Thunderbird/Trash": b"",
            "tmp/saved.txt": ONE,
        },
    )
    folders = ["Apple/Clients", "Apple/Sent", "Maildir/Orders", "Thunderbird/Inbox/2024", "tmp"]
    assert [(item.folder, item.content) for item in items] == [(folder, ONE) for folder in folders]


def test_what_is_not_mail_is_reported_with_the_reason(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1000)
    files = {"a.eml": b"", "b.zip": b"PK\3\4", "c.txt": b"From here on", "d.gz": gzip.compress(ONE)[:-9]}
    items = read(tmp_path, files | {"e.gz": gzip.compress(ONE + bytes(10**6))})
    for item, reason in zip(items, ["empty", "unpack it", "not mail", "cut short", "times its"], strict=True):
        assert reason in item.reason


def test_a_message_past_the_size_limit_does_not_take_its_neighbours_with_it(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MESSAGE_BYTES", 1000)
    large, small = read(tmp_path, {"a": write_mbox(first=ONE + b"x" * 10**6)})
    assert ("larger" in large.reason, small.content) == (True, TWO)


def test_a_folder_that_cannot_be_read_never_looks_empty(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="gone"):
        list_mail_files(tmp_path / "gone")

    # CI may run as root, which ignores file permissions.
    def refuse(path):
        raise PermissionError(13, "Permission denied", path)

    monkeypatch.setattr(os, "scandir", refuse)
    with pytest.raises(InputError, match="Permission denied"):
        list_mail_files(tmp_path)


def test_links_are_followed_once_and_a_broken_one_is_reported(tmp_path):
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "z.eml").symlink_to(tmp_path / "gone")
    found, broken = read(tmp_path, {"a.eml": ONE})
    assert (found.location, broken.location, broken.retry) == ("a.eml", "z.eml", True)


def test_an_mbox_that_ends_in_the_middle_of_a_line_is_read_and_named(tmp_path):
    whole, cut = read(tmp_path, {"a.mbox": b"From a Mon Jan  1 00:00:00 2024\nSubject: a\n\nThe pri"})
    assert (whole.content, cut.location) == (b"Subject: a\n\nThe pri", "a.mbox")
    assert "cut short" in cut.reason


@pytest.mark.parametrize("given", ["", "Storage", "Storage/ann@qq.com", "Storage/ann@qq.com/Mails"])
def test_foxmails_own_storage_is_refused_with_the_way_to_export(tmp_path, add, given):
    root = tmp_path / "Foxmail 7.2"
    files = {"Storage/ann@qq.com/Accounts/Account.rec0": b"RECF", "Storage/ann@qq.com/Mails/Index": b"FMIX"}
    assert "export it as .eml" in read(root, files)[0].reason
    with pytest.raises(InputError, match="Foxmail's own storage") as refusal:
        add("mail", root / given)
    assert "export it as .eml" in refusal.value.suggestion


def test_an_export_that_is_saved_beside_foxmails_storage_is_taken(tmp_path, add):
    read(tmp_path / "Foxmail", {"Storage/a@qq.com/Accounts/Account.rec0": b"RECF", "export/1.eml": ONE})
    assert add("mail", tmp_path / "Foxmail/export").name == "export"


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
@pytest.mark.parametrize("marks", [[b">"], [b""], [b">", b">>"]])
def test_separators_from_earlier_exports_neither_hide_a_message_nor_make_one(tmp_path, marks, line_end):
    separators = SEPARATOR + b"".join(mark + b"From - Sat Mar 02 2024 15:59:28\n" for mark in marks)
    items = read(tmp_path, {"a.mbox": write_mbox(separators).replace(b"\n", line_end)})
    assert [parse_head(item.content).get(b"subject") for item in items] == [b"One", b"Two"]


def test_mboxes_that_were_joined_with_their_byte_order_marks_are_split(tmp_path):
    items = read(tmp_path, {"a.mbox": (b"\xef\xbb\xbf" + write_mbox()) * 2})
    assert [item.content for item in items] == [ONE, TWO] * 2


def test_a_folder_with_only_empty_folders_and_index_files_left_is_said_to_be_empty(
    tmp_path, add, build, lore
):
    read(tmp_path / "mail", {"cur/1": ONE, "dovecot.index": b"x", ".localized": b"", "Inbox": b""})
    add("mail", tmp_path / "mail")
    build("mail_inventory")
    assert lore("status")["failures"] == []
    (tmp_path / "mail/cur/1").unlink()
    assert lore("status")["sources"][0]["problem"]["cause"] == "empty"


@pytest.mark.parametrize("separator", ["From - ven. 1 févr. 2024", "From ann@example.com 2024-03-01"])
def test_a_separator_needs_no_time(tmp_path, separator):
    first = ONE + b"\nFrom the log of 2024\nSubject: pasted\n"
    items = read(tmp_path, {"a.mbox": write_mbox(separator.encode() + b"\n", first)})
    assert [item.content for item in items] == [first, TWO]


def test_an_entry_without_headers_is_kept_and_named(tmp_path):
    first, failure, second = read(tmp_path, {"a.mbox": write_mbox(first=ONE + b"\n" + SEPARATOR + b"Rest\n")})
    assert (first.content.endswith(b"Rest\n"), second.content) == (True, TWO)
    assert "without mail headers" in failure.reason
