"""Turns claims into edges, and edges into each decision's status."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from lore_pipelines.decisions.findings import Claim
from lore_pipelines.decisions.graph import Decision, Edge, Relation, SourceKind, Status

_DOWNSTREAM = (Relation.AMENDS, Relation.DEPENDS_ON, Relation.CITES)
_ON_CONDITION = re.compile(r"(?i)\b(?:if|once|when|upon) (?:\w+ ){0,3}(?:accept|approv|adopt)")
_WEIGHT = {relation: place for place, relation in enumerate(Relation)}


def make_edges(
    claims: Iterable[Claim], names: Mapping[str, str], decisions: Mapping[str, Decision]
) -> list[Edge]:
    """Returns one edge per pair of decisions, with the strongest relation that any source states."""
    stated: dict[tuple[str, str], list[Claim]] = defaultdict(list)
    for claim in claims:
        later, earlier = (decisions.get(names.get(name, "")) for name in (claim.later, claim.earlier))
        if not later or not earlier or later is earlier:
            continue
        # An old ADR that points to a newer one does not build on it.
        is_forward = later.date and earlier.date and later.date < earlier.date
        if claim.relation is Relation.SUPERSEDES and _is_void_claim(claim, later, earlier):
            stated[later.id, earlier.id].append(replace(claim, relation=Relation.CITES))
        elif not (claim.relation is Relation.CITES and is_forward):
            stated[later.id, earlier.id].append(claim)
    edges = []
    for (source, target), found in sorted(stated.items()):
        best = min(found, key=lambda claim: _WEIGHT[claim.relation])
        has_reverse_edge = any(
            claim.relation is not Relation.CITES for claim in stated.get((target, source), ())
        )
        if best.relation is not Relation.CITES or not has_reverse_edge:
            is_partial = best.relation is Relation.SUPERSEDES and _is_partial(found, decisions[target])
            edges.append(Edge(source, target, best.relation, is_partial, best.evidence))
    return edges


def _is_void_claim(claim: Claim, later: Decision, earlier: Decision) -> bool:
    """Tells whether the superseding ADR is rejected or still conditional, unless the older one agrees."""
    is_pending = later.stated_status == "proposed" and bool(_ON_CONDITION.search(claim.evidence))
    is_confirmed = "superseded" in (earlier.stated_status or "")
    return (later.stated_status == "rejected" or is_pending) and not is_confirmed


def _is_partial(claims: Sequence[Claim], earlier: Decision) -> bool:
    if earlier.stated_status in ("superseded", "deprecated", "partly superseded"):
        return earlier.stated_status == "partly superseded"
    return any(claim.partial for claim in claims)


def apply_edges(decisions: Mapping[str, Decision], edges: Sequence[Edge]) -> list[Decision]:
    """Returns the decisions with the status, successors and dependencies that the edges give them."""
    incoming: dict[str, list[Edge]] = defaultdict(list)
    upstream: dict[str, list[str]] = defaultdict(list)
    for edge in sorted(edges, key=lambda edge: (str(decisions[edge.from_].date), edge.from_)):
        incoming[edge.to].append(edge)
        if edge.relation in (Relation.DEPENDS_ON, Relation.AMENDS):
            upstream[edge.from_].append(edge.to)

    def is_reverted(id: str, seen: frozenset[str] = frozenset()) -> bool:
        """Tells whether a decision has a revert that was not itself reverted."""
        reverts = [edge.from_ for edge in incoming[id] if edge.relation is Relation.REVERTS]
        reverts = [each for each in reverts if decisions[each].stated_status not in ("proposed", "rejected")]
        return decisions[id].stated_status == "reverted" or any(
            not is_reverted(revert, seen | {id}) for revert in reverts if revert not in seen
        )

    def takes_effect(edge: Edge) -> bool:
        successor = decisions[edge.from_]
        is_void = successor.stated_status == "proposed" or is_reverted(successor.id)
        is_confirmed = "superseded" in (decisions[edge.to].stated_status or "")
        return edge.relation is Relation.SUPERSEDES and (is_confirmed or not is_void)

    related = []
    for id, decision in decisions.items():
        successors = list(filter(takes_effect, incoming[id]))
        whole = [edge.from_ for edge in successors if not edge.partial]
        # An ADR that is still in the repository stays active when a commit that carried it out is reverted.
        reverters = (decisions[edge.from_] for edge in incoming[id] if edge.relation is Relation.REVERTS)
        is_written = decision.stated_status == "reverted" or any(each.documents for each in reverters)
        reverted = (decision.kind is not SourceKind.DOC or is_written) and is_reverted(id)
        downstream = sorted(edge.from_ for edge in incoming[id] if edge.relation in _DOWNSTREAM)
        affects = replace(
            decision.affects, decisions=tuple(downstream), depends_on=tuple(sorted(upstream[id]))
        )
        related.append(
            replace(
                decision,
                status=Status.REVERTED if reverted else Status.SUPERSEDED if whole else decision.status,
                superseded_by=whole[-1] if whole else None,
                partly_superseded_by=tuple(edge.from_ for edge in successors if edge.partial),
                affects=affects,
            )
        )
    return related
