"""A run tells a model that gives no usable answer from items that are at fault."""

import os
import time
from datetime import timedelta

import pytest

from lore_pipelines import errors
from lore_pipelines.llm import track_record
from lore_pipelines.llm.backends.selection import choose_backend
from lore_pipelines.llm.daily_budget import get_midnight
from lore_pipelines.llm.unusable import UnusableAnswersError
from tests.llm.hosted import ask, configure
from tests.llm.remarks import STAGE, TASK, read_moods, write_remarks
from tests.llm.servers.base import Error, Response, Says
from tests.llm.servers.openai import OpenAIServer

CUT = Says('{"mood": ', "max_tokens")
FILTERED = Error(400, "Input data may contain inappropriate content.")


@pytest.fixture
def server(serve):
    return serve(OpenAIServer)


def list_failed(home):
    return {
        each.item for receipt in home.lake.read_receipts(STAGE.name).values() for each in receipt.failures
    }


def spoil(server, numbers, outcome=CUT):
    server.inject = lambda text, _: outcome if any(f"Remark {each}." in text for each in numbers) else None


@pytest.mark.parametrize(
    ("outcome", "cause", "setting"),
    [
        (CUT, "cut off", "enrichment.tasks.discourse.maxOutputTokens"),
        (Says(""), "is empty", "extraBody"),
        (Says("It is a statement."), "not JSON", "responseFormat"),
        (Says('{"verdict": "statement"}'), "malformed", "responseFormat"),
        (Says("", "refusal"), "refused", "modelId"),
        (Says('{"mood": "question", "confidence": 1, "quotations": ["No"]}'), "quotation", "modelId"),
        (Error(400, "The request exceeds the available context size."), "context size", "context length"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_answers_stop_the_run_whatever_the_concurrency(home, server, outcome, cause, setting):
    write_remarks(home, 100)
    configure(home, concurrency=64)
    server.inject = lambda *_: outcome
    with pytest.raises(UnusableAnswersError, match=cause) as raised:
        ask(home)
    assert (len(server.asked), list_failed(home), setting in raised.value.suggestion) == (8, set(), True)


@pytest.mark.parametrize("items", [1, 3, 20])
@pytest.mark.parametrize("outcome", [CUT, Error(400), Response("<html>")], ids=["cut", "rejected", "no API"])
def test_no_item_is_set_aside_however_few_there_are_and_however_often_it_is_run(home, server, items, outcome):
    write_remarks(home, items)
    configure(home, retrySeconds=0)
    server.inject = lambda *_: outcome
    for _ in range(4):
        with pytest.raises(errors.LoreError):
            ask(home)
    server.inject = lambda *_: None
    assert (list_failed(home), ask(home).enriched) == (set(), items)


def test_items_that_fail_among_good_ones_are_set_aside_and_fail_no_run(home, server):
    write_remarks(home, 40)
    spoil(server, range(0, 40, 4))
    assert [ask(home).errors for _ in range(3)] == [10, 10, 10]
    assert ask(home).set_aside == 10


def test_a_model_that_breaks_midway_stops_the_run_too(home, server):
    write_remarks(home, 100)
    configure(home, concurrency=1)
    server.inject = lambda _, number: CUT if number > 5 else None
    with pytest.raises(UnusableAnswersError):
        ask(home)
    assert (len(read_moods(home)), len(server.asked), list_failed(home)) == (5, 23, set())


@pytest.mark.parametrize(
    "outcome", [CUT, FILTERED, Error(400), Error(500)], ids=["cut", "filter", "400", "500"]
)
@pytest.mark.parametrize(
    ("bad", "items", "concurrency"), [(range(8), 12, 4), (range(30), 60, 64), (range(9, 39), 60, 1)], ids=str
)
def test_a_cluster_of_bad_items_stops_nothing(home, server, bad, items, outcome, concurrency):
    write_remarks(home, items)
    configure(home, concurrency=concurrency, retrySeconds=0)
    spoil(server, bad, outcome)
    assert (ask(home).enriched, list_failed(home)) == (items - len(bad), {f"r{each}" for each in bad})


@pytest.mark.parametrize("outcome", [CUT, Error(400)], ids=["cut", "rejected"])
def test_items_that_stopped_a_run_are_named_and_go_last(home, server, outcome):
    write_remarks(home, 20)
    spoil(server, range(3), outcome)
    with pytest.raises(errors.ConfigError) as raised:
        ask(home, max_items=3)
    assert all(f"r{each}" in raised.value.suggestion for each in range(3))
    assert (ask(home, max_items=3).enriched, ask(home).errors) == (3, 3)


@pytest.mark.parametrize(("outcome", "count"), [(CUT, 1), (Error(400), 1), (FILTERED, 12)], ids=str)
def test_bad_items_that_arrive_alone_are_not_blamed_on_settings_that_worked(home, server, outcome, count):
    write_remarks(home, 5)
    spoil(server, range(5, 99), outcome)
    ask(home)
    for total in (5 + count, 6 + count):
        write_remarks(home, total)
        assert (ask(home).stopped, list_failed(home)) == (None, {f"r{each}" for each in range(5, total)})


def test_a_wave_that_stopped_a_run_keeps_no_new_item_waiting(home, server):
    write_remarks(home, 5)
    spoil(server, range(5, 25))
    ask(home)
    write_remarks(home, 25)
    for _ in range(4):
        with pytest.raises(UnusableAnswersError) as raised:
            ask(home)
    assert not raised.value.is_certain
    write_remarks(home, 26)
    configure(home, concurrency=1)
    assert (ask(home).enriched, len(list_failed(home))) == (1, 20)


@pytest.mark.parametrize("first", [1, 4, 7])
def test_a_model_that_seldom_finishes_stops_the_run_early(home, server, first):
    write_remarks(home, 200)
    configure(home, concurrency=1)
    server.inject = lambda _, number: None if number % 8 == first else CUT
    with pytest.raises(UnusableAnswersError, match="cut off"):
        ask(home)
    assert (len(server.asked) < 32, list_failed(home)) == (True, set())


def is_worth_asking(home):
    try:
        track_record.check_worth_asking(home, STAGE, choose_backend(home, TASK))
    except errors.ConfigError:
        return False
    return True


@pytest.mark.parametrize(("items", "is_new_item_tried"), [(1, True), (20, False)])
def test_automatic_runs_wait_for_tomorrow_or_new_settings(
    home, server, monkeypatch, items, is_new_item_tried
):
    write_remarks(home, items)
    server.inject = lambda *_: CUT
    assert is_worth_asking(home)
    with pytest.raises(UnusableAnswersError):
        ask(home)
    assert not is_worth_asking(home)
    with monkeypatch.context() as later:
        later.setattr(track_record, "get_midnight", lambda: get_midnight() + timedelta(days=1))
        assert is_worth_asking(home)
    write_remarks(home, items + 1)
    assert is_worth_asking(home) == is_new_item_tried
    os.utime(home.config_path, (time.time() + 1,) * 2)
    assert is_worth_asking(home)
