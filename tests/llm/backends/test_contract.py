"""What every hosted backend does, through its real client and over HTTP."""

import json
import time
from contextlib import nullcontext

import pytest

from lore_pipelines import errors
from lore_pipelines.llm.backends.selection import check_backend
from lore_pipelines.llm.runs import read_spend
from tests.llm.hosted import answer_remark, ask, configure
from tests.llm.remarks import STAGE, TASK, read_moods, write_remarks
from tests.llm.servers.anthropic import AnthropicServer
from tests.llm.servers.base import HANG_UP, KEY, Error, Response, Says
from tests.llm.servers.bedrock import BedrockServer
from tests.llm.servers.ollama import OllamaServer
from tests.llm.servers.openai import OpenAIServer

GOOD = json.dumps(answer_remark('{"remark": "Remark 1."}'))
ONE_CALL = (100 * 0.1 + 50 * 0.5) / 1e6


@pytest.fixture(
    params=[AnthropicServer, BedrockServer, OpenAIServer, OllamaServer], ids=lambda kind: kind.provider
)
def server(request, serve, home, example_backend):
    write_remarks(home, 4)
    return serve(request.param)


def spoil_second_remark(server, outcome):
    server.inject = lambda text, _: outcome if "Remark 1." in text else None


def read_reasons(home):
    receipts = home.lake.read_receipts(STAGE.name).values()
    return {failure.item: failure.reason for receipt in receipts for failure in receipt.failures}


def test_answers_are_stored_with_their_tokens_and_cost_and_paid_for_once(home, server):
    write_remarks(home, {"2026-01": {"a": "样品什么时候到?", "b": "It is here \ud83d."}})
    run = ask(home)
    assert (run.enriched, run.input_tokens, run.output_tokens) == (2, 200, 100)
    assert run.cost_usd == pytest.approx(2 * ONE_CALL)
    assert [row.mood for row in read_moods(home).values()] == ["question", "plain_statement"]
    assert (ask(home).skipped_unchanged, len(server.requests)) == (2, 2)


def test_calls_in_flight_reach_the_concurrency_and_never_pass_it(home, server):
    write_remarks(home, 30)
    configure(home, concurrency=12)

    def wait_for_all_calls(_, number):
        deadline = time.monotonic() + 10
        while number > 1 and server.most_in_flight < 12 and time.monotonic() < deadline:
            time.sleep(0.02)

    server.inject = wait_for_all_calls
    assert (ask(home).enriched, server.most_in_flight) == (30, 12)


@pytest.mark.parametrize(
    ("outcome", "reason"),
    [
        (Says("I think it is a statement."), "not JSON"),
        (Says('{"mood": "angry", "confidence": 1, "quotations": []}'), "malformed: mood"),
        (Says('{"mood": "question", "confidence": 7, "quotations": []}'), "malformed: confidence"),
        (Says('{"mood": "question", "confidence": 1, "quotations": ["Never said"]}'), "quotation is not in"),
        (Says(GOOD, "max_tokens"), "cut off"),
        (Says("", "refusal"), "refused"),
        (Error(400, "Input is too long for this model."), "too long"),
        (Error(400, "Output blocked."), "Output blocked"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_answer_fails_that_item_only_and_is_not_paid_for_twice_in_a_run(home, server, outcome, reason):
    spoil_second_remark(server, outcome)
    run = ask(home)
    assert (run.enriched, run.errors, len(server.asked)) == (3, 1, 4)
    assert reason in read_reasons(home)["r1"]


def test_half_an_emoji_in_an_answer_is_replaced(home, server):
    write_remarks(home, {"2026-01": {"a": "a\ufffd is here."}})
    server.inject = lambda *_: Says(GOOD.replace("Remark 1", "a\\ud83d"))
    assert ask(home).enriched == 1


def test_an_enum_in_another_case_is_accepted(home, server):
    spoil_second_remark(server, Says(GOOD.replace("plain_statement", "Plain_Statement")))
    assert ask(home).errors == 0


@pytest.mark.parametrize(
    "fault", [Error(500), Error(503), Error(429), HANG_UP, Response("<html>Sign in</html>")]
)
def test_a_transient_fault_is_retried(home, server, fault):
    server.inject = lambda _, number: fault if number <= 2 else None
    run = ask(home)
    assert (run.enriched, run.errors, len(server.asked)) == (4, 0, 6)


def test_a_call_that_hangs_times_out_and_is_retried(home, server):
    configure(home, timeoutSeconds=0.5)
    server.inject = lambda _, number: time.sleep(1.5) if number == 1 else None
    assert ask(home).enriched == 4
    assert server.asked.count(server.asked[0]) >= 2


def test_an_item_that_always_gets_a_server_error_fails_alone(home, server):
    spoil_second_remark(server, Error(500))
    assert (ask(home).enriched, list(read_reasons(home))) == (3, ["r1"])


def test_an_outage_stops_the_run_early_and_blames_no_item(home, server):
    write_remarks(home, 100)
    server.inject = lambda *_: Error(500)
    with pytest.raises(errors.NetworkError):
        ask(home)
    assert len(set(server.asked)) < 15
    assert read_reasons(home) == {}


def test_a_service_that_cannot_be_reached_is_a_network_error(home, server):
    server.__exit__()
    with pytest.raises(errors.NetworkError):
        ask(home)


def test_settings_that_every_request_trips_over_stop_the_run_early(home, server):
    write_remarks(home, 100)
    server.inject = lambda *_: Error(400, "Unknown parameter.")
    with pytest.raises(errors.ConfigError, match="Unknown parameter"):
        ask(home)
    assert len(server.asked) < 15


def test_retry_after_is_obeyed(home, server):
    configure(home, concurrency=1, retrySeconds=1)
    server.inject = lambda _, number: Error(429, headers={"retry-after": 0.3}) if number == 1 else None
    assert ask(home).enriched == 4
    assert server.times[1] - server.times[0] >= 0.3


def test_throttling_reduces_the_calls_in_flight_until_they_fit(home, server):
    write_remarks(home, 40)
    configure(home, concurrency=16, retrySeconds=3)
    server.latency = 0.01
    server.inject = lambda *_: Error(429) if server.in_flight > 3 else None
    assert ask(home).enriched == 40
    assert len(server.asked) < 80


@pytest.mark.parametrize(
    ("fault", "error", "is_at_once"),
    [
        (Error(403), errors.AuthenticationError, True),
        (Error(429), None, False),
        (Error(429, headers={"retry-after": 86400}), None, True),
    ],
)
def test_lost_access_and_lasting_throttling_stop_the_run_and_keep_finished_work(
    home, server, fault, error, is_at_once
):
    configure(home, concurrency=1)
    server.inject = lambda _, number: fault if number > 2 else None
    with pytest.raises(error) if error else nullcontext():
        assert ask(home).stopped == "rate_limited"
    assert (len(read_moods(home)), read_reasons(home), len(server.asked) == 3) == (2, {}, is_at_once)
    server.inject = lambda *_: None
    assert ask(home).calls == 2


def test_throttling_before_any_answer_is_a_failure(home, server):
    server.inject = lambda *_: Error(429)
    with pytest.raises(errors.RateLimitedError):
        ask(home)


def test_a_wrong_key_stops_at_once_and_is_not_repeated_in_the_error(home, server):
    write_remarks(home, 100)
    server.key = "another"
    with pytest.raises(errors.AuthenticationError) as raised:
        ask(home)
    assert len(server.requests) <= 4
    assert "[key]" in raised.value.message
    assert KEY not in raised.value.message


def test_an_unknown_model_is_not_found(home, server):
    configure(home, tasks={"discourse": {"modelId": "no-such-model"}})
    with pytest.raises(errors.RemoteNotFoundError, match="no-such-model"):
        ask(home)


def test_a_redirect_is_not_followed(home, server):
    with OpenAIServer(answer_remark) as elsewhere:
        server.inject = lambda *_: Response({}, 307, {"location": f"{elsewhere.url}/v1/chat/completions"})
        with pytest.raises(errors.RemoteNotFoundError, match="redirect"):
            ask(home)
    assert elsewhere.requests == []


@pytest.mark.parametrize("tokens", [(700, 200), (9000, 2000)], ids=["worst case", "overcounted"])
def test_max_cost_holds_with_calls_in_flight(home, server, tokens):
    write_remarks(home, 100)
    configure(home, concurrency=32)
    server.tokens, server.latency = tokens, 0.02
    run = ask(home, max_cost=0.004)
    billed = len(server.asked) * (tokens[0] * 0.1 + tokens[1] * 0.5) / 1e6
    assert 0.003 < billed <= 0.004
    assert (run.stopped, read_spend(home).cost_usd) == ("max_cost", pytest.approx(billed))


def test_max_cost_counts_calls_whose_answer_was_lost(home, server):
    server.inject = lambda *_: HANG_UP
    assert ask(home, max_cost=0.0005).stopped == "max_cost"
    assert len(server.asked) == 2


def test_the_check_of_credentials_uses_no_network(home, server):
    assert check_backend(home, TASK).problem is None
    assert server.requests == []
