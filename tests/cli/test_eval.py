import json

import pytest

from lore_pipelines.llm.evaluation.definition import Prediction
from lore_pipelines.llm.evaluation.metrics import score_predictions
from lore_pipelines.llm.runs import read_spend
from lore_pipelines.llm.training import EXAMPLES
from tests.llm.servers.base import Says
from tests.llm.servers.openai import OpenAIServer

MESSAGES = """Project,Message,States why
pump,Use Viton because nitrile swells,yes
pump,Use a longer bolt for the thicker flange,TRUE
valve,Use blue paint,no
valve,Rename the lid,0
valve,Drop the spring to avoid rattling,1
"""


@pytest.fixture
def messages(tmp_path):
    path = tmp_path / "messages.csv"
    path.write_text(MESSAGES, encoding="utf-8-sig")
    return path


@pytest.fixture
def server(serve):
    """A hosted model that takes every message containing "Use" for one that says why."""
    return serve(OpenAIServer, lambda text: {"states_why": "Use" in text, "confidence": 0.85})


def test_a_hosted_model_is_scored_beside_the_keyword_rule(lore, server, messages):
    report = lore("eval", "commits", messages)

    assert report["confusion"] == {
        "says_why": {"says_why": 2, "no_why": 1},
        "no_why": {"says_why": 1, "no_why": 1},
    }
    assert report["scores"]["macro_f1"] == pytest.approx((2 / 3 + 1 / 2) / 2, abs=1e-3)
    assert report["baseline"]["classes"]["says_why"] == {
        "support": 3,
        "precision": 1,
        "recall": 0.3333,
        "f1": 0.5,
    }
    assert {name: group["examples"] for name, group in report["groups"].items()} == {"pump": 2, "valve": 3}
    assert report["calibration"] == {
        "bands": [{"low": 0.8, "high": 0.9, "answers": 5, "confidence": 0.85, "accuracy": 0.6}],
        "error": 0.25,
    }
    assert (report["cost"]["input_tokens"], report["trained_on"]) == (500, 0)


def test_an_answer_is_paid_for_once_and_counts_as_spend(lore, home, server, messages):
    assert lore("eval", "commits", messages, "--max-items", 2)["left_out"] == 3
    assert lore("eval", "commits", messages)["examples"] == 5
    assert "says_why" in lore.call("eval", "commits", messages).out
    assert len(server.asked) == read_spend(home).calls == 5


def test_an_answer_that_fails_counts_as_wrong(lore, server, messages):
    server.inject = lambda text, _: "Viton" in text and Says("Not JSON")
    report = lore("eval", "commits", messages)
    assert (report["scores"]["accuracy"], sum(report["failures"].values())) == (0.4, 1)
    assert report["confusion"]["says_why"]["(none)"] == 1


def test_a_score_on_the_training_examples_says_so(lore, tmp_path):
    known = (EXAMPLES / "discourse" / "plain.jsonl").read_text(encoding="utf-8").splitlines()[:2]
    new = {"notes": [{"author": "a", "body": "The seal leaks."}], "label": "Informational"}
    path = tmp_path / "threads.jsonl"
    path.write_text("\r\n".join([*known, "", json.dumps(new)]), encoding="utf-16")
    assert "trained on 2 of them" in lore.call("eval", "discourse", path).out


@pytest.mark.parametrize(
    ("task", "content", "message"),
    [
        ("commits", "", "has no examples"),
        ("commits", "message,label\nFix,no", "has no header row with message and states_why"),
        ("commits", "message,states_why\nFix,no\nAdd,maybe", 'row 3: states_why "maybe" is not one of'),
        (
            "commits",
            '{"message": "Fix", "states_why": false}\n\n{"message": "Add"}',
            "line 3: states_why is missing",
        ),
        (
            "commits",
            '{"message": "Fix", "states_why": false}\n{"message": ',
            "line 2, column 13 is not valid",
        ),
        ("commits", '// Mine\n```json\n{"message": "Fix"}\n```', "line 3: states_why is missing"),
        ("commits", '[{"message": ' + "[" * 100_000, "line 1 is nested too deeply"),
        ("discourse", '[{"notes": "Hello", "label": "decision"}]', "item 1: notes must be a JSON list"),
    ],
)
def test_a_bad_file_is_refused_with_the_place_and_the_cause(lore, tmp_path, task, content, message):
    (tmp_path / "bad").write_text(content, encoding="utf-8")
    outcome = lore.call("-J", "eval", task, tmp_path / "bad")
    assert outcome.status == 3
    assert message in outcome.error["message"]


def test_a_task_without_corrections_asks_for_a_file(lore):
    assert "lore eval discourse FILE" in lore.call("-J", "eval", "discourse").error["suggestion"]


def test_each_of_several_labels_is_scored():
    pairs = [(frozenset("ab"), Prediction(frozenset("a"))), (frozenset(), Prediction(frozenset("c")))]
    scores = score_predictions(pairs, "abc")
    assert (scores.accuracy, scores.micro_f1, scores.macro_f1) == (0, 0.5, 0.5)
