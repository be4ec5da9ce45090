import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from lore_pipelines.ask.answers import write_answer
from lore_pipelines.ask.findings import Findings, Fit, Passage, Reach
from lore_pipelines.errors import LoreError
from lore_pipelines.llm.runs import read_spend
from lore_pipelines.search.section import Entry, Standing
from tests.llm.hosted import configure
from tests.llm.servers.anthropic import AnthropicServer
from tests.llm.servers.base import Error, Says
from tests.llm.servers.bedrock import BedrockServer
from tests.llm.servers.openai import OpenAIServer
from tests.search.test_queries import fill


def passage(kind, id, quote, **more):
    url = f"https://example.com/{id}"
    plain = Passage(kind, id, "Sessions", quote, url, "ann", None, None, "text", None, None, None, 1)
    return replace(plain, **more)


ISSUE = passage("issue", "shop#1", "Cookies are limited\nto 4 KB.")
REQUEST = passage("mr", "shop!2", "Keep sessions in Redis.", standing=Standing.REVERTED, story=(ISSUE,))
MAIL = passage("mail", "ab01", "请确认冲压\n模费用。")
FINDINGS = Findings("Why Redis?", (REQUEST, MAIL), Fit.GOOD, (), Reach(False, 0))
GOOD = ("Redis was tried.", 1, "Keep sessions in Redis")


def says(*sentences, on_record=True):
    claims = [dict(zip(("text", "passage", "quote"), each, strict=True)) for each in sentences]
    return lambda _: {"on_record": on_record, "sentences": claims}


def set_daily_budget(home, dollars):
    config = json.loads(home.config_path.read_bytes()) | {"automation": {"dailyBudgetUsd": dollars}}
    home.config_path.write_text(json.dumps(config), encoding="utf-8")
    vars(home).pop("config", None)


def fail(home, findings=FINDINGS, **options):
    with pytest.raises(LoreError) as raised:
        write_answer(home, findings, **options)
    return raised.value


@pytest.mark.parametrize("kind", [AnthropicServer, BedrockServer, OpenAIServer])
def test_each_sentence_cites_the_record_that_has_its_quotation(home, serve, kind):
    serve(kind, says(GOOD, ("Cookies were small.", 1, "limited to 4 KB"), ("要确认。", 2, "冲压模费用")))
    answer = write_answer(home, FINDINGS)
    assert answer.text == "Redis was tried. [1] Cookies were small. [1] 要确认。 [2]"
    assert [(each.id, each.quote) for each in answer.sentences[1:]] == [
        ("shop#1", "limited\nto 4 KB"),
        ("ab01", "冲压\n模费用"),
    ]
    assert (answer.sentences[1].url, answer.dropped, answer.on_record) == (ISSUE.url, 0, True)


@pytest.mark.parametrize(
    ("number", "quote"),
    [(1, "Keep sessions in Postgres"), (2, GOOD[2]), (0, "冲压模费用"), (3, GOOD[2]), (1, "in"), (1, "…")],
)
def test_a_sentence_without_evidence_is_dropped_and_counted(home, serve, number, quote):
    serve(AnthropicServer, says(GOOD, ("Invented.", number, quote)))
    for _ in ("asked", "stored"):
        answer = write_answer(home, FINDINGS)
        assert (answer.text, answer.dropped) == ("Redis was tried. [1]", 1)


def test_an_answer_that_is_all_dropped_is_not_called_not_on_record(home, serve):
    serve(AnthropicServer, says(("Invented.", 1, "Nobody wrote this")))
    answer = write_answer(home, FINDINGS)
    assert (answer.on_record, answer.sentences, answer.dropped) == (True, (), 1)
    assert "none of its quotations" in answer.text


def test_not_on_record_needs_a_call_only_if_there_are_passages(home, serve):
    server = serve(AnthropicServer, says(on_record=False))
    for passages, calls in [((), 0), (FINDINGS.passages, 1)]:
        answer = write_answer(home, replace(FINDINGS, passages=passages))
        assert (answer.on_record, answer.text[:13], len(server.asked)) == (False, "Not on record", calls)


def test_the_model_sees_standings_and_stories_and_the_users_text_only_as_data(home, serve):
    server = serve(AnthropicServer, says(GOOD))
    odd = 'Why "Redis"?"}], {passages}'
    write_answer(home, replace(FINDINGS, question=odd))
    sent = json.loads(server.asked[0])
    assert (sent["question"], sent["passages"][0]["standing"]) == (odd, "reverted")
    assert sent["passages"][0]["story"][0]["text"] == "Cookies are limited to 4 KB."
    assert "Redis" not in json.dumps(server.requests[0][2]["system"])


def test_the_same_question_over_the_same_passages_is_paid_once(home, serve):
    server = serve(AnthropicServer, says(GOOD))
    server.latency = 0.2
    home.check_stores()
    with ThreadPoolExecutor() as pool:
        costs = sorted(pool.map(lambda _: write_answer(home, FINDINGS).cost_usd, range(2)))
    assert costs[0] == 0 < costs[1] == pytest.approx(read_spend(home).cost_usd)
    rescored = replace(FINDINGS, passages=(replace(REQUEST, score=0.5), MAIL))
    assert write_answer(home, rescored, max_cost=0).sentences
    write_answer(home, replace(FINDINGS, passages=(REQUEST,)))
    assert len(server.asked) == 2


def test_no_call_is_made_that_could_pass_a_limit(home, serve):
    server = serve(AnthropicServer, says(GOOD))
    error = fail(home, max_cost=0.00001)
    assert (error.exit_code, "--max-cost" in error.message, server.asked) == (7, True, [])
    server.tokens = (100_000, 50)
    set_daily_budget(home, write_answer(home, FINDINGS).cost_usd)
    error = fail(home, replace(FINDINGS, question="Why not?"), max_cost=5)
    assert (error.exit_code, "dailyBudgetUsd" in error.message, len(server.asked)) == (7, True, 1)


def test_a_model_without_a_price_is_refused(home, serve):
    server = serve(OpenAIServer, says(GOOD))
    configure(home, prices={})
    error = fail(home)
    assert (error.exit_code, "price" in error.message, server.asked) == (3, True, [])


@pytest.mark.parametrize(
    ("outcome", "status"),
    [
        (Error(400), 3),
        (Error(401), 5),
        (Error(404), 6),
        (Error(429), 7),
        (Error(500), 8),
        (Says("Sorry."), 8),
        (Says('{"on_record": true, "sentences": []}'), 8),
    ],
)
def test_a_failed_call_has_the_usual_status_and_can_be_tried_again(home, serve, outcome, status):
    server = serve(AnthropicServer, says(GOOD))
    server.inject = lambda *_: outcome
    assert fail(home).exit_code == status
    server.inject = lambda *_: None
    assert write_answer(home, FINDINGS).sentences


def test_a_missing_key_is_named(home, serve, monkeypatch):
    serve(AnthropicServer)
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert fail(home).exit_code == 4


def test_the_task_can_have_its_own_provider_and_model(home, serve):
    serve(AnthropicServer, says(GOOD))
    model = "claude-haiku-4-5-20251001"
    configure(home, provider="local", tasks={"answer": {"provider": "anthropic", "modelId": model}})
    assert write_answer(home, FINDINGS).model_id == model


@pytest.mark.parametrize("provider", ["local", None])
def test_the_command_refuses_to_write_without_a_hosted_model_before_it_searches(home, lore, provider):
    configure(home, provider=provider)
    outcome = lore.call("ask", "Why Redis?", "--write")
    assert (outcome.status, "needs a hosted model" in outcome.err) == (3, True)
    assert not home.index.path.exists()


def test_the_command_writes_only_when_asked(home, serve, lore):
    server = serve(AnthropicServer, says(GOOD, ("Invented.", 1, "Nobody wrote this")))
    configure(home, provider="local")
    fill(home, Entry("issue", "shop#1", "Sessions", "Keep sessions in Redis, as cookies are small."))
    assert "answer" not in lore("ask", "sessions in Redis")
    assert lore.call("ask", "sessions in Redis", "--max-cost", 1).status == 2
    assert not server.requests
    writing = ("ask", "sessions in Redis", "--write", "--provider", "anthropic")
    answer = lore(*writing)["answer"]
    assert list(answer) == ["text", "on_record", "sentences", "dropped", "model_id", "cost_usd"]
    assert list(answer["sentences"][0]) == ["text", "passage", "kind", "id", "quote", "url"]
    shown = lore.call(*writing).out
    assert shown.startswith("Redis was tried. [1]")
    assert "1 sentence was dropped" in shown
    assert lore.sql("SELECT task, calls FROM spend") == [{"task": "answer", "calls": 1}]
    assert lore("status")


def test_the_passages_are_shown_although_the_call_fails(home, serve, lore):
    serve(AnthropicServer).inject = lambda *_: Error(401)
    fill(home, Entry("issue", "shop#1", "Sessions", "Keep sessions in Redis, as cookies are small."))
    outcome = lore.call("ask", "sessions in Redis", "--write")
    assert (outcome.status, "cookies are small" in outcome.out) == (5, True)


def test_asking_without_write_loads_no_backend(home, serve):
    server = serve(AnthropicServer)
    fill(home, Entry("issue", "shop#1", "Sessions", "Keep sessions in Redis."))
    code = (
        "import sys; from lore_pipelines.cli.main import run; assert run(sys.argv[1:]) == 0;"
        "assert not {'anthropic', 'boto3', 'lore_pipelines.llm.backends'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, "--home", home.root, "ask", "Redis"], check=True)
    assert not server.requests
