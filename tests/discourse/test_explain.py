import subprocess
import sys

import pytest

from lore_pipelines.discourse.model.schema import ThreadReading
from lore_pipelines.discourse.model.task import DISCOURSE_TASK
from lore_pipelines.discourse.stages import DISCUSSION_ANALYSIS
from lore_pipelines.search.queries import Filters, search_index
from tests.llm.scripted import Scripted, enrich
from tests.tracker.payloads import (
    APRIL,
    WEB,
    comment,
    gitlab_item,
    gitlab_note,
    gitlab_thread,
    inline,
    issue,
    pull,
)

REQUEST = pull(
    7,
    "Fixes #1",
    comment_data=[
        comment(11, "decision 0.7"),
        *(inline(20, "Rename?"), inline(21, "decision 0.95", 20, at=APRIL)),
        *(inline(30, "Why?"), inline(31, "question_answered 0.5", 30)),
        *(inline(40, "Glue it."), inline(41, "open_debate 0.8", 40)),
    ],
)


def answer_from_last_note(thread):
    """Answers with the type and the confidence that the last note names."""
    words = thread.notes[-1].body.split()
    analysis_type, confidence = words if "0." in words[-1] else ("informational", 0.9)
    return ThreadReading(
        analysis_type=analysis_type,
        confidence=confidence,
        summary=f"Summary at {confidence}",
        evidence_note_indices=[len(thread.shown) - 1],
    )


@pytest.fixture
def analysed(home, sync, build):
    sync(issue(1), REQUEST)
    enrich(home, DISCUSSION_ANALYSIS, Scripted(DISCOURSE_TASK, answer_from_last_note))
    build("search_index")


def list_confidences(lore, *options):
    return [each["confidence"] for each in lore("explain", "mrs", 7, *options)["key_decisions"]]


def test_a_briefing_has_decisions_with_who_when_and_evidence_and_what_is_open_and_related(lore, analysed):
    data = lore("explain", "mrs", 7)

    surest = data["key_decisions"][0]
    assert {
        name: surest[name] for name in ("timestamp", "actor", "action", "discussion_id", "source", "url")
    } == {
        "timestamp": APRIL,
        "actor": "bo",
        "action": "decision",
        "discussion_id": "acme/pump!7/20",
        "source": "enrichment",
        "url": f"{WEB}/issues/1#issuecomment-21",
    }
    assert [quote["note_id"] for quote in surest["evidence"]] == ["21"]
    assert (data["outcome"]["discussion_id"], data["hint"]) == ("acme/pump!7", None)
    assert [(each["discussion_id"], each["reason"]) for each in data["open_threads"]] == [
        ("acme/pump!7/40", "open_debate")
    ]
    assert [(each["relation"], each["title"]) for each in data["related"]] == [("closes", "Item 1")]
    assert (data["activity"]["notes"], data["timeline"][0]["event_type"]) == (8, "opened")
    assert lore("explain", "issues", 1)["related"][0]["relation"] == "fix_proposed_in"


def test_low_confidence_is_stored_and_filtered_when_read(lore, analysed, configure):
    assert list_confidences(lore) == [0.95, 0.7]
    configure(provider="local", minConfidence=0.5)
    assert list_confidences(lore) == [0.95, 0.7, 0.5]


def test_options_filter_the_briefing(lore, analysed):
    assert (
        list_confidences(lore, "--max-decisions", 1)
        == list_confidences(lore, "--since", "2026-04-06")
        == [0.95]
    )
    assert lore("explain", "mrs", 7, "--since", "2026-04-06")["timeline"] == []
    assert set(lore("explain", "mrs", "acme/pump!7", "--sections", "related,timeline")) == {
        "entity",
        "related",
        "timeline",
    }


@pytest.mark.parametrize(
    "options", [["--sections", "gossip"], ["--since", "lately"], ["--max-decisions", "-1"]]
)
def test_a_bad_option_is_a_usage_error(lore, options):
    assert lore.call("explain", "issues", 1, *options).status == 2


def test_the_text_leads_with_the_items_own_outcome_and_marks_what_is_stale(lore, analysed, sync):
    sync(issue(1), {**REQUEST, "title": "Seal \x1b[2J", "body": "Edited."})
    text = lore.call("explain", "mrs", 7).out

    assert text.index("Summary at 0.7") < text.index("Summary at 0.95") < text.index("Open threads")
    assert text.count("stale") == 1
    assert "lore enrich discussions" in text
    assert "\x1b" not in text


def test_the_text_folds_review_nits_and_leads_with_what_was_argued(lore, home, sync, build):
    nits = ["typo", "Use the constant.", "Use the constant.", "```suggestion\nseal = 2\n```", "nit: space"]
    notes = [inline(10, "Is glue safe?"), inline(11, "No.", 10), inline(12, "Why?", 10)]
    notes += [inline(13, "It cracks when it is cold, so we bolt it.", 10)]
    for place, nit in enumerate(nits, 2):
        notes += [inline(place * 10, nit), inline(place * 10 + 1, "Done.", place * 10)]

    def decide(thread):
        is_nit = thread.notes[-1].body == "Done."
        return ThreadReading(
            analysis_type="decision",
            confidence=0.99 if is_nit else 0.7,
            summary=thread.notes[0].body if is_nit else "Bolts, not glue.",
            evidence_note_indices=[len(thread.shown) - 1],
        )

    sync(pull(7, None, comment_data=notes))
    enrich(home, DISCUSSION_ANALYSIS, Scripted(DISCOURSE_TASK, decide))
    build("search_index")

    text = lore.call("explain", "mrs", 7).out
    assert text.index("Is glue safe?") < text.index("Bolts, not glue.") < text.index("5 minor review points")
    assert (text.count("Decided"), "```" in text) == (1, False)
    assert text.count("Use the constant.") <= 1
    assert [each["minor"] for each in lore("explain", "mrs", 7)["key_decisions"]] == [True] * 5 + [False]


def close(minutes_past, by="bo"):
    event = {"event": "closed", "actor": {"login": by}, "created_at": f"2026-03-03T10:{minutes_past:02}:00Z"}
    return {"state": "closed", "event_data": [event], "comment_data": [comment(11, "Viton it is.")]}


def test_without_a_provider_a_note_by_the_closer_within_an_hour_is_the_decision(lore, sync, configure):
    configure(provider=None)
    sync(issue(1, **close(0)), issue(2, **close(1)), issue(3, **close(0, by="cy")))

    found = [lore("explain", "issues", iid)["key_decisions"] for iid in (1, 2, 3)]

    assert [(each["action"], each["summary"], each["source"]) for each in found[0]] == [
        ("closed", "Viton it is.", "heuristic")
    ]
    assert found[1:] == [[], []]


def test_with_a_provider_but_no_analysis_there_is_a_hint_and_no_guess(lore, sync):
    sync(issue(1, **close(0)))
    data = lore("explain", "issues", 1)
    assert data["key_decisions"] == []
    assert "lore enrich discussions" in data["hint"]


def test_analyses_are_still_shown_after_enrichment_is_switched_off(lore, analysed, configure):
    configure(provider="local", tasks={"discourse": {"provider": None}})
    assert list_confidences(lore) == [0.95, 0.7]


def test_unresolved_threads_and_unanswered_questions_are_open_without_a_model(lore, sync):
    threads = [
        gitlab_thread("a", gitlab_note(1, "Too tight.", resolvable=True, resolved=False)),
        gitlab_thread("b", gitlab_note(2, "Why?", resolvable=True, resolved=True)),
        gitlab_thread("c", gitlab_note(3, "Which oil?"), individual=True),
    ]
    sync(gitlab_item(1, discussions=threads))
    found = {each["reason"]: each["summary"] for each in lore("explain", "issues", 1)["open_threads"]}
    assert found == {"unresolved": "Too tight.", "unanswered": "Which oil?"}


def test_a_project_is_found_by_part_of_its_name_and_never_guessed(lore, sync):
    assert "lore source add" in lore.call("explain", "issues", 1).err
    sync(issue(1), pull(2))
    sync(issue(1), name="acme/valve")

    assert lore("explain", "issues", 1, "-p", "VAL")["entity"]["project"] == "acme/valve"
    assert lore("explain", "mrs", 2)["entity"]["project"] == "acme/pump"
    for arguments, status in [([1], 18), ([1, "-p", "acme"], 18), ([1, "-p", "fan"], 17), ([9], 17)]:
        assert lore.call("explain", "issues", *arguments).status == status
    assert "lore explain mrs 2" in lore.call("explain", "issues", 2).err


def test_search_finds_an_item_by_a_word_in_its_threads(home, analysed):
    assert [(each.kind, each.id) for each in search_index(home, "glue", Filters(), 5)] == [
        ("mr", "acme/pump!7")
    ]


def test_explain_loads_no_slow_library(home, analysed):
    script = "import sys; from lore_pipelines.cli.main import run; run(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-X", "utf8", "-c", script, "--home", home.root, "explain", "mrs", "7"]
    words = set(subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout.split())
    assert "Decided" in words
    assert not words & {"pydantic", "sqlalchemy", "pyarrow", "rich", "dagster", "numpy", "duckdb"}
