import os
import sys
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters

from lore_pipelines.discourse.model.schema import ThreadReading
from lore_pipelines.discourse.stages import DISCUSSION_ANALYSIS
from lore_pipelines.triage.stages import ITEM_INTENT
from tests.decisions.repositories import Repo, write_adr
from tests.llm.scripted import Scripted, enrich
from tests.tracker.payloads import comment, issue, pull, write_json


def test_the_command_speaks_the_protocol_over_stdio_and_survives_an_error(home):
    lore = str(Path(sys.executable).with_name("lore"))
    protocol_errors = []

    async def record_error(message):
        if isinstance(message, Exception):
            protocol_errors.append(message)

    async def talk():
        arguments = ["--home", str(home.root), "mcp", "--read-only"]
        # The SDK passes on only a few variables, and PYTHONPATH decides which copy of Lore is tested.
        env = {name: value for name, value in os.environ.items() if name == "PYTHONPATH"}
        started = StdioServerParameters(command=lore, args=arguments, env=env)
        async with Client(started, message_handler=record_error) as client:
            tools = (await client.list_tools()).tools
            refused = await client.call_tool("why", {"target": "x"})
            return tools, refused, await client.call_tool("list_matters", {})

    tools, refused, answered = anyio.run(talk)

    expected = {"ask", "read", "search", "why", "impact", "check", "explain", "triage", "read_matter"}
    assert {tool.name for tool in tools} >= expected
    assert all(tool.annotations.read_only_hint and tool.description for tool in tools)
    assert (refused.is_error, "lore decisions extract" in refused.content[0].text) == (True, True)
    assert (answered.content[0].text, protocol_errors) == ('{"matters":[],"total":0}', [])


def test_an_agent_learns_why_code_is_as_it_is_and_what_a_change_touches(agent, add, build, tmp_path):
    repo = Repo(tmp_path / "shop")
    adr = write_adr(1, "Keep sessions in Redis", decision="We keep them in Redis, through `store.py`.")
    repo.commit("Add the store", {"docs/adr/0001-redis.md": adr, "store.py": "import redis\n"})
    add("git", repo.path)
    build("decision_sources", "decision_threads", "decision_anchors", "decision_graph", "search_index")
    repo.write({"store.py": "import memcache\n"})
    where = {"repo": str(repo.path)}

    why = agent("why", target="store.py", **where)["decisions"][0]

    assert (why["title"], why["sources"][0]) == ("Keep sessions in Redis", "doc:docs/adr/0001-redis.md")
    assert "superseded_by" not in why
    assert "store.py" in agent("impact", id=why["id"], **where)["files"]
    assert [(each["id"], each["touched_by"]) for each in agent("check", **where)["decisions"]] == [
        (why["id"], ["store.py"])
    ]
    assert agent("check", paths=["other.py"], **where)["decisions"] == []
    assert agent("search", query="sessions", kind="decision")["results"][0]["id"].endswith(why["id"])
    assert "not_found" in agent.fail("impact", id="DEC-0000000", **where)
    assert "exclude each other" in agent.fail("check", paths=["store.py"], revision="main", **where)


def test_an_agent_is_briefed_on_an_item_and_on_what_is_pressing(agent, home, add, build, tmp_path):
    settled = issue(1, comment_data=[comment(11, "We will use a viton seal.")])
    add("tracker", write_json(tmp_path / "pump.json", [settled, pull(2, "Fixes #1")]), name="acme/pump")
    build()
    reading = ThreadReading(
        analysis_type="decision", confidence=0.9, summary="Viton.", evidence_note_indices=(1,)
    )
    enrich(home, DISCUSSION_ANALYSIS, Scripted(DISCUSSION_ANALYSIS.task, lambda _: reading))
    enrich(home, ITEM_INTENT)
    build()

    (decision,) = agent("explain", number=1)["key_decisions"]
    ranked = agent("triage")["items"]

    assert (decision["summary"], decision["url"].endswith("issuecomment-11")) == ("Viton.", True)
    assert agent("explain", number=2)["type"] == "mr"
    assert len(ranked) == 2
    assert all(each["why"] and each["next_step"] and each["url"] for each in ranked)
    assert agent("triage", limit=1, offset=1)["items"] == ranked[1:]
    assert [each["relation"] for each in agent("triage", item=1)["relationships"]] == ["fixed_by"]
    assert "There is no issue 9" in agent.fail("explain", number=9)
    assert "limit" in agent.fail("triage", limit=0)
