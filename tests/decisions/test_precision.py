"""What is kept out of the graph, and which decisions a later one ends without citing them."""

import pytest

from lore_pipelines.decisions.model.facts import is_worth_knowing
from lore_pipelines.decisions.model.schema import MinedDecision
from lore_pipelines.decisions.parsers.comments import parse_marked_comments
from lore_pipelines.decisions.parsers.prose import complete_title
from lore_pipelines.decisions.parsers.verdicts import quote_ground, quote_outcome, tells_outcome
from tests.decisions.test_mining import read

WHY = "\n\nWhy: the pumps in the field need it"


@pytest.mark.parametrize(
    ("title", "reasons", "confidence", "is_kept"),
    [
        ("Valve API", [], 0.99, False),
        ("Drop the serial port", [], 0.92, True),
        ("Drop the serial port", [], 0.75, False),
        ("Drop the serial port", ["We drop it because no pump has one."], 0.85, True),
        ("Fix the gauge after a restart", ["It showed a stale value."], 0.95, False),
    ],
)
def test_a_topic_a_repair_and_a_doubtful_change_are_left_out(title, reasons, confidence, is_kept):
    mined = MinedDecision(
        choice=title,
        reasons=reasons,
        alternatives=[],
        trade_offs=[],
        type="implementation",
        confidence=confidence,
    )
    assert is_worth_knowing(mined, title, ()) is is_kept


def test_a_limitation_is_no_reason():
    reason = "The old queue loses jobs because it lives in memory."
    body = f"{reason} Note that this is slower on Windows, because locks are expensive there."
    assert read("Replace memq with diskq", body).reasons == [reason]


def test_a_wrapped_title_is_completed():
    assert (
        complete_title("Send the hash of the", "whole frame. It is short.")
        == "Send the hash of the whole frame."
    )
    assert complete_title("Send the hash", "it is short.") == "Send the hash"


@pytest.mark.parametrize(
    ("quote", "outcome", "ground"),
    [
        ("We agreed to use Viton, because nitrile swells.", "We agreed to use Viton", "nitrile swells."),
        ("Closing, as we decided to ship one seal.", "We decided to ship one seal", ""),
        (
            "Closing, as a second seal is not worth its weight.",
            None,
            "a second seal is not worth its weight.",
        ),
        ("At the meeting the consensus was to do this, so it stays.", None, ""),
    ],
)
def test_a_verdict_needs_a_named_outcome_or_a_reason(quote, outcome, ground):
    assert (quote_outcome(quote), quote_ground(quote)) == (outcome, ground)
    assert tells_outcome(quote) is bool(outcome or ground)


def test_a_marked_comment_needs_more_than_a_link():
    code = "# Why: see https://example.com/issues/12\na = 1\n# Why: the bank is slow, see #12\nb = 2\n"
    assert [each.line for each in parse_marked_comments("a.py", code)] == [3]


def test_what_a_tool_applies_unasked_is_no_decision(repo, extract):
    files = {f"m{n}.js": "if (a) {\n\tb('x');\n}\n" for n in range(6)}
    repo.commit("Start", files | {"Cargo.toml": 'edition = "2021"\n'})
    assert len(extract().titles) == 2
    repo.commit("Format", {".prettierrc": '{"singleQuote": true}'})
    assert not extract().titles


def test_a_revert_that_was_taken_back_without_a_reason_leaves_nothing(repo, extract):
    repo.commit("Start", {"pump.py": "a"})
    undone = repo.revert(repo.commit("Add a bypass valve", {"pump.py": "b"}))
    assert [each["status"] for each in extract()["decisions"]] == ["reverted", "active"]
    repo.revert(undone)
    assert extract()["decisions"] == []


def test_a_bare_revert_goes_with_the_code_that_it_restored(repo, extract):
    repo.commit("Start", {"pump.py": "flow = measure(inlet)\n", "gauge.py": "a"})
    repo.revert(repo.commit("Add a bypass valve", {"pump.py": "flow = measure(bypass)\n"}))
    assert len(extract().titles) == 2
    repo.git("rm", "-q", "pump.py")
    repo.commit("Tidy")
    assert extract()["decisions"] == []


@pytest.mark.parametrize(
    ("earlier", "other", "later"),
    [
        ("Drop Python 3.9", "Drop Node 18 support", "Drop support for Python 3.10"),
        ("Bump MSRV to 1.70", "Require Go 1.22", "Raise the minimum Rust version to 1.77"),
        ("Add a hack for slow gauges", "Add a workaround for old valves", "Remove the slow gauge hack"),
        ("Add `--turbo` flag", "Add `--eco` flag", "Remove the `--turbo` flag"),
    ],
)
def test_a_higher_minimum_or_a_removal_by_name_ends_the_earlier_decision(
    repo, extract, earlier, other, later
):
    repo.commit(earlier + WHY, {"a.py": "a"})
    repo.commit(other + WHY, {"b.py": "b"})
    extract()
    repo.commit(later + WHY, {"c.py": "c"})
    graph = extract()
    assert graph.list_edges("supersedes") == {(later, earlier)}
    assert [each["status"] for each in graph["decisions"]] == ["superseded", "active", "active"]
