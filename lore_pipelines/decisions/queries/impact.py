"""What would changing a decision touch?"""

from dataclasses import dataclass

from lore_pipelines.decisions.graph import Decision
from lore_pipelines.decisions.queries.cards import Cards

_MOST_NEIGHBOURS = 10


@dataclass(frozen=True)
class Impact:
    decision: Decision
    decisions: tuple[Decision, ...]
    """Those that depend on it, amend it or cite it, directly or through others; the nearest first."""
    files: tuple[str, ...]
    """Its own and theirs."""
    successors: tuple[Decision, ...]
    """Those that supersede it, wholly or in part."""
    neighbours: tuple[Decision, ...]
    """The best-founded of the others in force that are about one of its files."""


def find_impact(cards: Cards, id: str) -> Impact:
    decision = cards.get_decision(id)
    found = {decision.id: decision}
    while missing := {id for each in found.values() for id in each.affects.decisions} - found.keys():
        found |= {each.id: each for each in cards.find_decisions(missing)}
    successors = cards.find_decisions(filter(None, [decision.superseded_by, *decision.partly_superseded_by]))
    sharing = cards.find_decisions(f"file:{path}" for path in decision.affects.files)
    neighbours = [
        each for each in sharing if each.is_in_force and each.id not in found and each not in successors
    ]
    return Impact(
        decision,
        tuple(found.values())[1:],
        tuple(sorted({path for each in found.values() for path in each.affects.files})),
        tuple(successors),
        tuple(sorted(neighbours, key=lambda each: -each.confidence)[:_MOST_NEIGHBOURS]),
    )
