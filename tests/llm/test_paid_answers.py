"""Whose answer is in use when several models take turns."""

import shutil
from dataclasses import replace

import pytest
import sqlalchemy as sa

from lore_pipelines.catalog.repair import repair_stage
from lore_pipelines.home import Home
from lore_pipelines.llm.answer_stage import plan_model_stage
from lore_pipelines.llm.tables import model_answers
from tests.llm.remarks import STAGE, TASK, TWO_MONTHS, read_moods, refuse, solve, write_remarks
from tests.llm.scripted import Scripted, enrich

pytestmark = pytest.mark.both_databases

LOCAL = "local:question-mark"


@pytest.fixture
def paid(home):
    write_remarks(home, TWO_MONTHS)
    return Scripted(TASK, solve, "paid")


def list_models(home):
    return [row.model_id for row in read_moods(home).values()]


def list_stale(home, model_id):
    return plan_model_stage(home, STAGE, model_id).stale


def test_the_local_model_answers_only_what_is_new_or_changed_after_a_paid_run(home, paid):
    enrich(home, STAGE)
    enrich(home, STAGE, paid)
    assert list_stale(home, LOCAL) == ()
    write_remarks(home, {**TWO_MONTHS, "2026-01": {"a": "Is it done?", "b": "Edited.", "d": "New."}})
    run = enrich(home, STAGE)
    assert (run.enriched, run.skipped_unchanged) == (2, 2)
    assert list_models(home) == ["paid", LOCAL, LOCAL, "paid"]
    assert (list_stale(home, LOCAL), list_stale(home, "paid")) == ((), ("2026-01",))
    assert enrich(home, STAGE, paid).calls == 2


def test_a_month_that_a_capped_paid_run_left_half_done_is_fresh_for_the_local_model(home, paid):
    enrich(home, STAGE)
    enrich(home, STAGE, paid, max_items=2)
    assert list_models(home) == ["paid", LOCAL, "paid"]
    assert (list_stale(home, LOCAL), list_stale(home, "paid")) == ((), ("2026-01",))


def test_an_item_that_a_paid_model_set_aside_leaves_its_month_fresh_for_the_local_model(home, paid):
    paid.answer = refuse("It is.")
    for _ in range(3):
        enrich(home, STAGE, paid)
    assert (list_stale(home, LOCAL), enrich(home, STAGE).set_aside) == ((), 1)
    assert enrich(home, STAGE, retry_failed=True).enriched == 1
    assert list_models(home) == ["paid", LOCAL, "paid"]


def test_a_paid_answer_outlasts_a_new_version_of_the_task(home, paid):
    enrich(home, STAGE, paid)
    assert enrich(home, replace(STAGE, task=replace(TASK, version=2))).enriched == 0
    assert list_models(home) == ["paid"] * 3


def test_a_second_hosted_model_spends_nothing_until_it_is_asked_to_replace(home, paid):
    other = Scripted(TASK, solve, "other")
    enrich(home, STAGE, paid)
    assert (list_stale(home, "other"), enrich(home, STAGE, other).calls) == ((), 0)
    assert enrich(home, STAGE, other, replace=True, max_items=2).calls == 2
    assert enrich(home, STAGE, other, replace=True).calls == 1
    assert (enrich(home, STAGE, paid).calls, list_models(home)) == (0, ["other"] * 3)
    assert (enrich(home, STAGE, paid, replace=True).calls, list_models(home)) == (0, ["paid"] * 3)


@pytest.mark.parametrize("option", ["replace", "force"])
def test_the_user_can_go_back_to_the_local_model_and_return_for_free(home, paid, option):
    enrich(home, STAGE)
    enrich(home, STAGE, paid)
    enrich(home, STAGE, **{option: True})
    enrich(home, STAGE)
    assert list_models(home) == [LOCAL] * 3
    assert (enrich(home, STAGE, paid).calls, list_models(home)) == (0, ["paid"] * 3)


def test_a_lost_lake_comes_back_with_the_same_versions_whoever_answered(home, paid):
    enrich(home, STAGE)
    enrich(home, STAGE, paid, max_items=2)
    enrich(home, STAGE, Scripted(TASK, solve, "other"), replace=True, max_items=1)
    versions = home.lake.read_versions(STAGE.name)
    shutil.rmtree(home.root / "lake")
    repair_stage(Home(home.root), STAGE)
    assert list_models(home) == ["paid", LOCAL, "other"]
    assert (home.lake.read_versions(STAGE.name), list_stale(home, LOCAL)) == (versions, ())


def test_among_answers_from_before_choices_were_recorded_a_paid_one_is_in_use(home, paid):
    enrich(home, STAGE, paid)
    enrich(home, STAGE, force=True)
    with home.ledger.write() as connection:
        connection.execute(sa.update(model_answers).values(chosen_at=None))
    home.lake.outdate_receipts(STAGE.name)
    assert (enrich(home, STAGE).enriched, list_models(home)) == (0, ["paid"] * 3)
