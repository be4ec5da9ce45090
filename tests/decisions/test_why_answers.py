"""What `lore why` answers for a line or a commit."""

from dataclasses import replace

import pytest

from lore_pipelines.decisions.graph import Span
from lore_pipelines.decisions.queries.cards import IndexedGraph, open_graph
from lore_pipelines.decisions.queries.references import find_references
from lore_pipelines.decisions.queries.why import ask_why
from lore_pipelines.mcp.why import WhyTools
from tests.tracker.payloads import issue, write_json

FIVE = "Use five tries instead of one (#12)\n\nWe chose five because the gateway drops requests.\n\nFixes #9"
HUB, LAB = "https://github.com/acme/shop", "https://gitlab.com/acme/web/shop"


@pytest.fixture
def shas(repo, extract):
    repo.git("remote", "add", "origin", "git@github.com:acme/shop.git")
    shas = [
        repo.commit("Start", {"retry.py": "POLICY = Retry('pay', 1)\n"}),
        repo.commit(FIVE, {"retry.py": "POLICY = Retry('pay', 5)\n"}),
        repo.commit("Try nine", {"retry.py": "POLICY = Retry('pay', 9)\n"}),
    ]
    shas.append(repo.revert(shas[-1]))
    moved = '# Idle links are cut.\nPOLICY = Retry("pay", 5)\n'
    shas.append(repo.commit("House rules", {"retry.py": None, "net/policy.py": moved}))
    shas.append(repo.commit("Log\n\nSupport could not see failures.", {"log.py": "LEVEL = 2\n"}))
    extract()
    return shas


def test_a_line_is_answered_by_its_origin_with_its_decision_comment_and_links(shas, lore, home):
    answer = lore("why", "net/policy.py:2")
    origin, trail = answer["origin"], answer["trails"][0]
    assert (origin["sha"], origin["url"], trail["commit"]["sha"]) == (
        shas[1],
        f"{HUB}/commit/{shas[1]}",
        shas[1],
    )
    assert [commit["sha"] for commit in answer["history"]] == shas[4::-1]
    assert answer["decisions"][0]["title"] == "Use five tries instead of one"
    assert answer["comment"] == "Idle links are cut."
    assert [trail["pull_request"]["url"], trail["links"][0]["url"]] == [f"{HUB}/pull/12", f"{HUB}/issues/9"]
    assert lore("why", "POLICY")["origin"] == lore("why", "net/policy.py:POLICY")["origin"] == origin

    shown = lore.call("why", "net/policy.py:2").out
    parts = ["Idle links", "gateway drops", "issues/9", "Changed since", "● reverted", "2 other commits"]
    assert sorted(parts, key=shown.index) == parts
    assert "House rules" not in shown

    told = WhyTools(home).why("net/policy.py:2")
    assert (told["origin"]["sha"], told["history"][0]["commit"]["sha"]) == (shas[1][:12], shas[1][:12])
    assert [each["change"] for each in told["later_changes"]] == ["reverted", "changed"]


def test_a_commit_that_explains_a_line_needs_no_decision(shas, lore):
    shown = lore.call("why", "log.py:1").out
    assert ("Support could not see" in shown, "No decision" in shown) == (True, False)


def test_a_hash_is_answered_with_its_words_trail_and_decisions(shas, lore):
    answer = lore("why", shas[1][:7])
    assert (answer["target"]["kind"], answer["trails"][0]["commit"]["sha"]) == ("commit", shas[1])
    assert answer["decisions"][0]["title"] == "Use five tries instead of one"
    assert "gateway drops" in lore.call("why", shas[1]).out
    assert lore.call("why", "ab12" * 10).status == 17
    assert lore("why", "ab12ab12")["notes"] == ["shop has no commit ab12ab12"]


def test_a_constant_is_found_by_its_name_in_any_language(repo, extract, lore):
    files = {
        "a.rs": "pub const DEPTH: u8 = 4;\n",
        "b.js": "export const WIDTH = 5;\n",
        "c.c": "static const int SPAN = 6;\n",
    }
    sha = repo.commit("Size it", files)
    extract()
    assert {lore("why", name)["origin"]["sha"] for name in ("DEPTH", "WIDTH", "SPAN")} == {sha}


def test_a_decision_anchored_to_a_line_counts_wherever_the_line_is_now(shas, repo, home, monkeypatch):
    graph = open_graph(home)
    anchored = replace(graph.find_decisions([shas[1]])[0], anchors=(Span("log.py", 1, 1),))
    monkeypatch.setattr(IndexedGraph, "find_governing", lambda *_: [anchored])
    repo.write({"log.py": "import sys\nLEVEL = 2\n"})
    assert [anchored in ask_why(graph, f"log.py:{line}").decisions for line in (1, 2)] == [False, True]


@pytest.mark.parametrize(
    ("message", "site", "expected"),
    [
        ("Wait (#4)\n\nCloses: #3", HUB, [f"{HUB}/pull/4", f"{HUB}/issues/3"]),
        (
            "Wait (#4)\n\nSee merge request acme/web/shop!5",
            LAB,
            [f"{LAB}/-/issues/4", f"{LAB}/-/merge_requests/5"],
        ),
        (
            "Wait\n\nAs in acme/lib#8 and GH-2",
            HUB,
            ["https://github.com/acme/lib/issues/8", f"{HUB}/issues/2"],
        ),
        (f"Wait\n\nFixes {HUB}/issues/3, that is #3", HUB, [f"{HUB}/issues/3"]),
        ("Use &#39; and #12ab34, see https://a.example/page#5 or say hi!2", HUB, []),
        ("Fixes #3", None, [None]),
    ],
)
def test_references_are_linked_from_the_remote(message, site, expected):
    assert [reference.url for reference in find_references(message, site)] == expected


def test_a_repository_without_a_tracker_is_told_how_to_pair_one(shas, add, build, extract, lore, tmp_path):
    assert lore("why", "log.py:1")["notes"] == []
    write_json(tmp_path / "export/1.json", issue(1))
    add("tracker", tmp_path / "export", name="tickets")
    build("tracker_items", "search_index")
    assert "--project TRACKER" in lore.call("why", "log.py:1").out
    extract(project="tickets")
    assert lore("why", "log.py:1")["notes"] == []
