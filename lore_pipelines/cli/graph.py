"""`lore impact`, `conflicts`, `drift` and `check`."""

from collections.abc import Sequence
from pathlib import Path

import click

from lore_pipelines.cli.invocation import get_invocation, open_home
from lore_pipelines.cli.output import respond, say
from lore_pipelines.cli.why import repo_option, say_field, show_decision, show_in_brief
from lore_pipelines.decisions.graph import Decision
from lore_pipelines.decisions.queries.cards import open_cards
from lore_pipelines.decisions.queries.check import Check, check_change, read_diff, read_plan
from lore_pipelines.decisions.queries.impact import Impact, find_impact
from lore_pipelines.errors import CheckFailedError, UsageError
from lore_pipelines.text.sentences import shorten

_SHOWN = 20


@click.command("impact")
@click.argument("id", metavar="DEC-ID")
@repo_option
def impact_command(id: str, repo: str | None) -> None:
    """List the decisions and files downstream of a decision."""
    respond(find_impact(open_cards(open_home(), repo), id), _show_impact)


def _show_impact(impact: Impact) -> None:
    show_decision(impact.decision)
    _show_group("Superseded by", impact.successors)
    _show_group("Downstream decisions", impact.decisions)
    if not impact.decisions:
        say("\nNo other decision rests on it.")
    say("\nFiles" if impact.files else "\nNo file is linked to it.", bold=bool(impact.files))
    for path in impact.files:
        say(f"  {path}")
    _show_group("Other decisions about its files", impact.neighbours)


def _show_group(title: str, decisions: Sequence[Decision]) -> None:
    if decisions:
        say(f"\n{title}", bold=True)
    for decision in decisions:
        show_in_brief(decision)


@click.command("conflicts")
@repo_option
def conflicts_command(repo: str | None) -> None:
    """List decisions that cannot both hold."""
    cards = open_cards(open_home(), repo)
    conflicts = cards.read_review().conflicts
    decisions = {
        d.id: d for d in cards.find_decisions(id for conflict in conflicts for id in conflict.decisions)
    }

    def show(_: object) -> None:
        for conflict in conflicts:
            say(conflict.reason.capitalize(), bold=True)
            for id in conflict.decisions:
                show_in_brief(decisions[id])
            say()
        say(
            "Settle one with `lore decisions edit ID --supersedes ID`, or `dismiss`."
            if conflicts
            else "No decisions conflict.",
            dim=bool(conflicts),
        )

    respond({"conflicts": conflicts, "decisions": list(decisions.values())}, show)


@click.command("drift")
@repo_option
def drift_command(repo: str | None) -> None:
    """List decisions whose code is gone, and conventions that are eroding."""
    drift = open_cards(open_home(), repo).read_review().drift

    def show(_: object) -> None:
        for each in drift[:_SHOWN]:
            say(f"{each.id}  {each.title}", bold=True)
            say_field("Drift", each.reason)
            say_field("Exceptions" if each.kind == "eroding" else "Gone", shorten(", ".join(each.files), 200))
        if not drift:
            say("No decision has drifted from the code.")
        _say_rest(len(drift))

    respond({"drift": drift}, show)


def _say_rest(count: int) -> None:
    if count > _SHOWN:
        say(f"\n{count - _SHOWN:,} more; -J gives them all.", dim=True)


@click.command("check")
@click.argument("revision", metavar="[REV]", required=False)
@click.option(
    "--path", "paths", multiple=True, metavar="PATH", help="A file or folder that you mean to change."
)
@click.option(
    "--plan", "plans", multiple=True, type=click.Path(path_type=Path), help="A text that names such paths."
)
@click.option(
    "--min-confidence",
    type=click.IntRange(0, 100),
    default=60,
    show_default=True,
    help="Pass over weaker decisions.",
)
@click.option("--exit-zero", is_flag=True, help="Only report: exit with 0, and with -J give all the data.")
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
    cards = open_cards(open_home(), repo)
    change = read_plan(cards, plans, paths) if paths or plans else read_diff(cards.repository, revision)
    check = check_change(cards, change, min_confidence)
    if exit_zero or not check.decisions:
        respond(check, _show_check)
        return
    if not get_invocation().json:
        _show_check(check)
        click.get_current_context().exit(CheckFailedError.exit_code)
    found = (f"{d.id} {d.title}: touched by {', '.join(check.touched[d.id])}" for d in check.decisions)
    raise CheckFailedError(
        "\n".join(found), "Keep to these decisions, or supersede them. --exit-zero gives them as data."
    )


def _show_check(check: Check) -> None:
    say(f"Checked {check.change}. Paths: {len(check.paths):,}. Decisions touched: {len(check.decisions):,}.")
    for decision in check.decisions[:_SHOWN]:
        say()
        show_decision(decision)
        say_field("Touched by", shorten(", ".join(check.touched[decision.id]), 200))
    _say_rest(len(check.decisions))
