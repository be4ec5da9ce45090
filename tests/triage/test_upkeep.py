import pytest

from tests.triage.items import crash, issue, pull

ALARMING = "The sentence says that an attacker can cause data loss, and it is wrong."


def test_labels_tags_words_and_paths_show_upkeep_without_a_model(triage, lore):
    upkeep = [
        issue(1, "Section 4 is hard to follow", labels=["Type: Editorial"]),
        issue(2, "Typo in the help text", labels=["bug"]),
        pull(3, "chore(deps): take the newer gauge library"),
        pull(4, "Bump hose from 1.2 to 1.3"),
        pull(5, "[CI] Run on three platforms"),
        issue(6, "valve: Clarify what the amber light means"),
        issue(7, "Second paragraph", "This is purely editorial."),
        pull(8, "Three platforms", files=[".github/workflows/check.yml"]),
        pull(9, "Split the paragraph", "Fixes #1"),
        issue(10, "修正说明书里的错别字"),
    ]
    other = [
        issue(11, "Pump crashes after the refactoring"),
        issue(12, "Add typo tolerance to the search box"),
        issue(13, "Rename a plan from the list", labels=["enhancement"]),
        pull(14, "Upgrade the parser to 2.4 for CVE-2026-1"),
        pull(15, "Stop the leak", files=["seal.py", "tests/test_seal.py"]),
        pull(17, "Wipe the key after use", labels=["refactor", "security"]),
        pull(16, "Both at once", "Fixes #1, fixes #11"),
    ]
    triage.sync([*upkeep, *other])
    found = lore.sql("SELECT iid FROM triage_items WHERE upkeep ORDER BY iid")
    assert [each["iid"] for each in found] == list(range(1, 11))
    assert lore("triage", "show", 1)["item"]["upkeep_evidence"] == "label: Type: Editorial"
    assert {each["iid"] for each in lore("triage", "--no-upkeep")["items"]} == set(range(11, 18))


@pytest.mark.parametrize(("labels", "first"), [(["bug", "editorial"], 2), (["editorial", "P0"], 1)])
def test_an_editorial_fix_is_not_the_top_bug_unless_the_tracker_says_so(triage, labels, first):
    rows = triage.run([issue(1, "Error in section 4", ALARMING, labels=labels), crash(2)])
    assert (rows[1].upkeep, rows[first].rank) == (True, 1)


def test_upkeep_is_not_counted_as_a_feature_and_a_person_has_the_last_word(triage, lore, tmp_path):
    items = [pull(1, "refactor: one loader"), issue(2, "Add litres", labels=["feature"])]
    assert triage.run(items)[1].item_type == "feature"
    lore("triage", "--out", tmp_path / "out")
    table = (tmp_path / "out/SUMMARY.md").read_text(encoding="utf-8").splitlines()
    cells = [line.replace("|", " ").split() for line in table if line.startswith("|")]
    counts = {row[0]: sum(map(int, row[1:])) for row in cells[2:]}
    assert counts == {"feature": 1, "upkeep": 1}

    lore("triage", "set", 1, "--no-upkeep")
    lore("triage", "set", 2, "--upkeep")
    rows = triage.run([*items, crash(3)])
    assert (rows[1].upkeep, rows[2].upkeep, rows[1].corrected) == (False, True, ("upkeep",))
    assert lore("triage", "reset", 1)["item"]["upkeep"] is True


def test_a_change_log_tweaks_and_references_are_upkeep_but_logging_is_not(triage, lore):
    upkeep = ["Add draft 7 change log", "Minor text tweaks", "Updated references from 12 to 14"]
    other = ["Change log level at run time", "Change logging for valves", "Undefined reference to pump_init"]
    triage.sync([issue(number, title) for number, title in enumerate([*upkeep, *other], 1)])
    assert [
        each["title"] for each in lore.sql("SELECT title FROM triage_items WHERE upkeep ORDER BY iid")
    ] == upkeep
