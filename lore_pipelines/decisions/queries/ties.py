"""Reads a decision's edges as people need them: whether a successor is whole, partial or only proposed."""

from collections import defaultdict
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

from lore_pipelines.decisions import records
from lore_pipelines.decisions.graph import Conflict, Decision, Edge, Relation, Status
from lore_pipelines.decisions.parsers.keywords import compile_group
from lore_pipelines.decisions.queries.cards import IndexedGraph
from lore_pipelines.decisions.queries.drift import Drift
from lore_pipelines.text.reasons import phrase


class Effect(StrEnum):
    """What a later decision does to an earlier one, strongest first."""

    SUPERSEDES = "supersedes"
    REVERTS = "reverts"
    SUPERSEDES_PART = "supersedes_part"
    PROPOSES = "proposes"
    """It would supersede the earlier one, but has not been accepted."""
    PROPOSES_PART = "proposes_part"
    LAPSED = "lapsed"
    """It superseded or reverted the earlier one, but that was undone or overruled."""
    AMENDS = "amends"
    DEPENDS_ON = "depends_on"
    CITES = "cites"

    @property
    def is_succession(self) -> bool:
        """Whether the later decision takes the place of the earlier one, or is proposed to."""
        return self not in (Effect.LAPSED, Effect.AMENDS, Effect.DEPENDS_ON, Effect.CITES)


@dataclass(frozen=True)
class Tie:
    """An edge as seen from one of its ends."""

    other: Decision
    effect: Effect
    is_later: bool
    """Whether `other` is the later decision, which has the effect."""
    evidence: str
    source: str | None = None
    """The source whose words `evidence` is, which may be either decision's. Only a `Situation` has it."""

    @property
    def is_successor(self) -> bool:
        return self.is_later and self.effect.is_succession


@dataclass(frozen=True)
class Situation:
    """What bears on whether a decision can be relied on."""

    ties: tuple[Tie, ...]
    conflicts: tuple[Conflict, ...]
    drift: tuple[Drift, ...]


def find_effect(edge: Edge, later: Decision, earlier: Decision) -> Effect:
    """An edge says only what is claimed. The earlier decision's status tells whether the claim holds."""
    is_proposed = later.standing == "proposed"
    if edge.relation is Relation.REVERTS:
        if is_proposed and earlier.status is not Status.REVERTED:
            return Effect.PROPOSES
        return Effect.LAPSED if later.status is Status.REVERTED and earlier.is_in_force else Effect.REVERTS
    if edge.relation is Relation.SUPERSEDES:
        if later.id in earlier.partly_superseded_by:
            return Effect.SUPERSEDES_PART
        if later.id == earlier.superseded_by:
            return Effect.SUPERSEDES
        if is_proposed:
            return Effect.PROPOSES_PART if edge.partial else Effect.PROPOSES
        # `superseded_by` names only the last of several successors.
        is_joint = earlier.superseded_by and later.status is not Status.REVERTED
        return Effect.SUPERSEDES if is_joint else Effect.LAPSED
    # "If accepted, this supersedes ADR 2" is stored as a citation.
    is_pending = is_proposed and edge.relation is Relation.CITES
    if is_pending and compile_group("relations")["supersedes"].search(edge.evidence):
        is_partial = compile_group("cues")["partial"].search(edge.evidence)
        return Effect.PROPOSES_PART if is_partial else Effect.PROPOSES
    return Effect(edge.relation.value)


def _explain(edge: Edge, earlier: Decision) -> str:
    """Returns the words that state the relation. No words state that one change overwrote another."""
    if earlier.is_code_gone and earlier.superseded_by == edge.from_:
        return phrase("The later change replaced the lines that the earlier one wrote.")
    return edge.evidence


def _attribute(tie: Tie, decision: Decision, sources: set[str]) -> Tie:
    """Several records may say "Superseded by ADR 4", so a third source is named only if it is alone."""
    own = [source for source in (*decision.sources, *tie.other.sources) if source in sources]
    return replace(tie, source=next(iter(own or (sources if len(sources) == 1 else ())), None))


@dataclass(frozen=True)
class Ties:
    """The edges of one graph, which are read once."""

    graph: IndexedGraph

    @cached_property
    def edges(self) -> list[Edge]:
        """The graph's edges, with the strongest relations first."""
        found = (row.edge for row in self.graph.home.lake.read(records.EDGES, self.graph.name))
        return sorted(found, key=lambda edge: list(Relation).index(edge.relation))

    @cached_property
    def _by_end(self) -> dict[str, list[Edge]]:
        found = defaultdict(list)
        for edge in self.edges:
            found[edge.from_].append(edge)
            found[edge.to].append(edge)
        return found

    def list_all(self, decision: Decision) -> list[Tie]:
        """Returns the ties to later decisions and then those to earlier ones, the strongest first."""
        if not (edges := self._by_end.get(decision.id)):
            return []
        inward = {edge.from_: edge for edge in edges if edge.to == decision.id}
        outward = {edge.to: edge for edge in edges if edge.from_ == decision.id}
        ties = []
        for other in self.graph.find_decisions({*inward, *outward}):
            if edge := inward.get(other.id):
                ties.append(Tie(other, find_effect(edge, other, decision), True, _explain(edge, decision)))
            if edge := outward.get(other.id):
                ties.append(Tie(other, find_effect(edge, decision, other), False, _explain(edge, other)))
        return sorted(ties, key=lambda tie: (not tie.is_later, list(Effect).index(tie.effect)))

    def list_successors(self, decision: Decision) -> list[Tie]:
        return [tie for tie in self.list_all(decision) if tie.is_successor]

    def _read_speakers(self) -> dict[str, set[str]]:
        """Returns the sources that state a relation, by the words in which they do."""
        found, name = defaultdict(set), self.graph.name
        for table in (records.FINDINGS, records.PASSAGES):
            for source, claims in self.graph.home.lake.read_columns(table, ["source", "claims"], [name]):
                for claim in claims:
                    found[claim.evidence].add(source)
        return found

    def read_situation(self, decision: Decision) -> Situation:
        review = self.graph.read_review()
        ties = self.list_all(decision)
        speakers = self._read_speakers() if ties else {}
        return Situation(
            tuple(_attribute(tie, decision, speakers.get(tie.evidence, set())) for tie in ties),
            tuple(each for each in review.conflicts if decision.id in each.decisions),
            tuple(each for each in review.drift if each.id == decision.id),
        )
