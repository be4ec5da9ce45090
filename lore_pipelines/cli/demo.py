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

from lore_pipelines.catalog.sample import can_install_sample, install_sample
from lore_pipelines.cli.invocation import Invocation, get_invocation, open_home, wants_json
from lore_pipelines.cli.output import echo, respond, show_progress
from lore_pipelines.home import Home
from lore_pipelines.pipeline.enrich import EnrichRequest, run_all

_NEXT_STEPS = [
    ("lore open", "the web app: Today, the mail's review, and the decision graph"),
    ("lore today", "what is open now: mostly overdue, as the sample ends in August 2026"),
    ("lore review show R-1", "see what a mail proposes; `approve` or `reject` it"),
    ('lore sql "SHOW TABLES"', "everything, as SQL views"),
    ("lore ui", "the pipeline in Dagster: lineage, partitions and backfills"),
]


@click.command("demo")
def demo_command() -> None:
    """Run the whole pipeline on an invented company's data, and show some questions with their answers.

    The demo needs no API key and no network. Without --home it uses a folder of its own.
    """
    home = _choose_home()
    sample = install_sample(home)
    if not wants_json():
        echo("Reading the mail, work log, tracker, repository and interview of an invented busbar maker…")
    with show_progress():
        run_all(home, EnrichRequest(provider="local"))
    examples = sample.questions
    interview, issue = str(home.root / "sample" / "interview.jsonl"), str(examples.explain)
    # Each command, and the question that it answers.
    questions = {
        ("today", "--on", str(examples.today), "--limit", "2"): "What did the mail ask of me on that day?",
        ("review", "list", "--limit", "4"): "What does Lore propose to file?",
        ("search", examples.search, "--limit", "2"): "Where was the temperature rise (温升) mentioned?",
        ("ask", examples.ask, "--limit", "1"): "Can I ask in my own words?",
        ("coverage", interview): "What has the interview about the next tester really covered?",
        ("triage", "--limit", "3"): "What should the tester's team look at first?",
        ("explain", "issues", issue, "--sections", "key_decisions"): "What did the team decide?",
        ("why", examples.why, "--repo", "eol-tester"): "Why does this line exist?",
    }
    answers = {command[0]: _ask(home, question, command) for command, question in questions.items()}
    respond({"home": home.root, "answers": answers}, lambda _: _show_next(home))


def _choose_home() -> Home:
    if get_invocation().home_folder or (os.environ.get("LORE_HOME") and can_install_sample(open_home())):
        return open_home()
    return Home.open(user_cache_path("lore", appauthor=False) / "demo")


def _ask(home: Home, question: str, command: Sequence[str]) -> object:
    """Runs a command as the user would. Under --json it returns the command's data and shows nothing."""
    lore = click.get_current_context().find_root().command
    inner = Invocation(str(home.root), wants_json())
    if inner.json:
        with redirect_stdout(io.StringIO()) as output:
            lore.main(command, "lore", standalone_mode=False, obj=inner)
        return json.loads(output.getvalue())["data"]
    echo(f"\n━━ {question}", bold=True, color="cyan")
    typed = (f'"{word}"' if " " in word else word for word in command)
    echo(f"$ lore {' '.join(typed)}\n", color="cyan")
    lore.main(command, "lore", standalone_mode=False, obj=inner)
    return None


def _show_next(home: Home) -> None:
    echo("\n━━ What to try next", bold=True, color="cyan")
    scripts, is_found = Path(sys.executable).parent, shutil.which("lore")
    if os.name == "nt":
        echo(f"$env:LORE_HOME = '{home.root}'" + ("" if is_found else f"; $env:PATH += ';{scripts}'"))
    else:
        path = "" if is_found else f' PATH="$PATH":{shlex.quote(str(scripts))}'
        echo(f"export LORE_HOME={shlex.quote(str(home.root))}{path}")
    for command, purpose in _NEXT_STEPS:
        echo(f"{command:26}# {purpose}")
