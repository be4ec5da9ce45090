import json
import os
import stat
import subprocess
import sys

import pytest

from lore_pipelines.cli.main import run
from lore_pipelines.cli.sync import format_counts
from tests.mail.compose import compose, deliver


@pytest.mark.skipif(os.name == "nt", reason="Windows reports a closed pipe in another way")
@pytest.mark.parametrize("options", [[], ["-J"]])
def test_a_closed_pipe_ends_quietly(home, options):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-c", "from lore_pipelines.cli.main import main; main()", *options]
    done = subprocess.run(
        [*command, "--home", home.root, "source", "list"], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_today_without_a_source_says_how_to_add_one(lore):
    assert "lore source add" in lore.call("today").out


def test_a_count_of_one_is_singular():
    counts = {"review_items": 1, "entries": 1, "with_reply_headers": 1, "notes": 2}
    assert format_counts(counts) == "1 review item, 1 entry, 1 with reply headers, 2 notes"


def test_json_success_is_one_object_on_stdout(lore):
    outcome = lore.call("source", "list", "--json")
    answer = json.loads(outcome.out)
    assert (answer["ok"], answer["data"], list(answer["meta"])) == (True, {"sources": []}, ["elapsed_ms"])
    assert outcome.err == ""


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["nonsense"], 2),
        (["sync", "--since", "March"], 2),
        (["sync", "--since", "2026-04-01", "--until", "2026-03-01"], 2),
        (["source", "add", "mail", "/no/such/folder"], 3),
        (["source", "remove", "nothing"], 17),
        (["search", "word", "--project", "PRJ-0"], 17),
        (["search", "word", "--matter", "M-9"], 17),
        (["mail", "show", "abc"], 17),
    ],
)
def test_json_failure_is_one_object_on_stderr_with_its_exit_code(lore, arguments, status):
    outcome = lore.call("-J", *arguments)
    assert (outcome.status, outcome.out) == (status, "")
    assert sorted(outcome.error) == ["code", "message", "suggestion"]
    assert all(outcome.error.values())


def test_a_second_folder_cannot_take_a_sources_name_but_the_same_one_can_be_added_again(lore, tmp_path):
    first, second = deliver(tmp_path / "a" / "inbox"), deliver(tmp_path / "b" / "inbox")
    statuses = [lore.call("source", "add", "mail", folder).status for folder in (first, first, second)]
    assert statuses == [0, 0, 2]
    assert [source["location"] for source in lore("source", "list")["sources"]] == [str(first)]


def test_init_makes_a_private_home_with_the_local_backend_and_keeps_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("LORE_HOME", str(tmp_path / "new"))
    assert run(["init", "--address", "Me@maker.example"]) == 0
    assert run(["init", "--address", "2@maker.example"]) == 0
    settings = json.loads((tmp_path / "new" / "config.json").read_text())
    assert settings["enrichment"]["provider"] == "local"
    assert settings["mail"]["addresses"] == ["me@maker.example", "2@maker.example"]
    assert os.name == "nt" or stat.S_IMODE((tmp_path / "new").stat().st_mode) == 0o700


def test_mail_cannot_control_the_terminal(tmp_path, add, build, lore):
    add("mail", deliver(tmp_path / "inbox", a=compose("a", text="quote \x1b]0;title\x07 [bold]now[/bold]")))
    build()
    for command in (["search", "quote"], ["sql", "SELECT text FROM communications"]):
        shown = lore.call(*command).out
        assert "[bold]now[/bold]" in shown
        assert "\x1b" not in shown
