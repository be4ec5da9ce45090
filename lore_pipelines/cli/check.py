"""`lore check`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click

from lore_pipelines.cli.decision_output import repo_option, show_decision, show_in_brief
from lore_pipelines.cli.fields import echo_field
from lore_pipelines.cli.invocation import open_home, wants_json
from lore_pipelines.cli.output import echo, respond
from lore_pipelines.decisions.check.changes import Change, read_diff, read_plan, read_tree
from lore_pipelines.decisions.check.queries import Check, check_change
from lore_pipelines.decisions.check.rules import Touch
from lore_pipelines.decisions.graph import Decision
from lore_pipelines.decisions.queries.cards import IndexedGraph, open_graph
from lore_pipelines.decisions.source_names import describe_sources
from lore_pipelines.errors import CheckFailedError, UsageError
from lore_pipelines.text.files import read_bytes
from lore_pipelines.text.sentences import shorten

_SHOWN = 20
_LINES_SHOWN = 4
_UNCHECKED = "Some decisions about these files could not be checked: a partial clone lacks their lines."


@click.command("check")
@click.argument("revision", metavar="[REV]", required=False)
@click.option("--path", "paths", multiple=True, metavar="PATH", help="A file or folder that you will change.")
@click.option(
    "--plan",
    "plans",
    multiple=True,
    type=click.Path(path_type=Path),
    help="A text that names the paths to check.",
)
@click.option(
    "--min-confidence",
    type=click.IntRange(0, 100),
    default=60,
    show_default=True,
    help="Ignore decisions whose confidence is below this.",
)
@click.option("--tree", metavar="HASH", help="Check the staged changes, as `git write-tree` names them.")
@click.option("--message", type=click.Path(path_type=Path), help="A file with the change's commit message.")
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "github"]),
    default="text",
    help="`github` prints annotations for GitHub Actions.",
)
@click.option("--exit-zero", is_flag=True, help="Exit with 0 anyway, so that -J gives the full result.")
@repo_option
def check_command(
    revision: str | None,
    paths: tuple[str, ...],
    plans: tuple[Path, ...],
    min_confidence: int,
    tree: str | None,
    message: Path | None,
    style: str,
    exit_zero: bool,
    repo: str | None,
) -> None:
    """List the decisions whose lines a change alters. Exits with 19 if there are any.

    Without REV, the change is what is not committed yet. REV is a range such as main..HEAD, or a branch or
    commit to compare with. --path and --plan list all the decisions about those files.
    """
    if sum(map(bool, (revision, tree, paths or plans))) > 1:
        raise UsageError(
            "Give only one of REV, --tree, and --path or --plan", "Check one, and then the other."
        )
    if style == "github" and wants_json():
        raise UsageError("--format github cannot be combined with -J", "Run the check once for each.")
    graph = open_graph(open_home(), repo)
    change = _read_change(graph, revision, tree, plans, paths)
    if message:
        text = read_bytes(message, "Give a text file.").decode(errors="replace")
        change = replace(change, messages=f"{change.messages}\n{text}")
    check = check_change(graph, change, min_confidence)
    if style == "github":
        _annotate(check, "warning" if exit_zero else "error")
    elif exit_zero or not check.decisions or not wants_json():
        respond(check, _show_check)
    if exit_zero or not check.decisions:
        return
    if not wants_json():
        click.get_current_context().exit(CheckFailedError.exit_code)
    found = (f"{d.id} {d.title}: touched by {', '.join(check.touched[d.id])}" for d in check.decisions)
    advice = "Keep to these decisions, or supersede them. --exit-zero gives them as data."
    raise CheckFailedError("\n".join(found), advice)


def _read_change(
    graph: IndexedGraph,
    revision: str | None,
    tree: str | None,
    plans: tuple[Path, ...],
    paths: tuple[str, ...],
) -> Change:
    if paths or plans:
        return read_plan(graph, plans, paths)
    return read_tree(graph.repository, tree) if tree else read_diff(graph.repository, revision)


def _summarise(check: Check) -> str:
    return (
        f"Checked {check.change}. Paths: {len(check.paths):,}. Decisions touched: {len(check.decisions):,}."
    )


def _advise(decision: Decision) -> str:
    return (
        f'If you mean to change it, say why in a commit message with the line "Supersedes: {decision.id}".'
        f' If it still holds, write "Keeps: {decision.id}".'
    )


def _show_check(check: Check) -> None:
    echo(_summarise(check))
    for decision in check.decisions[:_SHOWN]:
        echo()
        show_decision(decision)
        touches = check.lines[decision.id]
        places = [
            f"{each.path}:{each.line}{' was: ' * bool(each.was)}{shorten(each.was, 70)}" for each in touches
        ]
        more = [f"and {len(places) - _LINES_SHOWN:,} more"] * (len(places) > _LINES_SHOWN)
        for place, text in enumerate(
            [*places[:_LINES_SHOWN], *more] or [", ".join(check.touched[decision.id])]
        ):
            echo_field("" if place else "Touched by", shorten(text, 200))
    if len(check.decisions) > _SHOWN:
        echo(f"\n{len(check.decisions) - _SHOWN:,} more; -J gives them all.", dim=True)
    if check.acknowledged:
        echo("\nTouched too, as the commit messages say", bold=True)
    for decision in check.acknowledged:
        show_in_brief(decision)
    if check.unchecked:
        echo(f"\n{_UNCHECKED}", color="yellow")
    for decision in check.unchecked[:_SHOWN]:
        show_in_brief(decision)
    if any(check.lines.values()):
        echo(f"\n{_advise(check.decisions[0])}", dim=True)


def _annotate(check: Check, level: str) -> None:
    """Prints one workflow command for each decision and file. All of other people's text is inside them."""
    for decision in check.decisions:
        reason = f"Because: {shorten(decision.context, 600)}\n" if decision.context else ""
        text = _escape(f"{reason}Source: {describe_sources(decision)}\n{_advise(decision)}")
        title = _escape_property(f"{decision.id}: {shorten(decision.title, 150)}")
        for touch in _list_first_touches(check, decision):
            echo(f"::{level} file={_escape_property(touch.path)},line={touch.line},title={title}::{text}")
    if check.unchecked:
        echo(f"::warning::{_UNCHECKED}")
    echo(_escape(_summarise(check)))


def _list_first_touches(check: Check, decision: Decision) -> Iterator[Touch]:
    for path in check.touched[decision.id]:
        yield next((each for each in check.lines[decision.id] if each.path == path), Touch(path, 1))


def _escape(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _escape_property(text: str) -> str:
    return _escape(text).replace(":", "%3A").replace(",", "%2C")
