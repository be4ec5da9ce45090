"""A change is triaged at once and at its own cost, and the sweep makes everything equal a clean rebuild."""

import random
import shutil

import pytest

from lore_pipelines.actions import triage as actions
from lore_pipelines.llm.answer_stage import define_answer_stage
from lore_pipelines.stages import changes
from lore_pipelines.stages.build import build_stage
from lore_pipelines.triage import assembly, intents, records
from lore_pipelines.triage.duplicates import candidates
from lore_pipelines.triage.enums import ItemType, Severity
from lore_pipelines.triage.stages import DUPLICATE_CANDIDATES, ISSUE_VECTORS, ITEM_INTENT, TRIAGE
from tests.triage.items import crash, issue, pull
from tests.triage.test_learning import write_jargon

WORDS = [
    first + second
    for first in ("bal", "cor", "dim", "fen", "gul", "hop")
    for second in ("ak", "ot", "um", "ix", "ar")
]
FORM = "**Tell us whether it is a crash, data loss or a security issue:**\n{}"
LATEST = [("maintainer", "Thanks.")]
STAGES = (DUPLICATE_CANDIDATES, ITEM_INTENT, TRIAGE)


@pytest.fixture(autouse=True)
def never_rebuild(monkeypatch):
    """Makes these small projects update as a large one does."""
    monkeypatch.setattr(changes, "MAX_DRIFT", 1000)


@pytest.fixture
def items():
    """Unrelated issues, by number."""
    return {n: issue(n, f"Odd {word}", FORM.format(word), replies=LATEST) for n, word in enumerate(WORDS, 1)}


def spy(monkeypatch, module, name):
    """Returns a list that gets the first argument of each call."""
    seen, function = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda first, *more: seen.append(first) or function(first, *more))
    return seen


def read_receipts(home):
    return {stage.name: home.lake.read_receipts(stage.name)["acme/pump"] for stage in STAGES}


def sweep(home):
    """Builds in full each stage that has been updated, and updates the others."""
    for stage in (DUPLICATE_CANDIDATES, define_answer_stage(home, ITEM_INTENT, "local"), TRIAGE):
        list(build_stage(home, stage, force=read_receipts(home)[stage.name].drift > 0))


def test_an_edited_comment_is_read_and_triaged_alone(triage, home, items, monkeypatch):
    triage.run(list(items.values()))
    before = read_receipts(home)
    read, triaged = spy(monkeypatch, intents, "_make_row"), spy(monkeypatch, assembly, "make_row")
    items[7] = issue(7, items[7]["title"], items[7]["body"], replies=[("maintainer", "Many thanks.")])
    triage.run(list(items.values()))

    after = read_receipts(home)
    assert {item.id for item in (*read, *triaged)} == {"acme/pump#7"}
    assert after["duplicate_candidates"] == before["duplicate_candidates"]
    assert after["triage"].version == before["triage"].version


def test_a_new_issue_gets_its_duplicate_findings_rank_and_next_step_at_once(triage, items, monkeypatch):
    items[40] = crash(40)
    triage.run(list(items.values()))
    compared, triaged = spy(monkeypatch, candidates, "Comparison"), spy(monkeypatch, assembly, "make_row")
    rows = triage.run([*items.values(), crash(41), issue(42, "Odd hinge", FORM.format("hinge"))])

    assert [len(reports) for reports in compared] == [2]
    assert {item.iid for item in triaged} == {40, 41, 42}
    assert (rows[41].duplicate_of, rows[41].next_action) == ("acme/pump#40", "close_duplicate")
    assert (rows[41].item_type, rows[40].rank) == ("bug", 1)
    assert (rows[42].duplicate_of, rows[42].may_be_grave) == (None, False), "boilerplate is left out"
    assert sorted(row.rank for row in rows.values()) == list(range(1, len(rows) + 1))
    assert triage.patterns == {"same_bug_many_reports": ["#40", "#41"]}
    nearest = {
        each.iid: each.other_iid for each in triage.home.lake.read_all(records.CANDIDATES) if each.rank == 1
    }
    assert (nearest[40], nearest[41]) == (41, 40)


@pytest.mark.parametrize(
    "instead", [[], [issue(40, "Paint the housing green")]], ids=["deleted", "rewritten"]
)
def test_an_issue_is_no_duplicate_once_its_original_is_gone(triage, items, instead):
    assert triage.run([*items.values(), crash(40), crash(41)])[41].duplicate_of
    assert triage.run([*items.values(), *instead, crash(41)])[41].duplicate_of is None
    assert (triage.relationships, triage.patterns) == ({}, {})


def test_a_new_issue_is_typed_by_the_projects_model_without_training_it(triage, monkeypatch):
    labelled = write_jargon([["bug"], ["enhancement"]])
    triage.run(labelled)
    trained = spy(monkeypatch, intents, "_train")
    row = triage.run([*labelled, issue(50, "Wish: add grease to the piston")])[50]
    assert (row.item_type, row.type_basis, trained) == ("bug", "project", [])
    sweep(triage.home)
    assert row in triage.home.lake.read_all(records.TRIAGE_ITEMS)


def test_a_newcomers_second_issue_knows_of_the_first(triage, items):
    triage.run(list(items.values()))
    first = issue(40, "Loose hinge", by="nia", at="2026-03-04T09:00:00Z")
    assert triage.run([*items.values(), first])[40].standing == "first_time"
    second = issue(41, "Noisy fan", by="nia", at="2026-03-05T09:00:00Z")
    assert triage.run([*items.values(), first, second])[41].standing == "returning"


def test_a_correction_shows_at_once_in_the_item_and_in_its_fix(triage, home, items, monkeypatch):
    triage.run([*items.values(), pull(40, "Polish it", "Fixes #3")])
    triaged = spy(monkeypatch, assembly, "make_row")
    actions.correct_item(home, "acme/pump#3", actions.Correction(ItemType.BUG, Severity.CRITICAL))
    top = [(row.iid, row.severity) for row in home.lake.read_all(records.TRIAGE_ITEMS) if row.rank <= 2]
    assert sorted(top) == [(3, "critical"), (40, "critical")]
    assert {item.iid for item in triaged} == {3, 40}


def invent_item(chance, number):
    """Makes an item whose author, and dates, change none of its project's statistics."""
    other, words = chance.randint(31, 45), " ".join(chance.sample(WORDS, 2))
    body = chance.choice(
        ["", f"Fixes #{other}", f"Duplicate of #{other}", f"Blocked by #{other}", f"See #{other}"]
    )
    more = {
        "labels": chance.choice([[], [], ["bug"], ["enhancement"]]),
        "replies": chance.choice([[], [("maintainer", "LGTM")], [("maintainer", "Which version is it?")]]),
        "state": chance.choice(["open", "open", "closed"]),
    }
    if number % 3 == 0:
        return pull(number, chance.choice([f"Mend the {words}", "Tighten every bolt"]), body, **more)
    return (
        crash(number, **more) if chance.random() < 0.3 else issue(number, f"The {words} fails", body, **more)
    )


def make_change(chance, triage, items):
    number, rows = (
        chance.randint(31, 45),
        {row.iid: row for row in triage.home.lake.read_all(records.TRIAGE_ITEMS)},
    )
    issues = [row for row in rows.values() if row.iid > 30 and row.entity_type == "issue"]
    match chance.choice(["write", "write", "write", "remove", "correct", "rule"]):
        case "remove":
            items.pop(number, None)
        case "correct" if issues:
            correction = actions.Correction(chance.choice(list(ItemType)), chance.choice(list(Severity)))
            actions.correct_item(triage.home, chance.choice(issues).id, correction)
        case "rule" if len(issues) > 1:
            actions.rule_on_duplicate(
                triage.home, *chance.sample(issues, 2), is_duplicate=chance.random() < 0.5
            )
        case _:
            items[number] = invent_item(chance, number)
    triage.run(list(items.values()))


@pytest.mark.parametrize("seed", range(3))
def test_any_changes_and_then_a_sweep_equal_a_clean_rebuild(triage, home, items, seed):
    chance = random.Random(seed)
    items |= {number: invent_item(chance, number) for number in range(31, 42)}
    triage.run(list(items.values()))
    for _ in range(8):
        make_change(chance, triage, items)
        # From the same candidates and intents, an update misses no effect that one item has on another.
        full = TRIAGE.build(home, "acme/pump").rows
        for table in (records.TRIAGE_ITEMS, records.PROJECTS):
            assert list(home.lake.read_all(table)) == full[table]
        for table in (records.RELATIONSHIPS, records.PATTERNS):
            assert sorted(home.lake.read_all(table), key=repr) == sorted(full[table], key=repr)
    assert all(receipt.drift for receipt in read_receipts(home).values())

    sweep(home)
    swept = {name: receipt.hashes for name, receipt in read_receipts(home).items()}
    shutil.rmtree(home.root / "lake" / "_receipts")
    triage.run(list(items.values()))
    assert {name: receipt.hashes for name, receipt in read_receipts(home).items()} == swept


def test_only_enrich_encodes_and_only_the_issues_whose_text_changed(
    triage, lore, items, tiny_encoder, monkeypatch
):
    encoded, encode = [], type(tiny_encoder).encode
    monkeypatch.setattr(
        type(tiny_encoder), "encode", lambda self, texts: encoded.extend(texts) or encode(self, texts)
    )

    def read_scores():
        return [row["score"] for row in lore.sql("SELECT score FROM duplicate_candidates WHERE iid = 7")]

    triage.sync([*items.values(), pull(40, "Polish it")])
    lore("sync")
    assert (encoded, max(read_scores()) < 0.1) == ([], True)
    lore("enrich", "issues")
    assert (len(encoded), min(read_scores()) > 0.1) == (len(items), True)

    encoded.clear()
    items[7] = issue(7, "Rewritten", "See https://pump.example/7\n### Log\nIt hums.")
    triage.sync(list(items.values()))
    assert max(read_scores()) == 0, "the vector of its earlier text is not used"
    lore("enrich", "issues")
    assert (encoded, min(read_scores()) > 0.1) == (["Rewritten See It hums."], True)
    updated = list(triage.home.lake.read_all(records.ISSUE_VECTORS))
    assert updated == ISSUE_VECTORS.build(triage.home, "acme/pump").rows[records.ISSUE_VECTORS]
