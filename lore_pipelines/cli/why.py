"""`lore why`."""

import click

from lore_pipelines.cli.decision_output import repo_option, show_decision, show_in_brief
from lore_pipelines.cli.fields import echo_field
from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.output import echo, get_terminal_width, respond
from lore_pipelines.cli.passage_output import show_passages
from lore_pipelines.cli.trail_output import show_history, show_trail
from lore_pipelines.decisions.graph import SourceKind
from lore_pipelines.decisions.queries.cards import open_graph
from lore_pipelines.decisions.queries.why import Why, ask_why
from lore_pipelines.text.sentences import shorten

_SHOWN_IN_FULL = 2
_MAX_COMMENT = 500
_RECORDS = (SourceKind.PERSON, SourceKind.DOC, SourceKind.COMMENT)


@click.command("why")
@click.argument("target", nargs=-1, required=True)
@repo_option
@click.option("--limit", type=click.IntRange(min=1), default=10, help="Decisions to show.  [default: 10]")
def why_command(target: tuple[str, ...], repo: str | None, limit: int) -> None:
    """Show the commits, decisions and discussions that explain why a piece of code exists.

    TARGET is FILE, FILE:LINE, FILE:LINE-LINE, a function's name, a commit's hash, a decision's ID, or a
    question.
    """
    respond(ask_why(open_graph(open_home(), repo), " ".join(target), limit), _show_why)


def _show_why(why: Why) -> None:
    target = why.target
    lines = "-".join(map(str, dict.fromkeys([target.first_line, target.last_line])))
    suffix = f":{lines}" if target.first_line else ""
    echo(target.path + suffix if target.path else target.text, bold=True)
    if why.code:
        echo(f"    {shorten(why.code, get_terminal_width() - 4)}", color="cyan")
    if why.comment:
        echo()
        echo_field("Comment", shorten(why.comment, _MAX_COMMENT))
    if why.passages:
        echo()
        show_passages(why.passages)
    is_about_commit = bool(why.origin or target.commit)
    if is_about_commit:
        echo()
        show_trail(why.trails[0], "How it came about", is_origin=True)
        show_history(why)
    _show_decisions(why, is_about_commit=is_about_commit)
    for trail in () if is_about_commit else why.trails:
        echo()
        show_trail(trail, "How it came about")
    if not (why.decisions or why.passages or _is_explained(why)):
        echo("\nNo decision is on record for this.", color="yellow")
    more = why.total - len(why.decisions)
    for note in [*([f"{more} more: add --limit {why.total}."] if more else []), *why.notes]:
        echo(f"\n{note}", dim=True)


def _show_decisions(why: Why, *, is_about_commit: bool) -> None:
    """Shows the best decisions in full, unless they repeat a commit's words or are about a later change."""
    later = [each for each in why.decisions if each.id in why.successors]
    decisions = [each for each in why.decisions if each not in later]
    whole = [each for each in decisions[:_SHOWN_IN_FULL] if each.is_in_force]
    if is_about_commit:
        own = why.trails[0].decisions
        whole = [d for d in whole if d.review or d.kind in _RECORDS or (d.id in own and d.kind.tier == 1)]
    else:
        whole = whole or decisions[:1]
    for decision in whole:
        echo()
        show_decision(decision)
    heading = "Also on record" if whole else "Decided in this commit" if later else "On record"
    rest = [decision for decision in decisions if decision not in whole]
    for title, group in {heading: rest, "Later decisions that replaced this commit's": later}.items():
        if group:
            echo(f"\n{title}", bold=True)
        for decision in group:
            show_in_brief(decision)


def _is_explained(why: Why) -> bool:
    """Tells whether there is more to read than a subject such as "Start"."""
    return bool(why.comment) or any(
        each.commit.body
        or len(each.commit.subject.split()) > 3
        or each.pull_request
        or each.issues
        or each.links
        for each in why.trails
    )
