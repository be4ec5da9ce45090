import json
import os
import signal
import subprocess
import sys
import threading

import pytest

from lore_pipelines.llm.runs import read_spend
from tests.llm.hosted import configure
from tests.llm.servers.anthropic import AnthropicServer
from tests.llm.servers.base import KEY, Error, Says
from tests.llm.threads import answer_thread, write_export

LORE = "import sys; from lore_pipelines.cli.main import run; status = run(sys.argv[1:])"
CONFIG_FROM_SPECIFICATION = {
    "provider": "bedrock",
    "bedrock": {
        "region": "us-east-1",
        "modelId": "anthropic.claude-3-haiku-20240307-v1:0",
        "profile": "default",
    },
    "anthropicApi": {"modelId": "claude-3-haiku-20240307"},
    "concurrency": 4,
    "maxNotesPerThread": 5,
    "minConfidence": 0.6,
}


@pytest.fixture
def server(home, serve, add, build, tmp_path):
    add("tracker", write_export(tmp_path / "api.json", 4), name="shop/api")
    add("tracker", write_export(tmp_path / "web.json", 2), name="shop/web")
    build("tracker_items", "discussions", "discussion_staleness")
    configure(home, tasks={"intent": {"provider": None}})
    return serve(AnthropicServer, answer_thread)


def count_analyses(lore):
    return lore.sql("SELECT count(*) AS n FROM discussion_analysis")[0]["n"]


def read_home(home):
    files = (path for path in home.root.rglob("*") if path.is_file() and not path.name.endswith("-shm"))
    return {path: path.read_bytes() for path in files}


def test_enrich_reports_the_specified_fields_and_one_edited_note_makes_one_call(
    lore, build, server, tmp_path
):
    fields = ["total_discussions", "stale", "enriched", "skipped_unchanged", "errors", "tokens_used"]
    first = lore("enrich", "discussions")
    assert [first[name] for name in fields] == [6, 6, 6, 0, 0, {"input": 600, "output": 300}]
    assert lore("explain", "issues", 1, "-p", "api")["key_decisions"][0]["summary"] == "It was settled."

    write_export(tmp_path / "api.json", 4, edited=2)
    build("tracker_items", "discussions", "discussion_staleness")
    second = lore("enrich", "discussions")
    assert [second[name] for name in fields] == [6, 1, 1, 5, 0, {"input": 100, "output": 50}]
    assert lore.sql("SELECT calls, skipped_unchanged FROM spend") == [
        {"calls": 6, "skipped_unchanged": 0},
        {"calls": 1, "skipped_unchanged": 5},
    ]


def test_the_text_report_gives_the_results_by_type_the_cost_the_failures_and_what_is_left(lore, server):
    server.inject = lambda _, number: Says("", "refusal") if number == 1 else None
    shown = lore.call("enrich", "discussions", "--max-threads", 5).out
    for part in ["6 total, 6 stale", "4 decision", "500 input, 250 output", "$0.0002", "1 left", "refused"]:
        assert part in shown
    assert lore.sql("SELECT stage FROM failures") == [{"stage": "discussion_analysis"}]


def test_a_second_run_gives_the_totals_without_dagster_or_an_sdk(home, lore, server):
    assert lore("run")["enrich"]["enriched"] == 6
    check = f"{LORE}; assert not {{'dagster', 'anthropic', 'boto3'}} & set(sys.modules)"
    again = subprocess.run(
        [sys.executable, "-c", check, "--home", home.root, "-J", "run"], capture_output=True
    )
    assert again.returncode == 0, again.stderr
    data = json.loads(again.stdout)["data"]
    assert (data["sync"]["stages"], data["enrich"]["skipped_unchanged"], len(server.asked)) == ([], 6, 6)


def test_a_dry_run_needs_no_key_and_neither_calls_nor_writes(home, lore, server, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    before = read_home(home)
    data = lore("enrich", "discussions", "--dry-run", "--max-items", 5)
    estimate = data["estimate"]
    assert (data["stale"], data["enriched"], estimate["items"]) == (6, 0, 5)
    assert 0 < estimate["cost_usd"] < estimate["cost_usd_at_most"]
    in_batch = lore("enrich", "discussions", "--dry-run", "--max-items", 5, "--batch")["estimate"]
    assert in_batch["cost_usd"] == pytest.approx(estimate["cost_usd"] / 2, abs=1e-6)
    assert lore("run", "--dry-run")["enrich"]["stale"] == 6
    assert (server.requests, read_home(home) == before) == ([], True)


def test_a_project_or_an_issue_limits_what_is_sent(lore, server):
    assert lore("enrich", "discussions", "--issue", 4)["project"] == "shop/api"
    assert lore("enrich", "discussions", "-p", "WEB")["total_discussions"] == 2
    assert (len(server.asked), count_analyses(lore)) == (3, 3)


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (["-p", "shop"], 18, "shop/api, shop/web"),
        (["--issue", 1], 18, "shop/api, shop/web"),
        (["-p", "billing"], 17, "billing"),
        (["-p", "web", "--issue", 4], 17, "#4 of shop/web"),
        (["--mr", 1], 17, "!1"),
        (["--issue", 1, "--mr", 1], 2, "exclude"),
        (["--max-cost", "nan"], 2, "not an amount"),
        (["--max-threads", -1], 2, "--max-threads"),
        (["--batch", "--provider", "local"], 2, "anthropic"),
        (["--provider", "openai"], 3, "baseUrl"),
    ],
)
def test_a_request_that_cannot_be_met_names_the_cause(lore, server, options, status, words):
    outcome = lore.call("-J", "enrich", "discussions", *options)
    assert (outcome.status, server.requests) == (status, [])
    assert words in outcome.error["message"]


@pytest.mark.parametrize(
    "config",
    [
        {},
        {"enrichment": {"provider": None}},
        {"enrichment": {"provider": "local", "tasks": {"discourse": {"provider": None}}}},
    ],
)
def test_without_a_provider_enrich_says_so_and_succeeds(home, lore, config):
    home.config_path.write_text(json.dumps(config), encoding="utf-8")
    assert "not configured" in lore("enrich", "discussions")["message"]
    assert "not configured" in lore.call("enrich", "discussions").out


def test_the_specifications_configuration_is_accepted_with_a_warning_about_its_model(home, lore, server):
    configure(home, **CONFIG_FROM_SPECIFICATION)
    outcome = lore.call("enrich", "discussions", "--dry-run")
    assert (outcome.status, "is retired" in outcome.err, "Cost: unknown" in outcome.out) == (0, True, True)


def test_a_task_can_have_its_own_provider_and_model(home, lore, server):
    own = {"provider": "anthropic", "modelId": "claude-haiku-4-5-20251001"}
    configure(home, provider="local", tasks={"discourse": own})
    assert lore("enrich", "discussions", "--dry-run")["model_id"] == own["modelId"]
    assert lore("enrich", "discussions", "--dry-run", "--provider", "bedrock")["model_id"].startswith(
        "global."
    )


def test_a_refused_key_exits_5_keeps_finished_work_and_is_written_nowhere(home, lore, server):
    configure(home, concurrency=1)
    faults = {2: Error(400, f"Blocked for {KEY}."), 4: Error(401, f"{KEY} was revoked.")}
    server.inject = lambda _, number: faults.get(number)
    outcome = lore.call("enrich", "discussions")
    assert (outcome.status, count_analyses(lore), KEY in outcome.out + outcome.err) == (5, 2, False)
    contents = read_home(home).values()
    assert any(b"[key] was revoked" in content for content in contents)
    assert not any(KEY.encode() in content for content in contents)


@pytest.mark.parametrize("command", [["enrich", "all"], ["run"]])
def test_unusable_answers_exit_3_before_the_next_task_is_paid_for(
    home, lore, server, add, build, tmp_path, command
):
    add("tracker", write_export(tmp_path / "big.json", 20), name="shop/big")
    build("tracker_items", "discussions", "discussion_staleness")
    configure(home, tasks={})
    server.inject = lambda *_: Says("{", "max_tokens")
    outcome = lore.call("-J", *command)
    assert (outcome.status, outcome.error["code"], len(server.asked)) == (3, "unusable_answers", 8)
    assert "maxOutputTokens" in outcome.error["suggestion"]
    assert (lore.sql("SELECT * FROM failures"), "cut off" in lore.call("status").out) == ([], True)


def test_a_task_with_a_few_unusable_answers_does_not_hold_up_the_next(home, lore, server):
    configure(home, tasks={})
    server.inject = lambda *_: Says("", "refusal")
    assert lore.call("enrich", "all").status == 3
    assert {row["task"] for row in lore.sql("SELECT task FROM spend WHERE calls > 0")} == {
        "discourse",
        "intent",
    }


def test_an_item_that_fails_by_itself_is_no_problem_of_the_model(home, lore, server):
    configure(home, tasks={"intent": {"provider": None}}, concurrency=1)
    server.inject = lambda _, number: Error(400) if number == 1 or len(server.asked) > 6 else None
    assert [lore("enrich", "discussions")["errors"] for _ in range(2)] == [1, 1]
    assert [each["problem"] for each in lore("status")["backends"]] == [None]


def test_a_rate_limit_after_some_answers_is_no_failure_and_the_next_run_goes_on(home, lore, server):
    configure(home, tasks={}, concurrency=1)
    server.inject = lambda _, number: Error(429, headers={"retry-after": 3600}) if number > 2 else None
    outcome = lore.call("enrich", "all")
    assert (outcome.status, "rate limit with 4 left" in outcome.out) == (0, True)
    server.inject = lambda *_: None
    configure(home, tasks={"intent": {"provider": None}})
    assert lore("enrich", "discussions")["enriched"] == 4


def test_run_enriches_what_was_read_when_a_source_fails_and_keeps_its_exit_code(lore, add, server, tmp_path):
    add("tracker", write_export(tmp_path / "gone.json", 1), name="shop/gone")
    (tmp_path / "gone.json").unlink()
    assert (lore.call("run").status, count_analyses(lore)) == (3, 6)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGINT to send")
def test_ctrl_c_exits_130_and_keeps_finished_work(home, lore, server):
    configure(home, concurrency=1)
    is_stuck, is_over = threading.Event(), threading.Event()

    def hang_on_the_third(_, number):
        if number == 3:
            is_stuck.set()
            is_over.wait(60)

    server.inject = hang_on_the_third
    handle = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    command = [sys.executable, "-c", f"{handle}; {LORE}; sys.exit(status)", "--home", home.root, "-J"]
    with subprocess.Popen([*command, "enrich", "discussions"], stderr=subprocess.PIPE) as process:
        assert is_stuck.wait(60)
        process.send_signal(signal.SIGINT)
        stderr = process.communicate(timeout=30)[1]
    is_over.set()
    assert process.returncode == 130, stderr
    assert json.loads(stderr)["error"]["code"] == "interrupted"
    assert (count_analyses(lore), read_spend(home).calls) == (2, 2)
    assert lore("enrich", "discussions")["enriched"] == 4


def test_paid_answers_stay_under_the_local_provider_until_they_are_replaced(lore, server):
    def list_models():
        return {row["model_id"][:6] for row in lore.sql("SELECT model_id FROM discussion_analysis")}

    lore("enrich", "discussions")
    shown = lore.call("enrich", "discussions", "--provider", "local").out
    assert ("another hosted model: 6" in shown, list_models()) == (True, {"claude"})
    assert lore("enrich", "discussions", "--provider", "local", "--replace")["enriched"] == 6
    assert list_models() == {"local:"}
