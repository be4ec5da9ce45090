"""Answers `lore impact`: what would changing a decision affect?"""

from dataclasses import dataclass

from lore_pipelines.decisions.graph import Decision
from lore_pipelines.decisions.queries.cards import IndexedGraph
from lore_pipelines.decisions.queries.ties import Situation, Ties

_MOST_NEIGHBOURS = 10


@dataclass(frozen=True)
class Impact:
    decision: Decision
    decisions: tuple[Decision, ...]
    """The decisions that depend on, amend or cite it, directly or through others, nearest first."""
    files: tuple[str, ...]
    """The files of the decision and of those in `decisions`."""
    successors: tuple[Decision, ...]
    """The decisions that supersede it, wholly or in part."""
    neighbours: tuple[Decision, ...]
    """Other decisions in force that share a file with it, with the highest confidence first."""
    situation: Situation
    """Its ties, which include proposed successors and reverts, and its conflicts and drift."""


def find_impact(graph: IndexedGraph, id: str) -> Impact:
    decision = graph.get_decision(id)
    found = {decision.id: decision}
    while missing := {id for each in found.values() for id in each.affects.decisions} - found.keys():
        found |= {each.id: each for each in graph.find_decisions(missing)}
    successors = graph.find_decisions(filter(None, [decision.superseded_by, *decision.partly_superseded_by]))
    sharing = graph.find_decisions(f"file:{path}" for path in decision.affects.files)
    neighbours = [d for d in sharing if d.is_in_force and d.id not in found and d not in successors]
    return Impact(
        decision,
        tuple(found.values())[1:],
        tuple(sorted({path for each in found.values() for path in each.affects.files})),
        tuple(successors),
        tuple(sorted(neighbours, key=lambda each: -each.confidence)[:_MOST_NEIGHBOURS]),
        Ties(graph).read_situation(decision),
    )
