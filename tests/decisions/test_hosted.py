import json

import pytest

from tests.decisions.repositories import REASONED
from tests.llm.servers.anthropic import AnthropicServer

REASON = "We chose it because cookies are limited to 4 KB."


def answer(text):
    message = json.loads(text)
    found = {
        "choice": message["title"],
        "reasons": [message["body"], "It is also cheaper."],
        "alternatives": [{"option": "cookies", "rejected_because": "limited to 4 KB"}],
        "trade_offs": [],
        "type": "architectural",
        "confidence": 0.9,
    }
    return {"decision": found if "because" in message["body"] else None}


@pytest.fixture
def server(serve):
    return serve(AnthropicServer, answer)


def test_extract_asks_anthropic_once_about_each_message_and_keeps_what_it_quotes(repo, server, lore):
    repo.commit(REASONED, {"app/session.py": "a"})
    repo.commit("Tidy\n\nMoves two lines further down.", {"app/other.py": "b"})
    report = lore("decisions", "extract")["enrichment"]
    assert (report["provider"], report["results"]) == ("anthropic", {"architectural": 1, "no_decision": 1})
    (decision,) = lore("why", "app/session.py:1")["decisions"]
    assert (decision["context"], decision["model_id"]) == (REASON, report["model_id"])
    assert decision["alternatives"] == [{"option": "cookies", "rejected_because": "limited to 4 KB"}]
    lore("decisions", "extract")
    assert len(server.asked) == 2


def test_the_facts_of_a_change_weigh_a_hosted_answer_too(repo, serve, extract):
    serve(AnthropicServer, lambda text: {"decision": answer(text)["decision"] | {"confidence": 0.6}})
    repo.commit(REASONED, {"app/session.py": "a"})
    repo.commit(REASONED.replace("sessions", "test sessions"), {"tests/session.py": "b"})
    assert list(extract().titles) == ["Keep sessions in Redis instead of cookies"]
