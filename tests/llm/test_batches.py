from contextlib import nullcontext

import pytest

from lore_pipelines import errors
from lore_pipelines.llm import batches
from lore_pipelines.llm.runs import read_spend
from tests.llm.hosted import ask, configure
from tests.llm.remarks import STAGE, read_moods, write_remarks
from tests.llm.servers.anthropic import EXPIRED, AnthropicServer
from tests.llm.servers.base import HANG_UP, Error, Says

pytestmark = pytest.mark.both_databases

REMARKS = {"2026-01": {"a": "Is it done?", "b": "It is."}, "2026-02": {"c": "Shipped.", "d": "Where to?"}}
HALF_PRICE = (100 * 0.1 + 50 * 0.5) / 2e6


@pytest.fixture
def server(serve, home):
    write_remarks(home, REMARKS)
    return serve(AnthropicServer)


def leave_a_batch_under_way(home, server, when="polled", **options):
    server.have_batches_ended = False
    server.on_batch = lambda action: HANG_UP if action == when else None
    with pytest.raises(errors.NetworkError):
        ask(home, batch=True, **options)
    server.on_batch = lambda _: None


def test_one_batch_spans_the_months_and_its_unordered_results_cost_half(home, server):
    def end_at_the_third_poll(_):
        server.have_batches_ended = len(server.requests) > 3

    server.on_batch = end_at_the_third_poll
    run = ask(home, batch=True)
    assert (len(server.batches), run.stopped, run.cost_usd) == (1, None, pytest.approx(4 * HALF_PRICE))
    assert [name for name, row in read_moods(home).items() if row.mood == "question"] == ["a", "d"]


def test_what_is_too_much_for_one_batch_goes_in_several(home, server, monkeypatch):
    monkeypatch.setattr(batches, "_MAX_REQUESTS", 3)
    assert (ask(home, batch=True).enriched, len(server.batches)) == (4, 2)


@pytest.mark.parametrize("when", ["polled", "created"])
@pytest.mark.parametrize("batch", [True, False])
def test_a_restart_collects_the_batch_without_paying_again(home, server, when, batch):
    leave_a_batch_under_way(home, server, when)
    server.have_batches_ended = True
    assert (ask(home, batch=batch).enriched, len(server.asked)) == (4, 4)
    assert read_spend(home).cost_usd == pytest.approx(4 * HALF_PRICE)


def test_a_batch_whose_id_was_lost_is_not_confused_with_another_of_its_size(home, server):
    leave_a_batch_under_way(home, server, "created", max_items=2)
    [own] = server.batches.values()
    server.batches["msgbatch_other"] = type(own)([{**line, "custom_id": "other"} for line in own.results])
    server.have_batches_ended = True
    assert (ask(home, batch=True).enriched, len(server.asked)) == (4, 4)


def test_a_plain_run_leaves_alone_what_a_batch_is_working_on(home, server):
    leave_a_batch_under_way(home, server, max_items=3)
    run = ask(home)
    assert (run.enriched, run.stopped, len(server.asked)) == (1, "batch_pending", 4)


@pytest.mark.parametrize("when", ["polled", "created"])
def test_the_items_of_a_batch_that_the_provider_does_not_have_are_sent_again(home, server, when):
    leave_a_batch_under_way(home, server, when)
    server.batches.clear()
    server.have_batches_ended = True
    assert ask(home, batch=True).enriched == 4


def test_an_item_edited_while_its_batch_ran_does_not_get_the_old_texts_answer(home, server):
    leave_a_batch_under_way(home, server)
    write_remarks(home, {"2026-01": {"a": "It is done.", "b": "It is."}})
    server.have_batches_ended = True
    run = ask(home, batch=True)
    assert (run.enriched, run.calls, read_moods(home)["a"].mood) == (2, 5, "plain_statement")


def test_an_errored_request_fails_its_item_and_an_expired_one_waits_for_the_next_run(home, server):
    server.inject = lambda _, number: {1: Error(400), 2: EXPIRED}.get(number)
    run = ask(home, batch=True)
    assert (run.enriched, run.errors) == (2, 1)
    assert ask(home, batch=True).enriched == 2


def list_failures(home):
    return [each for receipt in home.lake.read_receipts(STAGE.name).values() for each in receipt.failures]


@pytest.mark.parametrize(
    ("status", "after_progress", "from_the_start"),
    [
        (402, errors.AuthenticationError, errors.AuthenticationError),
        (429, None, errors.RateLimitedError),
        (529, None, errors.RateLimitedError),
        (500, None, errors.NetworkError),
    ],
)
def test_a_result_that_the_service_is_to_blame_for_sets_no_item_aside(
    home, server, status, after_progress, from_the_start
):
    server.inject = lambda _, number: Error(status) if number > 1 else None
    with pytest.raises(after_progress) if after_progress else nullcontext():
        assert ask(home, batch=True).enriched == 1
    for _ in range(3):
        with pytest.raises(from_the_start):
            ask(home, batch=True)
    assert (len(read_moods(home)), list_failures(home)) == (1, [])
    server.inject = lambda *_: None
    assert ask(home, batch=True).enriched == 3


def test_the_items_of_an_archived_batch_are_sent_again(home, server):
    leave_a_batch_under_way(home, server)
    [batch] = server.batches.values()
    batch.archived_at, server.have_batches_ended = batch.created_at, True
    assert ask(home, batch=True).enriched == 4


def test_a_small_batch_goes_first_until_the_model_is_known_to_work(home, server):
    write_remarks(home, 80)
    server.inject = lambda *_: Says("{", "max_tokens")
    with pytest.raises(errors.ConfigError, match="cut off"):
        ask(home, batch=True)
    assert list_failures(home) == []
    server.inject = lambda *_: None
    assert [ask(home, batch=True, max_items=40).enriched for _ in range(2)] == [40, 40]
    assert [len(batch.results) for batch in server.batches.values()] == [8, 8, 32, 40]


def test_a_batch_holds_only_what_max_cost_covers_at_worst(home, server):
    server.tokens = (700, 200)
    run = ask(home, batch=True, max_cost=0.00025)
    assert (run.enriched, run.stopped) == (2, "max_cost")
    assert run.cost_usd <= 0.00025


def test_a_refused_batch_leaves_nothing_to_wait_for(home, server):
    key, server.key = server.key, "another"
    with pytest.raises(errors.AuthenticationError):
        ask(home, batch=True)
    server.key, server.requests = key, []
    assert ask(home).enriched == 4
    assert {path for path, *_ in server.requests} == {"/v1/messages"}


def test_only_anthropic_has_batches(home, server):
    configure(home, provider="local")
    with pytest.raises(errors.UsageError, match="anthropic"):
        ask(home, batch=True)


@pytest.mark.parametrize(
    ("fault", "requests"), [(Error(429), 6), (Error(429, headers={"retry-after": 60}), 1), (Error(500), 1)]
)
def test_a_batch_is_sent_again_only_if_it_was_refused_for_a_short_while(home, server, fault, requests):
    server.on_batch = lambda _: fault
    with pytest.raises((errors.RateLimitedError, errors.NetworkError)):
        ask(home, batch=True)
    assert len(server.requests) == requests
