"""`lore demo`."""

import io
import json
import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

import click
from platformdirs import user_cache_path

from lore_pipelines.cli.invocation import Invocation, get_invocation, open_home
from lore_pipelines.cli.output import respond, say, show_progress
from lore_pipelines.home import Home
from lore_pipelines.operations.sample import can_install_sample, install_sample
from lore_pipelines.pipeline.enrich import EnrichRequest, run_all

_NEXT = [
    ("lore serve", "the web app: review the mail, and walk the decision graph"),
    ("lore review show R-1", "see what a mail proposes; `approve` or `reject` it"),
    ('lore sql "SHOW TABLES"', "everything, as SQL views"),
    ("lore ui", "the pipeline in Dagster: lineage, partitions and backfills"),
]


@click.command("demo")
def demo_command() -> None:
    """Run everything on an invented company, and ask some questions.

    It needs no key and no network. Without --home it uses a folder of its own.
    """
    home = _choose_home()
    sample = install_sample(home)
    if not get_invocation().json:
        say("Reading the mail, work log, tracker, repository and interview of an invented busbar maker…")
    with show_progress():
        run_all(home, EnrichRequest(provider="local"))
    asked = sample.questions
    questions = {
        "review": ("What does the mail ask of me?", ["review", "list", "--limit", "6"]),
        "search": (
            "Where was the temperature rise (温升) mentioned?",
            ["search", asked.search, "--limit", "2"],
        ),
        "coverage": (
            "What has the interview about the next tester really covered?",
            ["coverage", str(home.root / "sample" / "interview.jsonl")],
        ),
        "triage": ("What should the tester's team look at first?", ["triage", "--limit", "3"]),
        "explain": (
            "What did the team decide?",
            ["explain", "issues", str(asked.explain), "--sections", "key_decisions"],
        ),
        "why": ("Why does this line exist?", ["why", asked.why, "--repo", "eol-tester"]),
    }
    answers = {name: _ask(home, question, command) for name, (question, command) in questions.items()}
    respond({"home": home.root, "answers": answers}, lambda _: _show_next(home))


def _choose_home() -> Home:
    if get_invocation().home_folder or (os.environ.get("LORE_HOME") and can_install_sample(open_home())):
        return open_home()
    return Home.open(user_cache_path("lore", appauthor=False) / "demo")


def _ask(home: Home, question: str, command: Sequence[str]) -> object:
    """Runs a command as the user would. Under --json it returns the command's data and shows nothing."""
    lore = click.get_current_context().find_root().command
    inner = Invocation(str(home.root), get_invocation().json)
    if inner.json:
        with redirect_stdout(io.StringIO()) as output:
            lore.main(command, "lore", standalone_mode=False, obj=inner)
        return json.loads(output.getvalue())["data"]
    say(f"\n━━ {question}", bold=True, color="cyan")
    say(f"$ lore {' '.join(command)}\n", color="cyan")
    lore.main(command, "lore", standalone_mode=False, obj=inner)
    return None


def _show_next(home: Home) -> None:
    say("\n━━ What to try next", bold=True, color="cyan")
    scripts, is_found = Path(sys.executable).parent, shutil.which("lore")
    if os.name == "nt":
        say(f"$env:LORE_HOME = '{home.root}'" + ("" if is_found else f"; $env:PATH += ';{scripts}'"))
    else:
        path = "" if is_found else f' PATH="$PATH":{shlex.quote(str(scripts))}'
        say(f"export LORE_HOME={shlex.quote(str(home.root))}{path}")
    for command, purpose in _NEXT:
        say(f"{command:26}# {purpose}")
