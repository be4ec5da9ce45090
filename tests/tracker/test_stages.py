import hashlib
import os
import shutil
import sys

import pytest

from lore_pipelines.errors import InputError, UsageError
from lore_pipelines.sources import delete_source
from lore_pipelines.tracker.lookup import read_items, read_threads
from lore_pipelines.tracker.records import ITEM_DIGESTS
from tests.tracker.payloads import APRIL, comment, inline, issue, pull, write_json

NOTHING = {"tracker_items": [], "discussions": [], "discussion_staleness": []}


@pytest.fixture
def export(tmp_path):
    write_json(tmp_path / "backup/1.json", issue(1, comment_data=[comment(11, "Use Viton.")]))
    write_json(tmp_path / "backup/2.json", issue(2, at=APRIL))
    return tmp_path / "backup"


def test_notes_hash_takes_the_notes_in_the_numeric_order_of_their_ids(tracker, lore, tmp_path):
    thread = [inline(10, "第一\r\n"), inline(9, "second", 10, at=APRIL), inline(100, "third", 10, at=APRIL)]
    tracker.read(write_json(tmp_path / "x.json", [pull(7, comment_data=thread)]))

    assert lore.sql(
        "SELECT project, entity_type, iid, root_note_id, notes_hash FROM discussions WHERE kind = 'review'"
    ) == [
        {
            "project": "acme/pump",
            "entity_type": "mr",
            "iid": 7,
            "root_note_id": "10",
            "notes_hash": hashlib.sha256("9:second\n10:第一\r\n\n100:third\n".encode()).hexdigest(),
        }
    ]
    notes = lore.sql("SELECT id FROM notes WHERE discussion_id = 'acme/pump!7/10' ORDER BY position")
    assert [note["id"] for note in notes] == ["10", "9", "100"]


def test_an_unchanged_export_is_not_read_and_a_touched_one_changes_nothing_later(tracker, export):
    assert tracker.read(export).sync() == NOTHING
    os.utime(export / "1.json", (1, 1))
    assert tracker.sync() == {**NOTHING, "tracker_items": ["acme/pump"]}


def test_an_edited_note_rebuilds_only_its_month(tracker, export):
    tracker.read(export)
    write_json(export / "1.json", issue(1, comment_data=[comment(11, "Use silicone.")]))

    built = tracker.sync()

    assert built["discussions"] == built["discussion_staleness"] == ["2026-03"]
    assert tracker.bodies["acme/pump#1"][1] == "Use silicone."


def test_an_edited_note_changes_only_the_digest_of_its_items_threads(tracker, export, home):
    tracker.read(export)
    first, second = home.lake.read_all(ITEM_DIGESTS)
    write_json(export / "1.json", issue(1, comment_data=[comment(11, "Use silicone.")]))
    tracker.sync()

    edited, other = home.lake.read_all(ITEM_DIGESTS)
    assert (edited.text, edited.details, other) == (first.text, first.details, second)
    assert edited.threads != first.threads
    [thread] = read_threads(home, "acme/pump", {edited.id})
    assert thread.notes[1].body == "Use silicone."
    assert [item.iid for item in read_items(home, "acme/pump", {other.id})] == [2]


def test_deleted_notes_and_items_go_but_their_payloads_stay_archived(tracker, export, home):
    original = (export / "2.json").read_bytes()
    tracker.read(export)
    write_json(export / "1.json", issue(1))
    (export / "2.json").unlink()
    tracker.sync()

    assert tracker.bodies == {"acme/pump#1": ["The seal leaks."]}
    assert home.files.get(hashlib.sha256(original).hexdigest()) == original


@pytest.mark.parametrize("is_folder_left", [False, True])
def test_a_vanished_export_is_an_error_and_the_lake_is_made_again_from_the_archive(
    tracker, export, home, is_folder_left
):
    before = tracker.read(export).discussions
    shutil.rmtree(export)
    shutil.rmtree(home.root / "lake")
    if is_folder_left:
        export.mkdir()

    with pytest.raises(InputError, match="backup"):
        tracker.sync()
    tracker.build("discussions")

    assert tracker.discussions == before


def test_a_file_that_was_cut_short_keeps_its_last_good_version_until_it_is_whole(tracker, export):
    before = tracker.read(export).discussions
    (export / "1.json").write_text('{"number": 1, "ti', encoding="utf-8")
    tracker.sync()
    assert tracker.discussions == before
    assert "not valid JSON" in tracker.failures[0]

    write_json(export / "1.json", issue(1, "Whole."))
    tracker.sync()
    assert (tracker.bodies["acme/pump#1"], tracker.failures) == (["Whole."], [])


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems refuse such a name")
def test_a_file_whose_name_is_not_utf8_is_reported_and_the_rest_is_read(tracker, export):
    write_json(export / os.fsdecode(b"\xff.json"), issue(3))
    tracker.read(export)
    assert set(tracker.items) == {1, 2}
    assert "is not UTF-8" in tracker.failures[0]


def test_a_removed_source_takes_its_discussions_with_it(tracker, export, add, home):
    source = add("tracker", export)
    tracker.sync()
    delete_source(home, source)
    tracker.sync()
    assert (tracker.items, tracker.discussions) == ({}, {})


def test_an_option_of_another_kind_of_source_is_refused(add, export):
    with pytest.raises(UsageError, match="--scope does not apply"):
        add("tracker", export, scope="logs")
