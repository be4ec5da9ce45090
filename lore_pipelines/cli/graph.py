"""The commands that query a decision graph: `lore impact`, `conflicts`, `drift` and `check`."""

from collections.abc import Sequence
from pathlib import Path

import click

from lore_pipelines.cli.decision_output import repo_option, show_decision, show_in_brief
from lore_pipelines.cli.fields import echo_field
from lore_pipelines.cli.invocation import open_home, wants_json
from lore_pipelines.cli.output import echo, respond
from lore_pipelines.decisions.graph import Decision
from lore_pipelines.decisions.queries.cards import open_graph
from lore_pipelines.decisions.queries.check import Check, check_change, read_diff, read_plan
from lore_pipelines.decisions.queries.impact import Impact, find_impact
from lore_pipelines.errors import CheckFailedError, UsageError
from lore_pipelines.text.sentences import shorten

_SHOWN = 20


@click.command("impact")
@click.argument("id", metavar="DEC-ID")
@repo_option
def impact_command(id: str, repo: str | None) -> None:
    """List the decisions and files that depend on a decision."""
    respond(find_impact(open_graph(open_home(), repo), id), _show_impact)


def _show_impact(impact: Impact) -> None:
    show_decision(impact.decision)
    _show_group("Superseded by", impact.successors)
    _show_group("Downstream decisions", impact.decisions)
    if not impact.decisions:
        echo("\nNo other decision rests on it.")
    echo("\nFiles" if impact.files else "\nNo file is linked to it.", bold=bool(impact.files))
    for path in impact.files:
        echo(f"  {path}")
    _show_group("Other decisions about its files", impact.neighbours)


def _show_group(title: str, decisions: Sequence[Decision]) -> None:
    if decisions:
        echo(f"\n{title}", bold=True)
    for decision in decisions:
        show_in_brief(decision)


@click.command("conflicts")
@repo_option
def conflicts_command(repo: str | None) -> None:
    """List the decisions that contradict each other."""
    cards = open_graph(open_home(), repo)
    conflicts = cards.read_review().conflicts
    ids = (id for conflict in conflicts for id in conflict.decisions)
    decisions = {decision.id: decision for decision in cards.find_decisions(ids)}

    def show(_: object) -> None:
        for conflict in conflicts:
            echo(conflict.reason.capitalize(), bold=True)
            for id in conflict.decisions:
                show_in_brief(decisions[id])
            echo()
        echo("Settle one with `lore decisions edit ID --supersedes ID`, or `dismiss`.", dim=True)

    data = {"conflicts": conflicts, "decisions": list(decisions.values())}
    respond(data, show if conflicts else "No decisions conflict.")


@click.command("drift")
@repo_option
def drift_command(repo: str | None) -> None:
    """List the decisions whose code is gone, and the conventions that the code follows less and less."""
    drift = open_graph(open_home(), repo).read_review().drift

    def show(_: object) -> None:
        for each in drift[:_SHOWN]:
            echo(f"{each.id}  {each.title}", bold=True)
            echo_field("Drift", each.reason)
            label = "Exceptions" if each.kind == "eroding" else "Gone"
            echo_field(label, shorten(", ".join(each.files), 200))
        _show_remainder(len(drift))

    respond({"drift": drift}, show if drift else "No decision has drifted from the code.")


def _show_remainder(count: int) -> None:
    if count > _SHOWN:
        echo(f"\n{count - _SHOWN:,} more; -J gives them all.", dim=True)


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
    help="Ignore decisions whose confidence is below this percentage.",
)
@click.option("--exit-zero", is_flag=True, help="Exit with 0 anyway, so that -J gives the full result.")
@repo_option
def check_command(
    revision: str | None,
    paths: tuple[str, ...],
    plans: tuple[Path, ...],
    min_confidence: int,
    exit_zero: bool,
    repo: str | None,
) -> None:
    """List the decisions that a change touches. Exits with 19 if there are any.

    Without REV, the change is what is not committed yet. REV is a range such as main..HEAD, or a branch or
    commit to compare with.
    """
    if revision and (paths or plans):
        raise UsageError("REV cannot be combined with --path or --plan", "Check one, and then the other.")
    cards = open_graph(open_home(), repo)
    change = read_plan(cards, plans, paths) if paths or plans else read_diff(cards.repository, revision)
    check = check_change(cards, change, min_confidence)
    if exit_zero or not check.decisions:
        respond(check, _show_check)
        return
    if not wants_json():
        _show_check(check)
        click.get_current_context().exit(CheckFailedError.exit_code)
    found = (f"{d.id} {d.title}: touched by {', '.join(check.touched[d.id])}" for d in check.decisions)
    advice = "Keep to these decisions, or supersede them. --exit-zero gives them as data."
    raise CheckFailedError("\n".join(found), advice)


def _show_check(check: Check) -> None:
    echo(f"Checked {check.change}. Paths: {len(check.paths):,}. Decisions touched: {len(check.decisions):,}.")
    for decision in check.decisions[:_SHOWN]:
        echo()
        show_decision(decision)
        echo_field("Touched by", shorten(", ".join(check.touched[decision.id]), 200))
    _show_remainder(len(check.decisions))
