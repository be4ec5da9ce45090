"""An agent asks in its own words, and reads the whole record without going to the tracker."""

import pytest

from lore_pipelines.ask.findings import Fit
from tests.decisions.repositories import Repo
from tests.mail.compose import compose, deliver
from tests.tracker.payloads import comment, issue, write_json


@pytest.fixture(autouse=True)
def repo(add, build, tmp_path):
    repo = Repo(tmp_path / "shop")
    repo.commit("Retry uploads\n\nThe proxy drops idle sockets after a minute.", {"upload.py": "retry = 3\n"})
    add("git", repo.path)
    notes = [comment(11, "We chose a viton seal because nitrile swells."), comment(12, "Noted. " * 2000)]
    add("tracker", write_json(tmp_path / "pump.json", [issue(1, comment_data=notes)]), name="acme/pump")
    add(
        "mail",
        deliver(tmp_path / "inbox", freight=compose("Freight", text="The freight to Oslo costs 40 euros.")),
    )
    build()
    return repo


@pytest.mark.parametrize(
    ("question", "kind"),
    [
        ("Why did we choose a viton seal?", "issue"),
        ("When does the proxy drop idle sockets?", "commit"),
        ("What does the freight to Oslo cost?", "mail"),
    ],
)
def test_the_id_of_a_passage_leads_to_its_whole_record(agent, question, kind):
    found = agent("ask", question=question, kind=kind)
    passage = found["passages"][0]
    assert "`read`" in found["hint"]
    assert passage["quote"] in agent("read", kind=passage["kind"], id=passage["id"])["text"]


def test_a_long_thread_is_read_in_pages(agent):
    pages = [agent("read", kind="issue", id=1)]
    while "next_page" in pages[-1]:
        pages.append(agent("read", kind="issue", id="acme/pump#1", page=pages[-1]["next_page"]))
    assert len(pages) == pages[0]["pages"] > 1
    assert sum(page["text"].count("Noted.") for page in pages) == 2000
    assert "There is no page 9" in agent.fail("read", kind="issue", id=1, page=9)
    assert "not_found" in agent.fail("read", kind="commit", id="0000000")


def test_an_agent_is_told_when_the_answer_is_not_on_record(agent, monkeypatch):
    monkeypatch.setattr("lore_pipelines.ask.queries.judge_fit", lambda *_: Fit.NONE)
    question = "Which zebra juggled marmalade near Oslo?"
    found = agent("ask", question=question)
    assert (found["passages"], found["fit"], found["searched_by_meaning"]) == ([], "none", "0%")
    assert "zebra" in found["unknown_words"]
    assert "`closest`" in found["hint"]
    assert agent("ask", question=question, closest=True)["passages"][0]["title"] == "Freight"


def test_search_points_to_other_kinds_and_to_ask(agent):
    assert "commit" in agent("search", query="uploads")["hint"]
    assert "commit" in [each["kind"] for each in agent("search", query="uploads", kind="all")["results"]]
    assert "`ask`" in agent("search", query="why viton")["hint"]
    assert agent("search", query="viton")["results"][0]["note_url"].endswith("issuecomment-11")


def test_why_answers_words_with_passages(agent, repo):
    why = agent("why", target="why does the proxy drop sockets", repo=str(repo.path))
    assert "drops idle sockets" in why["passages"][0]["quote"]
