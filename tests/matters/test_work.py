import pytest

from tests.matters.scenario import BAR, CLAMP

pytestmark = pytest.mark.both_databases


def test_a_direct_write_takes_effect_at_once_on_the_timeline_and_in_the_audit_log(user, lore):
    created = lore("matter", "add", BAR.lower(), "铜排报价", "--type", "rfq", "--deadline", "2026-03-13")
    assert [created[name] for name in ("code", "status", "priority", "owner")] == [
        "M-1",
        "new",
        "normal",
        "me",
    ]
    lore("matter", "edit", "M-1", "--status", "blocked", "--priority", "urgent", "--deadline", "none")
    assert {event["description"] for event in lore("matter", "show", "M-1")["timeline"]} == {
        "Created: 铜排报价",
        "Status: blocked (was new)",
        "Priority: urgent (was normal)",
        "Deadline: none (was 2026-03-13)",
    }
    assert len(lore.sql("FROM events WHERE entity_id = 'M-1'")) == 4
    assert lore("review", "list")["items"] == []


def test_matters_are_listed_by_deadline_without_the_closed_ones(user, lore):
    for title, *options in [
        ("None",),
        ("Late", "--deadline", "2026-05-01"),
        ("Soon", "--deadline", "2026-04-01"),
        ("Over", "--status", "done"),
    ]:
        lore("matter", "add", BAR, title, *options)
    assert [each["title"] for each in lore("matter", "list")["items"]] == ["Soon", "Late", "None"]
    assert lore("matter", "list", "--all")["total"] == 4
    assert lore("matter", "list", "--due-by", "2026-04-01")["total"] == 1
    assert "No Matters" in lore.call("matter", "list", "-p", CLAMP).out


def test_a_value_outside_the_vocabulary_is_refused(user, lore):
    created = lore("matter", "add", BAR, "Bar")
    for options in [
        ("--status", "paused"),
        ("--priority", "top"),
        ("--type", "x"),
        ("--deadline", "Friday"),
        ("--title", " "),
        (),
    ]:
        assert lore.call("matter", "edit", "M-1", *options).status == 2
    assert lore("matter", "list")["items"] == [created]


def test_types_start_with_their_chinese_labels_and_can_be_added_to(user, lore):
    assert {each["key"]: each["label_zh"] for each in lore("matter", "type", "list")["items"]} == {
        "rfq": "新询价 / RFQ",
        "quotation_feedback": "报价反馈",
        "technical_clarification": "技术澄清",
        "sample_delivery": "样件与交付",
        "ppap_documentation": "PPAP 文件",
        "quality_issue": "质量问题",
        "commercial_terms": "商务条款",
        "internal_followup": "内部跟进",
        "other": "其他",
    }
    lore("matter", "type", "set", "tooling", "--label-zh", "模具")
    assert lore("matter", "add", BAR, "New die", "--type", "tooling")["matter_type"] == "tooling"
    lore("matter", "type", "set", "tooling", "--disable")
    assert lore.call("matter", "add", BAR, "Another", "--type", "tooling").status == 2
    assert lore("matter", "edit", "M-1", "--owner", "Bo")["matter_type"] == "tooling"


def test_milestones_coexist_with_the_one_deadline(user, lore):
    lore("matter", "add", BAR, "Bar", "--deadline", "2026-03-13")
    for due, title in [("2026-06-01", "Production"), ("2026-04-01", "Samples"), ("2026-05-01", "Mistake")]:
        lore("matter", "milestone", "add", "M-1", due, title)
    lore("matter", "milestone", "edit", 2, "--reached")
    lore("matter", "milestone", "remove", 3)
    matter = lore("matter", "show", "M-1")
    assert [(each["title"], each["is_reached"]) for each in matter["milestones"]] == [
        ("Samples", True),
        ("Production", False),
    ]
    assert matter["deadline"] == "2026-03-13"


def test_a_task_belongs_to_a_matter_or_to_a_project_alone(user, lore):
    lore("matter", "add", BAR, "Bar")
    assert lore("task", "add", "Cost it", "--matter", "M-1")["project_code"] == BAR
    assert lore("task", "add", "Renew the portal login", "-p", BAR)["matter_code"] is None
    assert lore.call("task", "add", "Homeless").status == 2
    lore("task", "done", 1)
    assert [task["id"] for task in lore("task", "list")["items"]] == [2]
    assert lore("matter", "show", "M-1")["timeline"][-1]["description"] == "Task 1 (Cost it): status done"


def test_a_document_is_a_view_of_stored_files_and_copies_none(user, matter, lore, tmp_path):
    stored = set((user.home.root / "files").rglob("*"))
    lore("company", "add", "Nordvik")
    document = lore(
        "document", "add", "drawing.txt", "--mail", user.ids["rfq"], "--company", "nordvik", "-p", CLAMP
    )
    assert [document[name] for name in ("id", "companies", "projects", "matters")] == [
        1,
        ["Nordvik"],
        [CLAMP],
        [matter],
    ]
    assert set((user.home.root / "files").rglob("*")) == stored
    (tmp_path / "图纸B.txt").write_bytes(b"rev B")
    lore("document", "edit", 1, "--add-file", tmp_path / "图纸B.txt", "--title", "Drawing")
    lore("document", "export", 1, tmp_path / "out")
    assert {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()} == {
        "drawing.txt": b"rev A",
        "图纸B.txt": b"rev B",
    }
    assert lore("document", "list", "-p", BAR)["total"] == 1
    lore("document", "unlink", 1, "--matter", matter)
    assert lore("document", "list", "-p", BAR)["total"] == 0
    assert lore.call("document", "add", tmp_path / "missing.pdf").status == 3


def test_a_placeholder_becomes_a_contact_that_follows_its_company(user, rfq, lore):
    assert lore("contact", "list", "customer")["items"][0]["is_placeholder"]
    lore("contact", "set", "Ann@customer.example", "--company", "Nordvik")
    lore("company", "edit", "nordvik", "--name", "Nordvik AS")
    user.receive("more", "Hello again", on=3)
    user.run()
    assert lore("contact", "list", "--company", "Nordvik AS")["items"] == [
        {"address": "ann@customer.example", "name": "Ann", "company": "Nordvik AS", "is_placeholder": False}
    ]
    assert lore.call("company", "add", "NORDVIK AS").status == 2
    assert lore.call("contact", "set", "not an address").status == 2
