"""`lore why`."""

import re
from collections.abc import Sequence

import click

from lore_pipelines.cli.decision_output import repo_option, show_decision, show_in_brief
from lore_pipelines.cli.fields import echo_styled, wrap
from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.output import echo, get_terminal_width, join_facts, respond
from lore_pipelines.cli.passage_output import show_passages
from lore_pipelines.decisions.graph import Item
from lore_pipelines.decisions.queries.cards import open_graph
from lore_pipelines.decisions.queries.trail import Trail
from lore_pipelines.decisions.queries.why import Why, ask_why
from lore_pipelines.text.sentences import shorten

_SHOWN_IN_FULL = 2
_MAX_TEXT = 330


@click.command("why")
@click.argument("target", nargs=-1, required=True)
@repo_option
@click.option("--limit", type=click.IntRange(min=1), default=10, help="Decisions to show.  [default: 10]")
def why_command(target: tuple[str, ...], repo: str | None, limit: int) -> None:
    """Show the decisions, commits and discussions that explain why a piece of code exists.

    TARGET is FILE, FILE:LINE, FILE:LINE-LINE, a function's name, a decision's ID, or a question.
    """
    respond(ask_why(open_graph(open_home(), repo), " ".join(target), limit), _show_why)


def _show_why(why: Why) -> None:
    target = why.target
    lines = "-".join(map(str, dict.fromkeys([target.first_line, target.last_line])))
    suffix = f":{lines}" if target.first_line else ""
    echo(target.path + suffix if target.path else target.text, bold=True)
    if why.code:
        echo(f"    {shorten(why.code, get_terminal_width() - 4)}", color="cyan")
    if why.passages:
        echo()
        show_passages(why.passages)
    elif not why.decisions:
        echo("\nNo decision is on record for this.", color="yellow")
    current = [
        decision for decision in why.decisions[:_SHOWN_IN_FULL] if decision.is_in_force
    ] or why.decisions[:1]
    for decision in current:
        echo()
        show_decision(decision)
    for trail in why.trails:
        echo()
        _show_trail(trail, is_whole=len(why.trails) == 1)
    if rest := why.decisions[len(current) :]:
        echo("\nAlso on record", bold=True)
        for decision in rest:
            show_in_brief(decision)
    more = why.total - len(why.decisions)
    for note in [*([f"{more} more: add --limit {why.total}."] if more else []), *why.notes]:
        echo(f"\n{note}", dim=True)


def _show_trail(trail: Trail, *, is_whole: bool) -> None:
    commit, thread = trail.commit, trail.thread
    # Where no decision was found, the commit's own words are the next best thing.
    body = "" if trail.decisions or not commit.body else f": {shorten(commit.body, _MAX_TEXT)}"
    steps: list[tuple[str, str, Sequence[object]]] = [
        ("commit", f"{commit.sha[:7]}  {commit.subject.rstrip('.')}{body}", [commit.author, commit.date]),
        *([("pull request", *_describe_item(trail.pull_request))] if trail.pull_request else []),
        *(("issue", *_describe_item(issue)) for issue in trail.issues),
    ]
    if thread:
        label = "decided" if thread.is_verdict else "discussed"
        summary = f"“{shorten(thread.summary, _MAX_TEXT)}”"
        steps.append((label, summary, [thread.actor, thread.date, thread.url]))
    for mail in trail.mail:
        sender = re.sub(r"\s*<.*", "", mail.author or "") or mail.author
        command = f"lore mail show {mail.id[:12]}"
        steps.append(("cited in mail", mail.title, [sender, (mail.date or "")[:10], command]))
    count = len(trail.lines)
    echo(
        "How it came about" if is_whole else f"{count} of these lines, from line {trail.lines[0]}", bold=True
    )
    for place, (label, text, facts) in enumerate(steps, 1):
        margin = f"  {' ' if place == len(steps) else '│'} {'':15}"
        first, *rest = list(wrap(text, len(margin))) or [""]
        color = "green" if label == "decided" else ""
        echo_styled((f"  ● {label:15}", "green" if color else "blue"), (first, color))
        for line in rest:
            echo_styled((margin, "blue"), (line, color))
        echo_styled((margin, "blue"), (join_facts(*facts), "dim"))


def _describe_item(item: Item) -> tuple[str, Sequence[object]]:
    return f"#{item.number}  {item.title}", [item.author, item.date, item.url]
