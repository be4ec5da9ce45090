"""The three Markdown files, each as a run of blocks."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from lore_pipelines.decisions.graph import (
    Decision,
    DecisionType,
    Edge,
    Gap,
    Graph,
    Relation,
    SourceKind,
    Status,
)
from lore_pipelines.decisions.source_names import describe_sources
from lore_pipelines.text.markdown import CONTROL, escape, make_list, make_table
from lore_pipelines.text.sentences import shorten

_GAPS_IN_SUMMARY = 15
_FILES_NAMED = 8
_TIERS = {
    1: "Stated outright (90–100)",
    2: "Commit messages (60–85)",
    3: "Code and settings (40–70)",
    4: "History (30–50)",
}


def _average(decisions: Sequence[Decision]) -> str:
    return f"{round(sum(d.confidence for d in decisions) / len(decisions))}%" if decisions else "none"


def _list_chains(graph: Graph) -> list[list[Edge]]:
    """Those of documents first."""
    places = {d.id: (d.kind is not SourceKind.DOC, place) for place, d in enumerate(graph.decisions)}
    edges = [edge for edge in graph.edges if edge.relation is not Relation.CITES]
    return group_chains(sorted(edges, key=lambda edge: places[edge.to]))


def render_decisions(graph: Graph) -> Iterator[str]:
    summary, decisions = graph.summary, graph.decisions
    yield f"# Decision Graph: {escape(summary.repository)}"
    yield make_list(
        [
            f"**Extracted:** {summary.date}, at commit {summary.head[:10]}"
            if summary.head
            else "**Extracted:** no commits yet",
            f"**Commits analyzed:** {summary.commits}{' (a shallow clone)' * summary.shallow}",
            f"**Decisions found:** {len(decisions)}",
            f"**Average confidence:** {_average(decisions)}",
        ]
    )
    for kind in DecisionType:
        if stated := [d for d in decisions if d.type is kind and d.kind.tier < 3]:
            yield f"## {kind.capitalize()} Decisions"
            yield from (block for d in sorted(stated, key=lambda d: not d.documents) for block in _render(d))
    if inferred := [d for d in decisions if d.kind.tier >= 3]:
        yield "## Inferred Decisions (Lower Confidence)"
        yield "Nobody wrote these down: they are inferred from the code and its history. Please review them."
        yield from (block for d in sorted(inferred, key=lambda d: d.kind.tier) for block in _render(d))
    chains = _list_chains(graph)
    yield "## Decision Chains"
    yield from (
        draw_chains(chains, {d.id: d for d in decisions})
        if chains
        else ["No decision supersedes, reverts or builds on another."]
    )
    yield "## Decision Gaps"
    yield "The riskiest code that no decision explains; gaps.md has all of it."
    yield _tabulate_gaps(graph.gaps[:_GAPS_IN_SUMMARY])
    yield "## Graph Statistics"
    types, statuses = Counter(d.type for d in decisions), Counter(d.status for d in decisions)
    yield make_list(
        [
            f"Total decisions: {len(decisions)}",
            *(f"{kind.capitalize()}: {types[kind]}" for kind in DecisionType),
            *_count_by_confidence(decisions),
            f"Decision chains: {len(chains)}",
            f"Superseded decisions: {statuses[Status.SUPERSEDED]}",
            f"Reverted decisions: {statuses[Status.REVERTED]}",
        ]
    )


def _count_by_confidence(decisions: Sequence[Decision]) -> Iterator[str]:
    yield f"High confidence (>80%): {sum(d.confidence > 80 for d in decisions)}"
    yield f"Medium confidence (50-80%): {sum(50 <= d.confidence <= 80 for d in decisions)}"
    yield f"Low confidence (\\<50%): {sum(d.confidence < 50 for d in decisions)}"


def _render(decision: Decision) -> Iterator[str]:
    yield f"### {decision.id}: {escape(decision.title)} [{decision.confidence}%]"
    successors = ", ".join(
        [decision.superseded_by] if decision.superseded_by else decision.partly_superseded_by
    )
    facts = {
        "Decided": f"{decision.date or 'undated'}{f' by {decision.author}' if decision.author else ''}",
        "Source" if decision.kind.tier < 3 else "Inferred from": describe_sources(decision),
        "Status": ""
        if decision.standing == "active"
        else f"{decision.standing}{f' by {successors}' if successors else ''}",
        "Choice": "" if decision.choice == decision.title else decision.choice,
        "Affects": _name_some(decision.affects.files),
        "Depends on": ", ".join(decision.affects.depends_on),
        "Exceptions": _name_some(decision.adherence.examples if decision.adherence else ()),
    }
    yield make_list(f"**{name}:** {escape(value)}" for name, value in facts.items() if value)
    if decision.context:
        yield f"**Context:**\n> {escape(decision.context)}"
    if decision.alternatives:
        yield "**Alternatives Considered:**"
        yield make_table(
            ["Option", "Rejected Because"], ((a.option, a.rejected_because) for a in decision.alternatives)
        )
    if decision.trade_offs:
        yield "**Trade-offs:**"
        gains = [f"✅ {escape(t.gain)}" for t in decision.trade_offs if t.gain]
        yield make_list([*gains, *(f"⚠️ {escape(t.cost)}" for t in decision.trade_offs if t.cost)])


def _name_some(paths: Sequence[str]) -> str:
    rest = len(paths) - _FILES_NAMED
    return ", ".join(f"`{path}`" for path in paths[:_FILES_NAMED]) + (f" and {rest} more" if rest > 0 else "")


def _tabulate_gaps(gaps: Sequence[Gap]) -> str:
    return make_table(
        ["Path", "Lines", "Risk"],
        ((g.path, f"{g.lines:,}", f"{g.risk.capitalize()} - {g.reason}") for g in gaps),
    )


def render_confidence(graph: Graph) -> Iterator[str]:
    summary, decisions = graph.summary, graph.decisions
    yield f"# Confidence Report: {escape(summary.repository)}"
    yield "Confidence says how directly a decision is stated. It is a sum of points, not a probability."
    yield make_list(
        [
            f"Average confidence: {_average(decisions)}",
            *_count_by_confidence(decisions),
            f"Seen in more than one source: {sum(len(d.sources) > 1 for d in decisions)}",
            f"Reviewed by a person: {sum(bool(d.review) for d in decisions)}",
            f"Code files that a decision explains: {summary.explained_files} of {summary.code_files}",
            f"Tracker: {escape(summary.tracker or 'none')}",
            f"Models: {escape(', '.join(sorted({d.model_id for d in decisions if d.model_id})) or 'none')}",
        ]
    )
    yield "## By source"
    tiers = ((name, [d for d in decisions if d.kind.tier == tier]) for tier, name in _TIERS.items())
    yield make_table(
        ["Tier", "Decisions", "Average"], ((name, len(found), _average(found)) for name, found in tiers)
    )
    yield "## Factors"
    rows = ((d.id, d.title, f"{d.confidence}%", "; ".join(d.confidence_factors)) for d in decisions)
    yield make_table(["Decision", "Title", "Confidence", "Factors"], rows)


def render_gaps(graph: Graph) -> Iterator[str]:
    titles = {decision.id: f"{decision.id}: {decision.title}" for decision in graph.decisions}
    yield f"# Decision Gaps: {escape(graph.summary.repository)}"
    yield "## Conflicting decisions"
    yield make_table(
        ["Decisions", "Conflict"],
        ((" / ".join(titles[id] for id in c.decisions), c.reason) for c in graph.conflicts),
    )
    yield "## Code with no decision"
    yield _tabulate_gaps(graph.gaps)
    yield "## Decisions with no code"
    yield make_table(
        ["Decision", "Why"], ((titles[orphan.decision], orphan.reason) for orphan in graph.orphans)
    )


# GitHub refuses to draw a diagram with too many edges.
_EDGES_IN_A_PICTURE = 60


def group_chains(edges: Sequence[Edge]) -> list[list[Edge]]:
    """The edges of each connected part, in the order in which the parts first appear."""
    chains: dict[str, list[Edge]] = {}
    for edge in edges:
        chain, other = chains.setdefault(edge.to, []), chains.get(edge.from_, [])
        if other is not chain:
            chain += other
        chain.append(edge)
        chains.update({id: chain for link in [*other, edge] for id in (link.from_, link.to)})
    return list({id(chain): chain for chain in chains.values()}.values())


def draw_chains(chains: Sequence[Sequence[Edge]], decisions: Mapping[str, Decision]) -> Iterator[str]:
    edges: list[Edge] = []
    for chain in chains:
        edges += chain
        if len(edges) >= _EDGES_IN_A_PICTURE or chain is chains[-1]:
            yield _draw(edges, decisions)
            edges = []


def _draw(edges: Sequence[Edge], decisions: Mapping[str, Decision]) -> str:
    lines = ["flowchart RL", "classDef past stroke-dasharray: 4 4, opacity: 0.6"]
    for id in dict.fromkeys(id for edge in edges for id in (edge.to, edge.from_)):
        title = re.sub(
            r"[^\w ,.'/:()-]",
            lambda found: f"#{ord(found[0])};",
            CONTROL.sub("", shorten(decisions[id].title, 60)),
        )
        lines.append(
            f'{_name(id)}["{id}<br>{title}"]{"" if decisions[id].status is Status.ACTIVE else ":::past"}'
        )
    for edge in edges:
        label = f"{'partly ' * edge.partial}{edge.relation.replace('_', ' ')}"
        lines.append(f"{_name(edge.from_)} -->|{label}| {_name(edge.to)}")
    return "```mermaid\n" + "\n  ".join(lines) + "\n```"


def _name(id: str) -> str:
    return id.replace("-", "_")
