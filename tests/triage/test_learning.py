"""How a project's labels, templates and corrections change the local solver's answers."""

import subprocess

import pytest

from lore_pipelines.triage.labels import LabelReader
from tests.triage.items import issue

PARTS = ["valve", "seal", "rotor", "gauge", "filter", "hose", "motor", "relay"]
FORM = """\
name: Fault report
labels: [bug]
body:
  - type: markdown
    attributes: {value: "Say so if this is urgent! Data loss comes first."}
  - {type: textarea, attributes: {label: What happened}, validations: {required: true}}
  - {type: input, attributes: {label: Serial number}, validations: {required: true}}
  - {type: input, attributes: {label: Firmware}, validations: {required: true}}
"""


def write_jargon(labels):
    """Makes the issues of a project in which a "wish" is a fault, whatever it sounds like."""
    kinds = [("Wish: add grease to the {}", labels[0]), ("Memo: the {} is wrong", labels[1])]
    titled = [(title.format(part), label) for part in PARTS for title, label in kinds]
    return [issue(number, title, labels=label) for number, (title, label) in enumerate(titled, 1)]


@pytest.mark.parametrize(
    ("label", "field", "expected"),
    [
        ("kind/bug", "item_type", "bug"),
        ("Type: Feature Request", "item_type", "feature"),
        ("C-enhancement", "item_type", "feature"),
        ("🐛 bug", "item_type", "bug"),
        ("类型：缺陷", "item_type", "bug"),
        ("not a bug", "item_type", None),
        ("area/support-bundle", "item_type", None),
        ("priority: Blocker", "severity", "critical"),
        ("P1-high", "severity", "high"),
        ("needs-repro", "actionability", "needs_info"),
    ],
)
def test_labels_are_understood_as_projects_spell_them(label, field, expected):
    found = getattr(LabelReader({}).read((label,)), field)
    assert (found and found.value) == expected


def test_a_projects_labels_outrank_predictions_and_train_its_types(triage):
    unlabelled = [issue(50, "Wish: add grease to the piston"), issue(51, "How do I read the dial?")]
    assert triage.run([*write_jargon([[], []]), *unlabelled])[50].item_type == "feature"
    rows = triage.run([*write_jargon([["bug"], ["enhancement"]]), *unlabelled])
    assert triage.last_run.enriched == 0
    assert (rows[1].item_type, rows[1].type_basis, rows[1].evidence[0].quote) == (
        "bug",
        "tracker",
        "label: bug",
    )
    assert (rows[50].item_type, rows[50].type_basis, rows[50].next_action) == ("bug", "project", "ask")
    assert rows[51].item_type == "question"


def test_corrections_train_types_too(triage, lore):
    items = [*write_jargon([[], ["enhancement"]])[:10], issue(50, "Wish: add grease to the piston")]
    assert triage.run(items)[50].item_type == "feature"
    for number in (1, 3, 5, 7):
        lore("triage", "set", number, "--type", "bug")
    assert triage.run(items)[50].item_type == "bug"


def test_boilerplate_that_several_authors_left_in_is_no_evidence_and_makes_no_duplicates(triage):
    form = "**The bug**\nTell us if it is a crash, data loss or a security issue.\n{}\n- [ ] This is urgent!"
    rows = triage.run(
        [issue(n, f"Odd {part}", form.format(part), ["bug"]) for n, part in enumerate(PARTS, 1)]
    )
    assert {(row.may_be_grave, row.tone, row.actionability, row.duplicate_of) for row in rows.values()} == {
        (False, "neutral", "needs_info", None)
    }


def test_a_repositorys_templates_give_the_type_and_what_was_left_out(triage, add, build, tmp_path):
    folder = tmp_path / "pump" / ".github" / "ISSUE_TEMPLATE"
    folder.mkdir(parents=True)
    (folder / "fault.yml").write_text(FORM, encoding="utf-8")
    (folder / "broken.yml").write_text("body: [", encoding="utf-8")
    subprocess.run(["git", "init", "-q", tmp_path / "pump"], check=True)
    body = (
        "Say so if this is urgent! Data loss comes first.\n### What happened\nThe `dial` turned blue.\n"
        "### Serial number\n_No response_\n### Firmware\n"
    )
    items = [issue(1, "Blue dial", body)]
    triage.sync(items)
    add("git", tmp_path / "pump", project="acme/pump")
    build("decision_sources")
    row = triage.run(items)[1]
    assert (row.item_type, row.may_be_grave, row.tone, row.actionability) == (
        "bug",
        False,
        "neutral",
        "needs_info",
    )
    assert row.missing[-2:] == ("serial number", "firmware")


def test_eval_scores_a_file_and_the_homes_own_labels_without_seeing_the_answer(triage, lore, tmp_path):
    items = write_jargon([["bug"], ["enhancement"]])
    lines = [f"{each['title']},{each['labels'][0]['name']}" for each in items]
    (tmp_path / "types.csv").write_text("\n".join(["title,label", *lines, "Wish: add grease to it,question"]))
    triage.sync(items)
    assert lore("eval", "issues")["scores"]["accuracy"] == 1
    assert lore("eval", "issues", tmp_path / "types.csv")["scores"]["accuracy"] == pytest.approx(
        16 / 17, abs=0.001
    )
