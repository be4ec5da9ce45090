"""Kinds of source from other packages, through real entry points. examples/slack is one of them."""

import shutil
import subprocess
import sys
import tomllib
from datetime import UTC, datetime

import pytest
from fastapi.testclient import TestClient

from lore_pipelines.catalog.sources import check_source
from lore_pipelines.errors import InputError, LoreError
from lore_pipelines.web.app import create_app
from tests.llm.plugins import EXAMPLES
from tests.tracker.payloads import issue, write_json

STAGES = ("chat_threads", "discussions", "discussion_staleness")
ROOT, THREAD = "1772442000.000100", "acme:C1/1772442000.000100"
PLUGIN = """
from datetime import UTC, datetime
from pathlib import Path
from lore_pipelines.plugins import ChatMessage, ChatThread, SourcePlugin
HELLO = ChatMessage("1", "ana", datetime(2026, 3, 2, tzinfo=UTC), "Hello.")
GOOD = ChatThread("good", "Greeting", [HELLO])
SOURCE = SourcePlugin(lambda settings: {})
"""


def say(ts, text, user="U1", **more):
    return {"type": "message", "user": user, "ts": ts, "text": text, **more}


@pytest.fixture
def export(install, tmp_path):
    project = tomllib.loads((EXAMPLES / "slack/pyproject.toml").read_text("utf-8"))["project"]
    install(project["name"], project["entry-points"], (EXAMPLES / "slack/lore_slack.py").read_text("utf-8"))
    root = tmp_path / "acme"
    users = [{"id": "U1", "name": "ana", "profile": {"real_name": "Ana Lima"}}, {"id": "U2", "name": "bo"}]
    write_json(root / "users.json", users)
    write_json(root / "channels.json", [{"id": "C1", "name": "密封"}])
    monday = [
        say("1772441000.000100", "<@U2> has joined the channel", "U2", subtype="channel_join"),
        say(
            ROOT,
            "<@U2> Viton or silicone for the seal? See <https://a.example|this> &amp; <#C1>.",
            thread_ts=ROOT,
        ),
        say("1772443000.000100", "Build passed", None, subtype="bot_message", username="ci"),
        say("1772444000.000100", "Lunch is here, <!here>", files=[{"name": "menu.pdf"}]),
    ]
    write_json(root / "密封/2026-03-02.json", monday)
    reply = say("1775466000.000200", "We decided to go with Viton, as silicone swells.", "U2", thread_ts=ROOT)
    write_json(root / "密封/2026-04-06.json", [reply])
    return root


@pytest.fixture
def install_forum(install):
    return lambda code: install("lore-forum", {"lore.sources": {"forum": "lore_forum:SOURCE"}}, code)


def list_failures(home):
    receipts = home.lake.read_receipts("chat_threads").values()
    return [f"{each.item}: {each.reason}" for receipt in receipts for each in receipt.failures]


def test_slack_threads_are_analysed_and_found_but_not_triaged(lore, home, export, tmp_path):
    lore("source", "add", "slack", export)
    lore("source", "add", "tracker", write_json(tmp_path / "x.json", [issue(1)]), "--name", "acme")
    lore("run")

    [analysis] = lore.sql(f"FROM discussion_analysis WHERE discussion_id = '{THREAD}'")
    assert (analysis["analysis_type"], analysis["actor"]) == ("decision", "bo")
    assert analysis["url"] == "https://slack.com/archives/C1/p1775466000000200"
    [found] = lore("search", "swells", "--kind", "thread", "--project", "acme")["results"]
    assert (found["id"], found["author"]) == (THREAD, "Ana Lima")
    assert lore.sql("SELECT id FROM tracker_items") == [{"id": "acme#1"}]
    assert lore.sql("SELECT count(*) AS n FROM triage_items") == [{"n": 1}]
    assert lore.sql("FROM duplicate_candidates") == []
    client = TestClient(create_app(home), "http://127.0.0.1:8000")
    assert 'href="/chat/acme%3AC1%2F1772442000.000100"' in client.get("/search?q=swells").text
    assert 'data-value="decision"' in client.get(f"/chat/{THREAD}").text
    assert client.get("/chat/acme:none").status_code == 404


@pytest.mark.parametrize("inside_zip", [None, ".", "acme"])
def test_a_folder_or_a_zip_gives_threads_across_days_in_readable_text(
    tracker, add, build, export, inside_zip
):
    if inside_zip:
        export = shutil.make_archive(
            export, "zip", export if inside_zip == "." else export.parent, inside_zip
        )
    add("slack", export)
    build(*STAGES)

    assert tracker.bodies == {
        THREAD: [
            "@bo Viton or silicone for the seal? See [this](https://a.example) & #密封.",
            "We decided to go with Viton, as silicone swells.",
        ],
        "acme:C1/2026-03-02": [
            "@bo has joined the channel",
            "Build passed",
            "Lunch is here, @here\n[menu.pdf]",
        ],
    }
    assert [note.is_speech for note in tracker.discussions["acme:C1/2026-03-02"].notes] == [
        False,
        False,
        True,
    ]
    assert tracker.discussions[THREAD].notes[0].created_at == datetime(2026, 3, 2, 9, 0, 0, 100, UTC)


def test_an_export_is_read_when_it_changes_and_its_threads_go_with_the_source(tracker, lore, build, export):
    lore("source", "add", "slack", export)
    build(*STAGES)
    assert not any(build(*STAGES).values())

    write_json(export / "密封/2026-05-04.json", [say("1777885200.000100", "New month.")])
    assert build(*STAGES)["discussions"] == ["2026-05"]

    lore("source", "remove", "acme", "--kind", "slack")
    build(*STAGES)
    assert tracker.discussions == {}


def test_a_bad_day_or_message_is_reported_and_the_rest_is_read(tracker, add, build, home, export):
    (export / "密封/2026-03-03.json").write_text('[{"ts": "17', encoding="utf-8")
    write_json(export / "密封/2026-03-04.json", [{"text": "No time"}, say("1772614800.000100", "Fine.")])
    add("slack", export)
    build(*STAGES)

    day, message = list_failures(home)
    assert day.startswith("密封/2026-03-03.json: ")
    assert message == "密封/2026-03-04.json message 1: ts: Field required"
    assert len(tracker.discussions) == 3


def test_half_of_an_emoji_is_stored_and_searched(tracker, add, build, lore, export):
    (export / "密封/2026-03-03.json").write_bytes(rb'[{"ts": "1772528400.000100", "text": "Shipped \ud83d"}]')
    add("slack", export)
    build(*STAGES, "search_index")

    assert tracker.bodies["acme:C1/2026-03-03"] == ["Shipped ?"]
    assert lore("search", "shipped")["results"]


def test_a_path_that_holds_no_export_is_refused(add, export):
    with pytest.raises(InputError, match=r"has no channels\.json"):
        add("slack", export / "密封")
    with pytest.raises(InputError, match="neither a folder nor a whole zip"):
        add("slack", export / "users.json")


def test_an_unknown_kind_is_refused_with_the_kinds_that_there_are(lore, export):
    outcome = lore.call("source", "add", "slakc", export)
    assert outcome.status == 2
    assert "interview, slack." in " ".join(outcome.err.split())


@pytest.mark.parametrize(
    ("code", "cause"),
    [("import not_installed", "No module named 'not_installed'"), ("SOURCE = 1", "not a SourcePlugin")],
)
def test_a_broken_plugin_is_named_and_leaves_other_kinds_alone(add, export, install_forum, code, cause):
    install_forum(code)
    with pytest.raises(LoreError, match=f'"forum".*lore-forum.*{cause}'):
        add("forum", export)
    assert add("slack", export).name == "acme"


@pytest.mark.parametrize("is_missing", [False, True])
def test_a_plugin_that_fails_or_is_gone_keeps_its_threads_and_stops_no_other_source(
    tracker, lore, add, build, export, install_forum, tmp_path, is_missing
):
    install_forum(PLUGIN.format("[GOOD] * int(Path(settings.location).read_bytes())"))
    (posts := tmp_path / "posts").write_bytes(b"1")
    source = add("forum", posts)
    build(*STAGES)
    if is_missing:
        shutil.rmtree(tmp_path / "site-lore-forum")
        with pytest.raises(LoreError, match="forum"):
            check_source(source)
    else:
        posts.write_bytes(b"one")
    add("slack", export)
    add("tracker", write_json(tmp_path / "x.json", [issue(1)]))

    outcome = lore.call("sync")

    assert outcome.status != 0
    assert '"forum"' in outcome.err
    assert tracker.discussions.keys() >= {"posts:good", THREAD, "acme/pump#1"}
    assert lore("search", "swells")["results"]


@pytest.mark.parametrize(
    ("thread", "reason"),
    [
        ("'text'", "it is a str, not a ChatThread"),
        ("GOOD", "an earlier thread has the same ID"),
        ("ChatThread('', '', [HELLO])", "its ID is empty"),
        ("ChatThread('x', '', [])", "it has no messages"),
        ("ChatThread('x', None, [HELLO])", "Expected `str`, got `null` - at `$.title`"),
        ("ChatThread('x', '', [HELLO, HELLO])", '2 of its messages have the ID "1"'),
        ("ChatThread('x', '', [ChatMessage('1', None, datetime(2026, 1, 1), '')])", "no time zone"),
    ],
)
def test_an_invalid_thread_is_reported_and_the_rest_is_read(
    tracker, add, build, home, install_forum, thread, reason
):
    install_forum(PLUGIN.format(f"[GOOD, {thread}]"))
    add("forum", "https://forum.example")
    build(*STAGES)

    [failure] = list_failures(home)
    assert reason in failure
    assert list(tracker.discussions) == ["forum:good"]


def test_commands_that_only_read_look_up_no_plugin(add, build, home, export):
    add("slack", export)
    build()
    script = (
        "import sys, importlib.metadata; importlib.metadata.entry_points = None;"
        "from lore_pipelines.cli.main import run;"
        "commands = ['search', 'swells'], ['source', 'list'];"
        "sys.exit(sum(run(['--home', sys.argv[1], *each]) for each in commands))"
    )
    done = subprocess.run([sys.executable, "-c", script, home.root], capture_output=True, check=True)
    assert THREAD.encode() in done.stdout
