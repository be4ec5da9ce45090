import time

import pytest

from lore_pipelines import errors
from lore_pipelines.llm.runs import read_spend
from tests.llm.hosted import answer_remark, ask, configure
from tests.llm.remarks import read_moods, write_remarks
from tests.llm.servers.base import Response, Says
from tests.llm.servers.openai import OpenAIServer

ANSWER = '{"mood": "question", "confidence": 1, "quotations": []}'


@pytest.fixture
def server(serve, home):
    write_remarks(home, 4)
    configure(home, concurrency=1)
    return serve(OpenAIServer)


def test_there_is_no_default_address(home, server):
    configure(home, openai={"modelId": "small"})
    with pytest.raises(errors.ConfigError, match="baseUrl is not set"):
        ask(home)


def test_a_server_of_ones_own_needs_no_key(home, server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    server.key = ""
    assert ask(home).enriched == 4


def test_the_key_may_be_in_a_variable_of_the_users_choice(home, server, monkeypatch):
    configure(home, openai={**server.settings["openai"], "apiKeyEnv": "DEEPSEEK_API_KEY"})
    with pytest.raises(errors.MissingCredentialError, match="DEEPSEEK_API_KEY"):
        ask(home)
    server.key = "the-other-key"
    monkeypatch.setenv("DEEPSEEK_API_KEY", server.key)
    assert ask(home).enriched == 4


def test_a_server_on_this_machine_is_not_reached_through_a_proxy(home, server, monkeypatch):
    with OpenAIServer(answer_remark) as proxy:
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.setenv("http_proxy", proxy.url)
        assert (ask(home).enriched, proxy.requests) == (4, [])


@pytest.mark.parametrize(("formats", "refused"), [(["json_object"], 1), (["text"], 2)])
def test_a_server_without_schemas_is_asked_more_plainly_from_then_on(home, server, formats, refused):
    server.formats = formats
    assert (ask(home).enriched, len(server.requests)) == (4, 4 + refused)
    assert '"quotations"' in server.requests[-1][2]["messages"][0]["content"]


def test_a_server_that_wants_max_completion_tokens_gets_it(home, server):
    server.limit_name = "max_completion_tokens"
    assert (ask(home).enriched, len(server.requests)) == (4, 5)


@pytest.mark.parametrize("text", [f"```json\n{ANSWER}\n```", f"<think>{{so}}</think>\n{ANSWER}"])
def test_a_fence_or_thoughts_around_the_answer_are_dropped(home, server, text):
    server.inject = lambda *_: Says(text)
    assert ask(home).results == {"question": 4}


def test_tokens_are_estimated_if_the_server_does_not_count_them(home, server):
    server.inject = lambda *_: Response({"choices": [{"message": {"content": ANSWER}}]})
    assert ask(home).input_tokens > 0


def test_a_finished_month_reaches_the_lake_while_others_are_still_being_asked(home, server):
    def wait_for_february(text, _):
        deadline = time.monotonic() + 10
        while "January" in text and not read_moods(home) and time.monotonic() < deadline:
            time.sleep(0.01)
        seen.append(set(read_moods(home)))

    write_remarks(home, {"2026-01": {"a": "In January."}, "2026-02": {"b": "In February."}})
    seen, server.inject = [], wait_for_february
    ask(home)
    assert (seen, set(read_moods(home))) == ([set(), {"b"}], {"a", "b"})


def test_an_unknown_price_is_not_taken_for_zero(home, server):
    configure(home, prices={})
    with pytest.raises(errors.ConfigError, match="price of small is unknown"):
        ask(home, max_cost=1)
    assert server.requests == []
    assert (ask(home).cost_usd, read_spend(home).unpriced_calls) == (None, 4)
