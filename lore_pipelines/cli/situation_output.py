"""Prints what bears on whether a decision can be relied on, in the words of its page."""

from lore_pipelines.cli.decision_output import show_in_brief
from lore_pipelines.cli.output import echo, echo_wrapped
from lore_pipelines.decisions.graph import Decision
from lore_pipelines.decisions.queries.cards import IndexedGraph
from lore_pipelines.decisions.queries.ties import Effect, Situation
from lore_pipelines.decisions.source_names import join_first

_FILES_SHOWN = 12
_SUCCESSIONS = {
    Effect.SUPERSEDES: "Superseded by",
    Effect.REVERTS: "Reverted by",
    Effect.SUPERSEDES_PART: "Partly superseded by",
    Effect.PROPOSES: "Proposed successor, not in effect",
    Effect.PROPOSES_PART: "Proposed successor for a part, not in effect",
}


def show_situation(graph: IndexedGraph, decision: Decision, situation: Situation) -> None:
    for effect, heading in _SUCCESSIONS.items():
        if successors := [tie.other for tie in situation.ties if tie.is_later and tie.effect is effect]:
            echo(f"\n{heading}", bold=True)
        for successor in successors:
            show_in_brief(successor)
    if situation.conflicts:
        echo("\nConflicts", bold=True)
    for conflict in situation.conflicts:
        echo_wrapped(conflict.reason, 2, dim=True)
        # The reason speaks of "the first" and "the second", so this decision keeps its place among them.
        named = {decision.id: decision} | {each.id: each for each in graph.find_decisions(conflict.decisions)}
        for id in conflict.decisions:
            show_in_brief(named[id])
    if situation.drift:
        echo("\nThe code has moved on", bold=True)
    for drift in situation.drift:
        echo_wrapped(drift.reason, 2)
        if drift.files:
            echo_wrapped(join_first(drift.files, _FILES_SHOWN), 4, dim=True)
