"""Files in an export's folder that hold no issues."""

import pytest

from lore_pipelines.errors import InputError
from tests.tracker.payloads import issue, write_json

STRAYS = {
    "page2.csv": ("<html><h1>502 Bad Gateway</h1></html>", 'a web page ("502 Bad Gateway")'),
    "page3.csv": ("Yhteenveto,Avain\nVuoto,P-3\n", 'it begins "Yhteenveto,Avain"'),
    "page4.csv": ("", "It is empty"),
    "page5.json": ('{"message": "Bad credentials"}', '("Bad credentials")'),
    "page6.json": ('{"issues": [{"key": "P-6", "fields": {}}]}', "JSON from Jira"),
    "page8.csv": ("Summary,Issue key\n", "lists no issues"),
    "page9.json": ("[]", "lists no issues"),
    "login.html": ("<html/>", "a web page"),
    "rest.zip": ("PK", "unpack it"),
    "search.xml": ("<rss/>", "not named as JSON, CSV"),
    ".page7.csv.icloud": ("", "iCloud"),
}
CLUTTER = (".DS_Store", "Thumbs.db", "~$page1.xlsx", "__MACOSX/._1.json", "last_update", "attachments/a.png")


@pytest.fixture
def export(tmp_path):
    write_json(tmp_path / "export/1.json", issue(1))
    return tmp_path / "export"


def test_each_file_that_is_not_understood_is_named_with_its_reason_and_clutter_is_not(tracker, export):
    write_json(export / "labels/labels.json", [{"name": "bug", "color": "ff0000"}])
    write_json(export / "state.json", {"version": 1})
    for name in (*STRAYS, *CLUTTER):
        (export / name).parent.mkdir(exist_ok=True)
        (export / name).write_text(STRAYS.get(name, "x")[0], encoding="utf-8")

    failures = dict(each.split(": ", 1) for each in tracker.read(export).failures)

    assert set(tracker.items) == {1}
    assert failures.keys() == STRAYS.keys()
    assert [name for name, (_, words) in STRAYS.items() if words not in failures[name]] == []


def test_a_stray_file_is_named_until_it_goes_and_keeps_no_stage_stale(tracker, export, lore):
    (export / "page2.csv").write_text("<html></html>", encoding="utf-8")
    tracker.read(export)
    assert tracker.sync()["tracker_items"] == []
    write_json(export / "2.json", issue(2))
    tracker.sync()

    status = lore("status")
    assert [each["item"] for each in status["failures"]] == ["page2.csv"]
    assert "page2.csv: It is a web page" in lore.call("status").out
    assert lore.sql("SELECT item FROM failures") == [{"item": "page2.csv"}]

    (export / "page2.csv").unlink()
    tracker.sync()
    assert tracker.failures == []


def test_a_folder_with_no_export_is_refused_with_the_names_of_its_files(add, tmp_path):
    (tmp_path / "export").mkdir()
    (tmp_path / "export/page1.csv").write_text("<html></html>", encoding="utf-8")
    with pytest.raises(InputError, match=r"page1\.csv: It is a web page"):
        add("tracker", tmp_path / "export")


@pytest.mark.parametrize(("folder", "numbers"), [("wiki", {1, 2}), ("issues/attachments", {1})])
def test_a_folder_is_passed_over_for_its_name_only_in_a_backup(tracker, export, folder, numbers):
    write_json(export / folder / "2.json", issue(2))
    assert (tracker.read(export).failures, set(tracker.items)) == ([], numbers)
