import pytest

from lore_pipelines import errors
from lore_pipelines.llm.backends.selection import check_backend
from tests.llm.hosted import ask, configure
from tests.llm.remarks import TASK, write_remarks
from tests.llm.servers.anthropic import STRICT_MODELS, AnthropicServer, format_message
from tests.llm.servers.base import Error, Response, Says


@pytest.fixture
def server(serve, home):
    write_remarks(home, 4)
    return serve(AnthropicServer)


def test_a_missing_key_is_reported_before_any_call(home, server, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    with pytest.raises(errors.MissingCredentialError, match="ANTHROPIC_API_KEY"):
        ask(home)
    assert isinstance(check_backend(home, TASK).problem, errors.MissingCredentialError)
    assert server.requests == []


def test_a_key_pasted_with_a_line_break_inside_is_not_repeated(home, server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "first-half\nsecond-half")
    with pytest.raises(errors.MissingCredentialError) as raised:
        ask(home)
    assert "half" not in raised.value.message


def test_the_answer_is_found_after_a_thinking_block(home, server):
    configure(home, anthropicApi={"disableThinking": False})
    assert ask(home).enriched == 4
    assert "thinking" not in server.requests[0][2]


@pytest.mark.parametrize("stop", ["pause_turn", "model_context_window_exceeded", "schema_enforcement_failed"])
def test_any_other_early_stop_fails_the_item_and_is_still_counted(home, server, stop):
    server.inject = lambda _, number: Says("{}", stop) if number == 1 else None
    run = ask(home)
    assert (run.errors, run.output_tokens) == (1, 200)


@pytest.mark.parametrize("status", [504, 529])
def test_a_timeout_or_an_overload_is_retried(home, server, status):
    server.inject = lambda _, number: Error(status) if number == 1 else None
    assert ask(home).enriched == 4


def test_oversized_requests_fail_only_their_items_however_many(home, server):
    server.inject = lambda *_: Error(413)
    assert ask(home).errors == 4


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        (Error(402, "There is a problem with your billing."), errors.AuthenticationError),
        (Error(429, "You have reached your monthly spend limit."), errors.RateLimitedError),
        (Error(400, "You have reached your specified API usage limits."), errors.RateLimitedError),
    ],
)
def test_billing_and_spend_limits_are_not_retried(home, server, fault, error):
    configure(home, concurrency=1)
    server.inject = lambda *_: fault
    with pytest.raises(error, match=fault.message):
        ask(home)
    assert len(server.asked) == 1


def test_cached_tokens_are_counted_and_priced_at_their_own_rates(home, server):
    message = format_message({}, {"type": "text", "text": "{}"}, "end_turn", (1000, 0))
    message["usage"] |= {"cache_read_input_tokens": 10_000, "cache_creation_input_tokens": 4000}
    message["content"][-1]["text"] = '{"mood": "question", "confidence": 1, "quotations": []}'
    server.inject = lambda *_: Response(message)
    run = ask(home, max_items=1)
    assert (run.input_tokens, run.cost_usd) == (15_000, pytest.approx((1000 + 1000 + 5000) * 0.1 / 1e6))


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize("model_id", STRICT_MODELS)
def test_a_model_that_cannot_have_thinking_disabled_is_asked_in_its_own_way(home, server, model_id, batch):
    configure(home, anthropicApi={"modelId": model_id}, concurrency=1)
    run = ask(home, batch=batch)
    assert (run.enriched, run.errors, run.calls, len(server.asked)) == (4, 0, 4, 4)
    assert batch or len(server.requests) <= 5


def test_a_limit_that_thinking_uses_up_is_named(home, server):
    configure(home, tasks={"discourse": {"modelId": "claude-opus-5-5", "maxOutputTokens": 200}})
    with pytest.raises(errors.ConfigError, match="thinking") as raised:
        ask(home)
    assert "enrichment.tasks.discourse.maxOutputTokens" in raised.value.suggestion


def test_the_retired_model_is_named_as_the_cause(home, server):
    configure(home, anthropicApi={"modelId": "claude-3-haiku-20240307"})
    with pytest.raises(errors.RemoteNotFoundError) as raised:
        ask(home)
    assert "is retired" in raised.value.suggestion
