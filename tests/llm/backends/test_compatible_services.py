"""Ollama, DeepSeek and Qwen, with the settings that docs/models.md gives for them."""

import json
import re
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from lore_pipelines import errors
from lore_pipelines.llm.backends.context_length import was_prompt_cut
from lore_pipelines.llm.backends.selection import choose_backend
from tests.llm.hosted import ask, configure
from tests.llm.remarks import STAGE, TASK, read_moods, write_remarks
from tests.llm.servers.base import Error
from tests.llm.servers.openai import OpenAIServer
from tests.llm.servers.thinkers import DashScopeServer, DeepSeekServer, OllamaV1Server

MANUAL = Path(__file__).parents[3] / "docs" / "models.md"
SERVERS = {"Ollama": OllamaV1Server, "DeepSeek": DeepSeekServer, "Qwen": DashScopeServer}


@pytest.fixture
def follow_manual(home, serve, monkeypatch):
    def start(service):
        server = serve(SERVERS[service])
        block = re.search(
            rf"### {service}\n.*?```json\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL
        )
        settings = json.loads(block[1])["enrichment"]
        own = settings["openai"]
        own["baseUrl"] = server.url + urlsplit(own["baseUrl"]).path
        monkeypatch.delenv("OPENAI_API_KEY")
        if "apiKeyEnv" in own:
            monkeypatch.setenv(own["apiKeyEnv"], server.key)
        else:
            server.key = ""
        configure(home, **settings)
        write_remarks(home, 20)
        return server

    return start


@pytest.mark.parametrize("service", SERVERS)
def test_the_manuals_settings_work_without_a_refused_request(home, follow_manual, service):
    server = follow_manual(service)
    assert (ask(home).enriched, len(server.requests)) == (20, 20)


@pytest.mark.parametrize("service", SERVERS)
def test_a_model_that_thinks_stops_the_run_with_the_manuals_switch(home, follow_manual, service):
    server = follow_manual(service)
    switch = json.dumps(home.config.enrichment.extra_body)
    configure(home, extraBody={})
    with pytest.raises(errors.ConfigError, match="spent its tokens on thinking") as raised:
        ask(home)
    assert (switch in raised.value.suggestion, len(server.asked)) == (True, 8)


@pytest.mark.parametrize(("context", "tokens_kept"), [(4096, 2050), (4096, 4096), (4096, 4095), (3000, 3000)])
@pytest.mark.parametrize(
    "long", ["The sample is late. " * 1000, "样品还没有到，请尽快确认。" * 900], ids=["en", "zh"]
)
def test_an_input_that_ollama_cut_is_reported_and_its_answer_is_not_kept(
    home, follow_manual, long, context, tokens_kept
):
    server = follow_manual("Ollama")
    server.context, server.tokens_kept = context, tokens_kept
    write_remarks(home, {"2026-01": {"long": long, "fits": "It is fine. " * 800}})
    ask(home)
    [failure] = home.lake.read_receipts(STAGE.name)["2026-01"].failures
    assert (failure.item, set(read_moods(home))) == ("long", {"fits"})
    assert f"only {tokens_kept:,}" in failure.reason
    assert "OLLAMA_CONTEXT_LENGTH" in failure.reason
    server.context = 32768
    assert ask(home).enriched == 1


@pytest.mark.parametrize(
    ("sent", "counted", "is_cut"),
    [
        ("请确认交期" * 1200, 4096, True),
        ("请确认交期" * 1200, 2050, True),
        ("请确认交期" * 1200, 3100, False),
        ("word " * 1800, 2050, False),
        ("-" * 50_000 + "word " * 1800, 2700, False),
    ],
    ids=range(5),
)
def test_a_thrifty_tokenizer_is_not_taken_for_a_cut(sent, counted, is_cut):
    assert was_prompt_cut(sent, counted, may_be_ollama=True) == is_cut


def test_insufficient_quota_at_dashscope_is_waited_out(home, follow_manual):
    server = follow_manual("Qwen")
    server.inject = lambda _, number: server.TOKEN_RATE_LIMIT if number in (3, 4, 9) else None
    assert ask(home).enriched == 20


def test_a_free_quota_that_is_used_up_at_dashscope_is_final(home, follow_manual):
    server = follow_manual("Qwen")
    server.inject = lambda *_: Error(429, "Free allocated quota exceeded.", code="insufficient_quota")
    with pytest.raises(errors.RateLimitedError, match="account's limit"):
        ask(home)


def test_the_same_words_at_openai_are_final(home, serve):
    server = serve(OpenAIServer)
    write_remarks(home, 4)
    configure(home, concurrency=1)
    server.inject = lambda _, number: DashScopeServer.TOKEN_RATE_LIMIT if number > 1 else None
    with pytest.raises(errors.RateLimitedError, match="account's limit"):
        ask(home)
    assert len(server.asked) == 2


def test_a_tasks_fields_are_added_to_the_general_ones_and_null_takes_one_back(home, serve):
    server = serve(OpenAIServer)
    write_remarks(home, 1)
    configure(
        home,
        extra_body={"seed": 1, "top_p": 0.5, "user": "销售"},
        openai={**server.settings["openai"], "extraBody": {"top_k": 3}},
        tasks={"discourse": {"extraBody": {"seed": 2, "top_p": None}}, "mail": {"extraBody": {"min_p": 0}}},
    )
    ask(home)
    body = server.requests[0][2]
    added = body.keys() - {"model", "messages", "max_tokens", "response_format"}
    assert {name: body[name] for name in added} == {"seed": 2, "user": "销售", "top_k": 3}


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"max_tokens": 9000}, "maxOutputTokens"),
        ({"model": "other"}, "modelId"),
        ({"messages": []}, "writes the prompt"),
        ({"stream": True}, "whole answer"),
        ({"n": 3}, "whole answer"),
        ({"response_format": {"type": "text"}}, "responseFormat"),
        ({"extra_body": {"enable_thinking": False}}, "directly"),
        ({"reasoningEffort": "none"}, "reasoning_effort"),
        ({"temperature": float("nan")}, "NaN"),
        ('{"seed": 1}', "extraBody"),
    ],
)
def test_a_field_that_would_break_the_request_is_refused_by_name(home, fields, words):
    for settings in ({"extraBody": fields}, {"extraBody": {}, "tasks": {"mail": {"extraBody": fields}}}):
        configure(home, **settings)
        with pytest.raises(errors.ConfigError, match=words):
            choose_backend(home, TASK)


def test_fields_that_no_provider_would_send_get_a_warning(home):
    configure(home, provider="anthropic", extraBody={"seed": 1})
    assert "extraBody is not sent" in choose_backend(home, TASK).info.warnings[0]
