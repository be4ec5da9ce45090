"""The status and the date that an ADR states."""

import pytest

from lore_pipelines.decisions.parsers.adr_status import parse_status
from lore_pipelines.decisions.parsers.documents import parse_adrs
from tests.decisions.repositories import write_adr

STATUSES = {
    "accepted": [
        "- [ ] Draft\n- [x] Accepted\n- [ ] Superseded by ADR-2",
        "[ ] Proposed [X] Accepted [ ] Rejected",
        "☐ Proposed | ☑ Accepted | ☐ Deprecated | ☐ Rejected",
        "| State | Now |\n|-|-|\n| Accepted | [x] |\n| Rejected | [ ] |",
        *(f"Accepted\n\nSuperseded by: {blank}" for blank in ("TBD", "(none so far)", "-", "", "ADR-XXX")),
        "Accepted\n\nDeprecated: no",
        "Accepted (not superseded)",
        "Accepted, pending rollout",
        "Accepted, not yet implemented",
        "Accepted, reverted ADR 3",
        "Accepted\n\nTo be superseded next year",
        "Accepted\n\nRejected alternatives are below",
        "Proposed → Accepted",
        "Reverted in part",
        "Accepted 2021-01-01\n\nReverted 2021-02-01\n\nAccepted 2021-03-01",
    ],
    "partly superseded": ["superseded_in_part", "Partially superseded by ADR 2"],
    "superseded": ["Superseded", "Superseded by ADR 2"],
    "proposed": [
        "Not yet approved",
        "Not accepted yet",
        "on-hold",
        "Awaiting approval",
        "To be accepted",
        "暂缓",
    ],
    "rejected": [
        "Canceled",
        "Not approved",
        "Rejected: not needed any more",
        "Proposed, then withdrawn",
        "已取消",
    ],
    "deprecated": ["Archived", "No longer valid", "Accepted, now deprecated"],
    "reverted": [
        "Reverted",
        "Rolled back",
        "Accepted, later reverted",
        "Accepted (2021-03-04), reverted on 2022-01-05",
        "Accepted and then withdrawn",
        "Accepted\n\nThis decision was reverted in May.",
        "- 2021-03-04 Accepted\n- 2022-01-05 Reverted",
        "已接受，后已回滚",
    ],
}


def read_status(text):
    (record,) = parse_adrs("adr/0001-a.md", text)
    return parse_status(record)


def test_a_status_is_read_from_boxes_blanks_denials_and_histories():
    expected = {text: status for status, texts in STATUSES.items() for text in texts}
    assert {text: read_status(write_adr(1, "Use queues", text)) for text in expected} == expected
    assert read_status("# 1. A\n\nStatus:\n\n- [ ] Draft\n- [x] Rejected\n\n## Decision\n\nNo.") == "rejected"


def test_a_reverted_record_is_not_called_rejected(repo, extract, lore):
    statuses = {
        "Stated": "Accepted, later reverted",
        "Undone": "Accepted",
        "Undoing": "Accepted\n\nReverts ADR 2",
        "Spared": "- [x] Accepted\n- [ ] Superseded by ADR 3",
        "Unsure": "Proposed\n\nReverts ADR 4",
    }
    files = {f"adr/{n:04}-a.md": write_adr(n, *each) for n, each in enumerate(statuses.items(), 1)}
    repo.commit("Record", files)
    graph = extract()
    assert [title for title in statuses if graph.find(title)["status"] != "active"] == ["Stated", "Undone"]
    shown = lore.call("decisions", "show", graph.find("Stated")["id"]).out
    assert ("reverted" in shown, "rejected" in shown) == (True, False)


@pytest.mark.parametrize(
    ("written", "expected", "is_doubted"),
    [
        (["04/05/2021", "26/05/2021"], "2021-05-04", False),
        (["04.05.21", "05/26/2021"], "2021-04-05", False),
        (["02/01/2024"], "2024-01-02", False),
        (["2021-04-20", "04/05/2021", "1 June 2021"], "2021-05-04", False),
        (["04/05/2021"], "2021-04-05", True),
        (["04.05.2021"], "2021-05-04", True),
        (["04/05/2021", "26/05/2021", "05/27/2021"], "2021-04-05", True),
    ],
)
def test_neighbours_show_the_order_of_day_and_month(repo, home, extract, written, expected, is_doubted):
    adrs = {n: write_adr(n, f"On {day}").replace(f"2024-01-{n:02}", day) for n, day in enumerate(written, 1)}
    repo.commit("Record", {f"adr/{n:04}-a.md": text for n, text in adrs.items()})
    assert extract().find(next(day for day in written if day.startswith("0")))["date"] == expected
    failures = home.lake.read_receipts("decision_sources")["shop"].failures
    assert [failure.item for failure in failures] == ["adr/0001-a.md"] * is_doubted


def test_an_unknown_status_and_an_unread_file_are_named_with_the_way_to_mend_them(repo, home, extract):
    statuses = ["Hylätty", "- [ ] Draft\n- [ ] Final", "Draft / Accepted / Rejected", "Rejected (Hylätty)"]
    files = {f"adr/000{n}-a.md": write_adr(n, f"Use tool {n}", each) for n, each in enumerate(statuses, 1)}
    files |= {"adr/0005-a.md": "# 5. Use Go\n\n## Decision\n\nWe use Go.\n", "adr/0005-a.pdf": "copy"}
    files |= {"adr/0006-b.md": "", "adr/0007-c.odt": "x", "adr/0000-template.md": "", "adr/0001-a.png": "x"}
    repo.commit("Record", files)

    assert extract().find("Use tool 4")["stated_status"] == "rejected"
    failures = home.lake.read_receipts("decision_sources")["shop"].failures
    assert {each.item[4:8]: each.reason.split(",")[0] for each in failures} == {
        "0001": 'its status "Hylätty" is unknown',
        "0002": "no status is chosen",
        "0003": "no status is chosen",
        "0006": "it is empty",
        "0007": "a .odt file is not read; if it is an ADR",
    }
