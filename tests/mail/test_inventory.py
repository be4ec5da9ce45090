import os

import pytest

from lore_pipelines.mail import collector, inventory
from lore_pipelines.mail.sources import listing
from tests.mail.compose import compose, deliver, to_mbox


@pytest.fixture
def sync(build, monkeypatch):
    """Builds the inventory, and returns the names of the messages that were read."""
    read, parse = [], collector.parse_header_summary

    def record(raw):
        read.append(raw.partition(b"Subject: ")[2].split()[0].decode())
        return parse(raw)

    def run():
        read.clear()
        build("mail_inventory")
        return read

    monkeypatch.setattr(collector, "parse_header_summary", record)
    return run


def test_a_new_or_edited_file_costs_one_walk_and_its_own_group(tmp_path, add, sync, monkeypatch):
    monkeypatch.setattr(listing, "_MOST_FILES", 4)
    inbox = deliver(tmp_path / "inbox", **{f"m{n:02}": compose(f"m{n:02}") for n in range(12)})
    add("mail", inbox)
    assert len(sync()) == 12
    walks, groups = [], []
    walk, collect = listing._walk, inventory._collect_group
    monkeypatch.setattr(listing, "_walk", lambda root: walks.append(root) or walk(root))
    monkeypatch.setattr(inventory, "_collect_group", lambda *given: groups.append(given) or collect(*given))

    deliver(inbox, m05=compose("m55"), new=compose("new"))
    os.utime(inbox / "m05.eml", (1, 1))

    assert sync() == ["m55", "new"]
    assert (len(walks), len(groups)) == (1, 2)


def test_one_more_file_leaves_the_groups_of_most_files_as_they_were(tmp_path):
    for number in range(3000):
        (tmp_path / f"m{number:04}").touch()
        os.utime(tmp_path / f"m{number:04}", (number, number))
    before = set(listing.list_file_groups(tmp_path))
    (tmp_path / "a").touch()
    os.utime(tmp_path / "a", (1, 1))
    assert len(before) > 10
    assert len(before - set(listing.list_file_groups(tmp_path))) == 1


def test_a_failure_is_still_reported_after_mail_arrives_elsewhere(tmp_path, add, sync, lore, monkeypatch):
    monkeypatch.setattr(listing, "_MOST_FILES", 1)
    add("mail", deliver(tmp_path / "inbox", **{"a#1": b"\0\0"}))
    sync()
    deliver(tmp_path / "inbox", b=compose("b"))
    assert sync() == ["b"]
    assert lore.sql("SELECT item FROM failures") == [{"item": "inbox: a#1.eml"}]


@pytest.mark.parametrize("lead_in", [b"", b"\xef\xbb\xbf\n"])
def test_an_mbox_that_grew_is_read_from_its_last_message(tmp_path, add, sync, lore, lead_in):
    messages = [compose(name, text="Hello.\n" * 20_000) for name in "abcde"]
    box = tmp_path / "box"
    box.write_bytes(lead_in + to_mbox(*messages[:3])[:-50])
    add("mail", box)
    assert sync() == ["a", "b", "c"]
    box.write_bytes(lead_in + to_mbox(*messages[:4]))
    assert sync() == ["c", "d"]
    box.write_bytes(lead_in + to_mbox(*messages))
    assert sync() == ["d", "e"]
    places = [row["location"] for row in lore.sql("FROM mail_locations ORDER BY location")]
    assert places == ["box#1", "box#2", "box#3", "box#3", "box#4", "box#5"]


@pytest.mark.parametrize("after", ["xbcd", "bcd", "a"])
def test_an_mbox_that_was_edited_is_read_whole(tmp_path, add, sync, after):
    (tmp_path / "box").write_bytes(to_mbox(*map(compose, "abc")))
    add("mail", tmp_path / "box")
    sync()
    (tmp_path / "box").write_bytes(to_mbox(*map(compose, after)))
    os.utime(tmp_path / "box", (1, 1))
    assert sync() == list(after)
