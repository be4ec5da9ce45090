import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from lore_pipelines.home import Home
from lore_pipelines.llm import items
from lore_pipelines.llm.backends.local import LocalBackend
from lore_pipelines.llm.runs import read_spend
from lore_pipelines.llm.task import Solver, answer_each
from tests.llm.remarks import STAGE, TASK, TWO_MONTHS, Verdict, read_moods, refuse, solve, write_remarks
from tests.llm.scripted import Scripted, enrich

pytestmark = pytest.mark.both_databases


@pytest.fixture
def model():
    return Scripted(TASK, solve)


def test_every_item_is_answered_and_reaches_the_lake(home):
    write_remarks(home, TWO_MONTHS)
    run = enrich(home, STAGE)
    assert (run.stale, run.enriched, run.results) == (3, 3, {"question": 1, "plain_statement": 2})
    assert {name: (row.mood, row.model_id) for name, row in read_moods(home).items()} == {
        "a": ("question", "local:question-mark"),
        "b": ("plain_statement", "local:question-mark"),
        "c": ("plain_statement", "local:question-mark"),
    }


def test_an_unchanged_rerun_counts_every_item_without_reading_one(home, model):
    write_remarks(home, TWO_MONTHS)
    enrich(home, STAGE, model)
    run = enrich(home, replace(STAGE, list_items=lambda *_: pytest.fail("read the items")), model)
    assert (run.stale, run.skipped_unchanged, model.calls) == (0, 3, 3)


def test_one_edited_item_makes_one_call_and_replaces_its_answer(home, model):
    write_remarks(home, TWO_MONTHS)
    enrich(home, STAGE, model)
    write_remarks(home, {**TWO_MONTHS, "2026-01": {"a": "Is it done?", "b": "Is it?"}})
    run = enrich(home, STAGE, model)
    assert (model.asked[3:], run.skipped_unchanged) == (["Is it?"], 2)
    assert read_moods(home)["b"].mood == "question"


def test_an_edited_item_keeps_its_earlier_answer_as_stale_until_it_has_a_new_one(home, model):
    write_remarks(home, {"2026-01": {"a": "Is it done?"}})
    enrich(home, STAGE, model)
    write_remarks(home, {"2026-01": {"a": "It is done."}})
    enrich(home, STAGE, model, max_items=0)
    assert (read_moods(home)["a"].mood, read_moods(home)["a"].is_stale) == ("question", True)


def test_items_with_the_same_input_cost_one_call(home, model):
    write_remarks(home, {"2026-01": {"a": "Thanks.", "b": "Thanks."}, "2026-02": {"c": "Thanks."}})
    run = enrich(home, STAGE, model)
    assert (model.calls, run.enriched, len(read_moods(home))) == (1, 3, 3)


def test_deleted_items_and_months_lose_their_rows(home, model):
    write_remarks(home, TWO_MONTHS)
    enrich(home, STAGE, model)
    write_remarks(home, {"2026-01": {"a": "Is it done?"}})
    enrich(home, STAGE, model)
    assert (set(read_moods(home)), model.calls) == ({"a"}, 3)


def test_the_cap_takes_the_newest_months_first_and_the_next_run_goes_on(home, model):
    write_remarks(home, TWO_MONTHS)
    assert enrich(home, STAGE, model, max_items=2).stopped == "max_items"
    assert model.asked == ["Shipped.", "Is it done?"]
    assert enrich(home, STAGE, model, max_items=2).stopped is None
    assert model.asked[2:] == ["It is."]


def test_a_month_that_the_cap_did_not_reach_does_not_look_built(home, model):
    write_remarks(home, TWO_MONTHS)
    enrich(home, STAGE, model, max_items=1)
    assert list(home.lake.read_receipts(STAGE.name)) == ["2026-02"]


def test_force_asks_again_and_replaces_the_answer(home):
    write_remarks(home, TWO_MONTHS)
    enrich(home, STAGE, Scripted(TASK, solve))
    doubter = Scripted(TASK, lambda _: Verdict(mood="question", confidence=0.1, quotations=[]))
    enrich(home, STAGE, doubter, force=True)
    assert {row.mood for row in read_moods(home).values()} == {"question"}


def test_capped_forced_runs_do_not_ask_about_the_same_items_each_time(home, model):
    write_remarks(home, 4)
    enrich(home, STAGE, model)
    enrich(home, STAGE, model, force=True, max_items=2)
    enrich(home, STAGE, model, force=True, max_items=2)
    assert len(set(model.asked[4:])) == 4


def test_another_model_or_task_version_makes_answers_stale_and_going_back_is_free(home, model):
    write_remarks(home, TWO_MONTHS)
    enrich(home, STAGE, model)
    assert enrich(home, STAGE, Scripted(TASK, solve, "other"), replace=True).enriched == 3
    assert read_moods(home)["a"].model_id == "other"
    newer = replace(TASK, version=2)
    assert enrich(home, replace(STAGE, task=newer), Scripted(newer, solve), replace=True).enriched == 3
    assert enrich(home, STAGE, model).calls == 0
    assert read_moods(home)["a"].model_id == "scripted"


def test_a_deleted_lake_is_made_again_without_a_call(home, model):
    write_remarks(home, TWO_MONTHS)
    enrich(home, STAGE, model)
    before = read_moods(home)
    shutil.rmtree(home.root / "lake")
    enrich(Home(home.root), STAGE, model)
    assert (read_moods(home), model.calls) == (before, 3)


def test_a_deleted_lake_gets_back_another_models_answers_until_there_are_new_ones(home, model):
    write_remarks(home, TWO_MONTHS)
    enrich(home, STAGE, model)
    shutil.rmtree(home.root / "lake")
    enrich(Home(home.root), STAGE, max_items=0)
    assert [row.model_id for row in read_moods(home).values()] == ["scripted"] * 3


def test_two_runs_at_once_pay_once(home, model):
    write_remarks(home, 50)
    with ThreadPoolExecutor(2) as pool:
        runs = list(pool.map(lambda _: enrich(Home(home.root), STAGE, model), range(2)))
    assert (sorted(run.enriched for run in runs), model.calls) == ([0, 50], 50)


def test_an_answer_without_evidence_fails_that_item_only(home):
    write_remarks(home, TWO_MONTHS)
    inventor = Scripted(TASK, lambda text: solve("Never said." if text == "It is." else text))
    run = enrich(home, STAGE, inventor)
    assert (run.enriched, run.errors, set(read_moods(home))) == (2, 1, {"a", "c"})
    [failure] = home.lake.read_receipts(STAGE.name)["2026-01"].failures
    assert (failure.item, failure.reason) == ("b", "a quotation is not in the remark")


def test_text_that_trips_the_local_solver_fails_that_item_only(home):
    write_remarks(home, TWO_MONTHS)
    solver = Solver("fragile", lambda: answer_each(lambda text: solve(text) if text != "It is." else 1 / 0))
    run = enrich(home, STAGE, LocalBackend(TASK, solver))
    assert (run.enriched, run.errors) == (2, 1)


def test_an_item_that_keeps_failing_is_set_aside_until_asked_for(home):
    write_remarks(home, TWO_MONTHS)
    model = Scripted(TASK, refuse("It is."))
    runs = [enrich(home, STAGE, model) for _ in range(4)]
    assert [(run.errors, run.set_aside) for run in runs] == [(1, 0), (1, 0), (1, 0), (0, 1)]
    receipt = home.lake.read_receipts(STAGE.name)["2026-01"]
    assert receipt.fingerprint is not None
    assert "--retry-failed" in receipt.failures[0].reason

    model.answer = solve
    assert enrich(home, STAGE, model, retry_failed=True).calls == 1
    assert set(read_moods(home)) == {"a", "b", "c"}
    assert home.lake.read_receipts(STAGE.name)["2026-01"].failures == ()


def test_a_failing_item_does_not_use_up_every_capped_run(home):
    write_remarks(home, TWO_MONTHS)
    model = Scripted(TASK, refuse("Shipped."))
    enrich(home, STAGE, model, max_items=1)
    assert enrich(home, STAGE, model, max_items=1).enriched == 1


def test_ctrl_c_keeps_the_finished_answers(home):
    def answer(text):
        if text == "It is.":
            raise KeyboardInterrupt
        return solve(text)

    write_remarks(home, TWO_MONTHS)
    with pytest.raises(KeyboardInterrupt):
        enrich(home, STAGE, Scripted(TASK, answer))
    assert set(read_moods(home)) == {"a", "c"}
    assert enrich(home, STAGE, Scripted(TASK, solve)).calls == 1


def test_an_archive_too_large_to_hold_is_answered_all_the_same(home, model, monkeypatch):
    monkeypatch.setattr(items, "_MAX_CACHED_ITEMS", 1)
    write_remarks(
        home, {f"2025-0{month}": {f"a{month}": f"{month}", f"b{month}": f"{month}?"} for month in "1234"}
    )
    enrich(home, STAGE, model)
    assert (model.calls, len(read_moods(home))) == (8, 8)


def test_spend_counts_failed_calls_too_and_leaves_out_local_ones(home):
    write_remarks(home, TWO_MONTHS)
    enrich(home, STAGE)
    enrich(home, STAGE, Scripted(TASK, refuse("It is.")))
    spend = read_spend(home)
    assert (spend.calls, spend.input_tokens, spend.output_tokens, spend.cost_usd) == (3, 300, 150, 0.0006)
