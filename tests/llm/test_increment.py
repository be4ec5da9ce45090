"""A model stage that works by changed keys."""

import random
from dataclasses import replace

import pyarrow as pa
import pytest

from lore_pipelines.llm.answer_stage import define_answer_stage, plan_model_stage
from lore_pipelines.llm.stage import ModelIncrement
from lore_pipelines.llm.task import InvalidAnswerError
from lore_pipelines.stages.build import build_stage
from lore_pipelines.stages.changes import replace_rows
from lore_pipelines.stages.stage import Output
from tests.llm.remarks import MOODS, STAGE, TASK, read_moods, solve, write_remarks
from tests.llm.scripted import Scripted, enrich

MONTH = "2026-01"
LOCAL = "local:question-mark"


def list_keys(home, month):
    items = STAGE.list_items(home, month)
    columns = {"key": [item.id for item in items], "digest": [item.input_hash for item in items]}
    return pa.table({name: pa.array(values, pa.string()) for name, values in columns.items()})


def list_changed(home, month, keys):
    return [item for item in STAGE.list_items(home, month) if item.id in keys]


def build(home, month, answered):
    return STAGE.build(home, month, sorted(answered, key=lambda pair: pair[0].id))


def update(home, month, answered, changes):
    rows = build(home, month, answered).rows[MOODS]
    return Output({MOODS: replace_rows(home, MOODS, month, "id", changes.keys, rows)})


KEYED = replace(STAGE, build=build, increment=ModelIncrement(list_keys, list_changed, update))
ONLY_CHANGES = replace(KEYED, list_items=lambda *_: pytest.fail("listed every item"))


def solve_unless_bad(text):
    if "bad" in text:
        raise InvalidAnswerError("refused")
    return solve(text)


def test_a_change_reads_only_its_items_and_the_counts_cover_all(home):
    model = Scripted(TASK, solve_unless_bad)
    write_remarks(home, {MONTH: {"a": "One.", "b": "Two.", "c": "Three.", "d": "A bad one."}})
    for _ in range(3):
        enrich(home, KEYED, model)
    write_remarks(home, {MONTH: {"a": "One.", "b": "Two?", "d": "A bad one.", "e": "Five."}})
    run = enrich(home, ONLY_CHANGES, model)
    assert (run.stale, run.calls, run.skipped_unchanged, run.set_aside) == (2, 2, 1, 1)
    assert [(row.id, row.mood[0]) for row in read_moods(home).values()] == [
        ("a", "p"),
        ("b", "q"),
        ("e", "p"),
    ]
    receipt = home.lake.read_receipts(KEYED.name)[MONTH]
    assert (receipt.counts["items"], receipt.counts["input_tokens"]) == (4, 300)
    assert [failure.item for failure in receipt.failures] == ["d"]


def test_a_new_version_of_the_task_reaches_the_unchanged_items(home):
    write_remarks(home, 3)
    enrich(home, KEYED, Scripted(TASK, solve))
    newer = replace(TASK, version=2)
    write_remarks(home, 4)
    assert enrich(home, replace(KEYED, task=newer), Scripted(newer, solve)).calls == 4


@pytest.mark.parametrize("seed", range(4))
def test_any_sequence_of_changes_and_models_equals_a_rebuild_from_stored_answers(home, seed):
    rng, remarks = random.Random(seed), {f"r{number}": f"Remark {number}." for number in range(6)}
    backends = [None, None, Scripted(TASK, solve_unless_bad), Scripted(TASK, solve, "other")]
    options = [{}] * 5 + [{"max_items": 1}, {"replace": True}, {"force": True}, {"retry_failed": True}]
    for _ in range(25):
        name = f"r{rng.randrange(9)}"
        remarks[name] = rng.choice(["Why?", "It is bad.", f"Number {rng.random()}.", None])
        write_remarks(home, {MONTH: {name: text for name, text in remarks.items() if text}})
        backend, chosen = rng.choice(backends), rng.choice(options)
        run = enrich(home, KEYED, backend, **chosen)
        assert run.stale + run.skipped_unchanged + run.set_aside == sum(map(bool, remarks.values()))
        if not (run.errors or run.stopped):
            assert not plan_model_stage(home, KEYED, run.model_id).stale
            assert not plan_model_stage(home, KEYED, LOCAL).stale
        updated = home.lake.read_receipts(KEYED.name)[MONTH]
        [rebuilt] = build_stage(home, define_answer_stage(home, KEYED, "any"), force=True)
        assert (rebuilt.receipt.version, rebuilt.receipt.details) == (updated.version, updated.details)
