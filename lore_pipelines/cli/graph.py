"""The commands that query a decision graph: `lore impact`, `conflicts` and `drift`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from lore_pipelines.cli.decision_output import repo_option, show_decision, show_in_brief
from lore_pipelines.cli.fields import echo_field
from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.output import echo, respond
from lore_pipelines.decisions.graph import Decision
from lore_pipelines.decisions.queries.cards import IndexedGraph, open_graph
from lore_pipelines.text.sentences import shorten

# `impact` reads the graph's edges from the lake, which `conflicts` and `drift` must not wait for.
if TYPE_CHECKING:
    from lore_pipelines.decisions.queries.impact import Impact

_SHOWN = 20


@click.command("impact")
@click.argument("id", metavar="DEC-ID")
@repo_option
def impact_command(id: str, repo: str | None) -> None:
    """List the decisions and files that depend on a decision."""
    from lore_pipelines.decisions.queries.impact import find_impact

    graph = open_graph(open_home(), repo)
    respond(find_impact(graph, id), lambda impact: _show_impact(graph, impact))


def _show_impact(graph: IndexedGraph, impact: Impact) -> None:
    from lore_pipelines.cli.situation_output import show_situation

    show_decision(impact.decision)
    show_situation(graph, impact.decision, impact.situation)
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
    """List the decisions whose files are gone, and the conventions that the code follows less and less.

    A decision whose lines were only replaced is no longer in force: see `lore decisions list`.
    """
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
