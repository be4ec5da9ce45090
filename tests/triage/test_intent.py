import json

import pytest

from lore_pipelines.config.triage import TriageConfig
from lore_pipelines.tracker.records import EntityType
from lore_pipelines.triage.cues import Cues, read_shipped_cues
from lore_pipelines.triage.model.schema import Reply, Submission
from lore_pipelines.triage.model.solver import IntentSolver
from lore_pipelines.triage.model.task import INTENT_TASK
from tests.llm.servers.anthropic import AnthropicServer
from tests.llm.servers.openai import OpenAIServer
from tests.triage.items import crash, issue


def solve(title, body="", kind=EntityType.ISSUE, encoder=None, **more):
    submission = Submission(kind, title, body, **more)
    (result,) = IntentSolver.load(encoder).solve([submission])
    assert INTENT_TASK.verify(submission, result).evidence == result.evidence
    return result


def quote(result, claim):
    return next(each.quote for each in result.evidence if each.claim == claim)


@pytest.mark.parametrize(
    ("title", "body", "expected"),
    [
        ("Valve stays shut after an update", "It doesn't work any more and shows an error.", "bug"),
        ("Metric units", "It would be nice to see litres. Could you add that?", "feature"),
        ("What does the amber light mean?", "I could not find it in the manual.", "question"),
        (
            "Need help with my gateway configuration",
            "I followed the guide. What am I doing wrong?",
            "support",
        ),
        ("We need a code of conduct", "The community has grown, and so should its governance.", "meta"),
        ("点击启动后程序崩溃", "每次都报错，之前的版本没有问题。", "bug"),
        ("希望增加流量曲线", "建议在首页显示，方便查看。", "feature"),
        ("请问黄灯是什么意思？", "说明书里没有找到。", "question"),
    ],
)
def test_a_project_without_labels_gets_types_in_both_languages(title, body, expected):
    assert solve(title, body).item_type == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Saving fails, and all my records are gone.", "critical"),
        ("It fails to check the token, which allows SQL injection.", "critical"),
        ("保存失败，数据全部丢失了。", "critical"),
        ("It crashes. There is no workaround.", "high"),
        ("It crashes. A workaround is to save twice.", "medium"),
        ("It shows an error, but there is no data loss and it does not crash.", "medium"),
        ("保存时报错，不过不会崩溃，也没有造成数据丢失。", "medium"),
        ("The error is only cosmetic.", "low"),
        ("It shows an error.\n```\nlog: data loss check passed\n```\n> it crashed for me", "medium"),
    ],
)
def test_severity_heeds_workarounds_and_negation_and_ignores_logs(body, expected):
    assert solve("Bug: error on saving", body).severity == expected


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("Why hasn't this been fixed?", "frustrated"),
        ("怎么还没修，太失望了。", "frustrated"),
        ("I love this tool!", "enthusiastic"),
        ("I don't understand the second step.", "confused"),
        ("我不太明白第二步。", "confused"),
    ],
)
def test_a_tone_quotes_the_words_that_show_it(words, expected):
    result = solve("Export", f"The export has two columns.\n\n{words}")
    assert (result.tone, quote(result, "tone")) == (expected, words)


def test_a_vague_report_lacks_what_a_full_one_has():
    vague = solve("It's broken", "Crashes, please fix")
    assert vague.actionability == "needs_info"
    assert {"reproduction_steps", "environment", "error_output"} <= set(vague.missing)
    full = solve(
        "Crash on save", "On 2.1 for Linux:\n1. Open a plan\n2. Press save\n```\nKeyError: no such plan\n```"
    )
    assert (full.actionability, full.missing) == ("actionable", ())


def test_the_latest_reply_decides_whether_an_issue_waits():
    def after(*replies):
        body = "When I save a plan on 2.1 it crashes at once."
        return solve("Crash on save", body, replies=tuple(Reply(*each) for each in replies)).actionability

    asked, blocked = (False, "I cannot reproduce it."), (False, "We are waiting for an upstream release.")
    assert (after(asked), after(asked, (True, "Here is the file."))) == ("needs_info", "actionable")
    assert (after(blocked), after(blocked, (False, "Upstream has released it."))) == ("blocked", "actionable")


def test_the_need_behind_a_request_is_told_from_the_request():
    need = "Installing fails, and I can't tell why."
    result = solve("Add a --verbose flag to install", f"Please add it. {need}")
    assert (result.need, result.attempted_solution) == (need, "Add a --verbose flag to install")


def test_a_pull_request_is_summarised_and_what_it_does_not_show_is_unknown():
    sentences = [
        "Loading a plan fails on Windows.",
        "The root cause is a hard-coded slash.",
        "This patch joins the parts with path.sep.",
        "It also handles a trailing separator.",
    ]
    full = solve("Fix paths", " ".join(sentences), EntityType.MR, files=("src/load.js", "test/load.js"))
    assert [full.problem, full.root_cause, full.approach, *full.edge_cases] == sentences
    assert (full.item_type, full.tests, full.scope) == ("bug", "included", "focused")
    bare = solve("refactor: rename the loader", "", EntityType.MR)
    assert (bare.item_type, bare.root_cause, bare.tests, bare.scope) == ("feature", "", "unknown", "unknown")


def test_only_titles_in_other_languages_are_encoded(tiny_encoder, monkeypatch):
    encoded, encode = [], type(tiny_encoder).encode
    monkeypatch.setattr(
        type(tiny_encoder), "encode", lambda self, texts: encoded.extend(texts) or encode(self, texts)
    )
    for title in ("Pump crashes", "水泵崩溃"):
        solve(title, encoder=tiny_encoder)
    assert encoded == ["水泵崩溃"]


@pytest.mark.slow
def test_with_the_encoder_types_carry_over_to_a_language_without_cues(real_encoder):
    titles = ["Die App stürzt beim Öffnen ab", "Unterstützung für ein dunkles Design hinzufügen"]
    assert [solve(title, encoder=real_encoder).item_type for title in titles] == ["bug", "feature"]


def test_cues_ignore_inflection_allow_gaps_and_yield_to_a_longer_ignored_phrase():
    cues = Cues({"high": ["line * (stop|halt)", "crash"], "ignore": ["crash test"]})
    texts = [
        "The LINE has just stopped",
        "It crashed",
        "crash tests",
        "It doesn't crash",
        "Notes: it crashes",
    ]
    assert [bool(cues.find(text)) for text in texts] == [True, True, False, False, True]


def test_every_shipped_cue_list_can_be_extended():
    assert (
        TriageConfig(cues=dict.fromkeys(read_shipped_cues(), ("word",))).cues.keys()
        == read_shipped_cues().keys()
    )


def test_configured_cues_and_labels_apply_to_items_already_read(triage):
    items = [issue(1, "Error: the line is starved", labels=["bug"]), issue(2, "Valve", labels=["Mangel"])]
    assert triage.run(items)[1].severity is None
    triage.configure(cues={"critical": ["line is (starved|down)"]}, labels={"mangel": "meta"})
    rows = triage.run(items)
    assert (rows[1].severity, rows[2].item_type) == ("critical", "meta")


@pytest.mark.parametrize(
    "settings", [{"cues": {"urgnt": ["x"]}}, {"cues": {"high": ["(a|b"]}}, {"labels": {"x": "y"}}]
)
def test_a_mistake_in_the_configuration_is_named(triage, lore, settings):
    triage.configure(**settings)
    outcome = lore.call("-J", "sync")
    assert (outcome.status, "triage." in outcome.error["message"]) == (3, True)


@pytest.mark.parametrize("kind", [AnthropicServer, OpenAIServer])
def test_a_hosted_answer_keeps_only_the_claims_that_it_can_quote(home, triage, serve, kind):
    from lore_pipelines.llm.backends.selection import choose_backend

    def answer(text):
        return {
            "item_type": "support",
            "confidence": 0.7,
            "need": "To get the pump running.",
            "severity": "critical",
            "tone": "frustrated",
            "next_step": "Ask for the pressure setting.",
            "evidence": [
                {"claim": "need", "quote": json.loads(text)["title"]},
                {"claim": "severity", "quote": "We lost everything"},
            ],
        }

    server = serve(kind, answer)
    backend = choose_backend(home, INTENT_TASK)
    row = triage.run([crash(1)], backend)[1]
    assert (row.item_type, row.need, row.severity, row.tone) == (
        "support",
        "To get the pump running.",
        "low",
        "neutral",
    )
    assert (row.next_step, len(row.evidence)) == ("Ask for the pressure setting.", 1)
    relabelled = triage.run([crash(1, labels=["bug"], state="closed")], backend)[1]
    assert (relabelled.item_type, len(server.asked)) == ("bug", 1)


def test_only_a_title_that_calls_the_fault_slight_makes_it_low(triage):
    titles = [
        "Wrong sum in edge cases",
        "Whitespace in a key breaks parsing",
        "Non-trivial drift",
        "Minor glitch",
    ]
    rows = triage.run([issue(number, title) for number, title in enumerate(titles, 1)])
    assert [rows[number].severity for number in range(1, 5)] == [None, None, None, "low"]


def test_an_offer_is_not_frustration():
    assert (
        solve("New gasket", "How's this look? It has been tested for years and it holds.").tone == "neutral"
    )
    assert solve("New gasket", "How is this still open?").tone == "frustrated"


def test_a_remark_about_writing_the_report_is_not_its_need():
    body = "I just want to write this down before the holiday. We need to see the flow in litres."
    assert solve("Add litres", body).need == "We need to see the flow in litres."


def test_an_actionable_fault_in_a_text_is_missing_nothing(triage, lore):
    body = "Section 4 says that `max_flow` is in litres, but the table gives it in gallons, which is wrong."
    (row,) = triage.run([issue(1, "Section 4 contradicts the table", body, labels=["bug"])]).values()
    assert (row.actionability, "environment" in row.missing) == ("actionable", False)
    assert "Missing" not in lore.call("triage", "show", 1).out
