"""Renders the three Markdown reports, each as a sequence of blocks, and their Mermaid diagrams."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from lore_pipelines.decisions.graph import (
    Decision,
    DecisionType,
    Edge,
    Gap,
    Relation,
    SourceKind,
    Status,
)
from lore_pipelines.decisions.report.fragments import Fragment, Report
from lore_pipelines.decisions.source_names import describe_sources, join_first
from lore_pipelines.text.markdown import CONTROL, escape, join_rows, make_list, make_row, make_table
from lore_pipelines.text.sentences import shorten

_GAPS_IN_SUMMARY = 15
_FILES_NAMED = 8
# GitHub refuses to draw a diagram with too many edges.
_EDGES_PER_DIAGRAM = 60
_OPENING = 20
_REASON_IN_SUMMARY = 240
_TIERS = {
    1: "Stated in a record, a comment, a pull request or a thread",
    2: "Stated in a commit message",
    3: "Seen in the code or its settings",
    4: "Inferred from history",
}


def _list_chains(report: Report) -> list[list[Edge]]:
    """Returns the groups of edges other than citations, starting with those that lead to documents."""
    order = {d.id: (d.kind is not SourceKind.DOC, place) for place, d in enumerate(report.decisions)}
    edges = [edge for edge in report.edges if edge.relation is not Relation.CITES]
    return group_chains(sorted(edges, key=lambda edge: order[edge.to]))


def render_decisions(report: Report) -> Iterator[str]:
    summary, decisions = report.summary, report.decisions
    yield f"# Decision Graph: {escape(summary.repository)}"
    extracted = f"{summary.date}, at commit {summary.head[:10]}" if summary.head else "no commits yet"
    yield make_list(
        [
            f"**Extracted:** {extracted}",
            f"**Commits analyzed:** {summary.commits}{' (a shallow clone)' * summary.shallow}",
            f"**Decisions found:** {len(decisions)}",
            f"**In force:** {sum(d.is_in_force for d in decisions)}",
        ]
    )
    yield from _render_opening(decisions)
    ended = [d for d in decisions if d.status is not Status.ACTIVE]
    current = [d for d in decisions if d.status is Status.ACTIVE]
    for kind in DecisionType:
        if stated := [d for d in current if d.type is kind and d.tier < 3]:
            yield f"## {kind.capitalize()} Decisions"
            yield from (d.section for d in sorted(stated, key=lambda d: (not d.has_document, -d.weight)))
    if inferred := [d for d in current if d.tier >= 3]:
        yield "## Inferred Decisions (Lower Confidence)"
        yield "Nobody wrote these down: they are inferred from the code and its history. Please review them."
        yield from (d.section for d in sorted(inferred, key=lambda d: d.tier))
    if ended:
        yield "## Decisions No Longer in Force"
        yield "These were superseded or reverted, or the code that they wrote is gone."
        yield from (d.section for d in ended)
    chains = _list_chains(report)
    yield "## Decision Chains"
    yield from draw_chains(chains, {d.id: d for d in decisions})
    if not chains:
        yield "No decision supersedes, reverts or builds on another."
    yield "## Decision Gaps"
    yield "The riskiest code that no decision explains; gaps.md has all of it."
    yield _tabulate_gaps(report.gaps[:_GAPS_IN_SUMMARY])
    yield "## Graph Statistics"
    types, statuses = Counter(d.type for d in decisions), Counter(d.status for d in decisions)
    yield make_list(
        [
            f"Total decisions: {len(decisions)}",
            *(f"{kind.capitalize()}: {types[kind]}" for kind in DecisionType),
            *_count_by_tier(decisions),
            f"Decision chains: {len(chains)}",
            f"Superseded decisions: {statuses[Status.SUPERSEDED]}",
            f"Reverted decisions: {statuses[Status.REVERTED]}",
        ]
    )


def _render_opening(decisions: Sequence[Fragment]) -> Iterator[str]:
    if needed := sorted((d for d in decisions if d.weight), key=lambda d: -d.weight)[:_OPENING]:
        yield "## Start Here"
        yield (
            "The decisions in force that a newcomer most needs: written records, and those that were"
            " discussed most, reach furthest and have the most code left. Each is given in full below."
        )
        yield "\n".join(f"{place}. {d.summary}" for place, d in enumerate(needed, 1))


def render_summary(decision: Decision) -> str:
    reason = f" {escape(shorten(decision.context, _REASON_IN_SUMMARY))}" if decision.context else ""
    facts = ", ".join(str(fact) for fact in (decision.id, decision.date and decision.date.year) if fact)
    return f"**{escape(decision.title.rstrip('.'))}** ({facts}).{reason}"


def _count_by_tier(decisions: Sequence[Fragment]) -> Iterator[str]:
    return (f"{name}: {sum(d.tier == tier for d in decisions)}" for tier, name in _TIERS.items())


def render_section(decision: Decision) -> Iterator[str]:
    yield f"### {decision.id}: {escape(decision.title)}"
    successors = decision.superseded_by or ", ".join(decision.partly_superseded_by)
    status = f"{decision.standing} by {successors}" if successors else decision.standing
    facts = {
        "Decided": f"{decision.date or 'undated'}{f' by {decision.author}' if decision.author else ''}",
        "Source" if decision.kind.tier < 3 else "Inferred from": describe_sources(decision),
        "Status": "" if decision.standing == "active" else status,
        "Choice": "" if decision.choice == decision.title else decision.choice,
        "Affects": _list_paths(decision.affects.files),
        "Depends on": ", ".join(decision.affects.depends_on),
        "Exceptions": _list_paths(decision.adherence.examples if decision.adherence else ()),
    }
    yield make_list(f"**{name}:** {escape(value)}" for name, value in facts.items() if value)
    if decision.context:
        yield f"**Context:**\n> {escape(decision.context)}"
    if decision.alternatives:
        yield "**Alternatives Considered:**"
        rows = ((each.option, each.rejected_because) for each in decision.alternatives)
        yield make_table(["Option", "Rejected Because"], rows)
    if decision.trade_offs:
        yield "**Trade-offs:**"
        gains = [f"✅ {escape(t.gain)}" for t in decision.trade_offs if t.gain]
        yield make_list([*gains, *(f"⚠️ {escape(t.cost)}" for t in decision.trade_offs if t.cost)])


def _list_paths(paths: Sequence[str]) -> str:
    return join_first([f"`{path}`" for path in paths], _FILES_NAMED)


def _tabulate_gaps(gaps: Sequence[Gap]) -> str:
    rows = ((gap.path, f"{gap.lines:,}", f"{gap.risk.capitalize()} - {gap.reason}") for gap in gaps)
    return make_table(["Path", "Lines", "Risk"], rows)


def render_confidence(report: Report) -> Iterator[str]:
    summary, decisions = report.summary, report.decisions
    yield f"# Confidence Report: {escape(summary.repository)}"
    yield (
        "Confidence is a sum of points for how directly a decision is stated, mostly by its kind of source."
        " It does not say how likely the decision is to be right or to matter."
    )
    yield make_list(
        [
            f"Seen in more than one source: {sum(d.is_corroborated for d in decisions)}",
            f"Reviewed by a person: {sum(d.is_reviewed for d in decisions)}",
            f"Code files that a decision explains: {summary.explained_files} of {summary.code_files}",
            f"Tracker: {escape(summary.tracker or 'none')}",
            f"Models: {escape(', '.join(sorted({d.model_id for d in decisions if d.model_id})) or 'none')}",
        ]
    )
    yield "## By source"
    yield make_list(_count_by_tier(decisions))
    yield "## Factors"
    yield join_rows(["Decision", "Title", "Points", "Factors"], [d.factors for d in decisions])


def render_factors(decision: Decision) -> str:
    factors = "; ".join(decision.confidence_factors)
    return make_row([decision.id, decision.title, str(decision.confidence), factors])


def render_gaps(report: Report) -> Iterator[str]:
    titles = {decision.id: f"{decision.id}: {decision.title}" for decision in report.decisions}
    yield f"# Decision Gaps: {escape(report.summary.repository)}"
    yield "## Conflicting decisions"
    conflicts = ((" / ".join(titles[id] for id in c.decisions), c.reason) for c in report.conflicts)
    yield make_table(["Decisions", "Conflict"], conflicts)
    yield "## Code with no decision"
    yield _tabulate_gaps(report.gaps)
    yield "## Decisions with no code"
    orphans = ((titles[orphan.decision], orphan.reason) for orphan in report.orphans)
    yield make_table(["Decision", "Why"], orphans)


def group_chains(edges: Sequence[Edge]) -> list[list[Edge]]:
    """Groups edges into connected components, in the order in which the components first appear."""
    chains: dict[str, list[Edge]] = {}
    for edge in edges:
        chain, other = chains.setdefault(edge.to, []), chains.get(edge.from_, [])
        if other is not chain:
            chain += other
        chain.append(edge)
        chains.update({id: chain for link in [*other, edge] for id in (link.from_, link.to)})
    return list({id(chain): chain for chain in chains.values()}.values())


def draw_chains(chains: Sequence[Sequence[Edge]], decisions: Mapping[str, Fragment]) -> Iterator[str]:
    edges: list[Edge] = []
    for chain in chains:
        edges += chain
        if len(edges) >= _EDGES_PER_DIAGRAM or chain is chains[-1]:
            yield _draw_diagram(edges, decisions)
            edges = []


def _draw_diagram(edges: Sequence[Edge], decisions: Mapping[str, Fragment]) -> str:
    lines = ["flowchart RL", "classDef past stroke-dasharray: 4 4, opacity: 0.6"]
    for id in dict.fromkeys(id for edge in edges for id in (edge.to, edge.from_)):
        title = CONTROL.sub("", shorten(decisions[id].title, 60))
        # Other people wrote the titles, so any character that Mermaid might interpret becomes an entity.
        title = re.sub(r"[^\w ,.'/:()-]", lambda found: f"#{ord(found[0])};", title)
        style = "" if decisions[id].status is Status.ACTIVE else ":::past"
        lines.append(f'{_to_node_id(id)}["{id}<br>{title}"]{style}')
    for edge in edges:
        label = f"{'partly ' * edge.partial}{edge.relation.replace('_', ' ')}"
        lines.append(f"{_to_node_id(edge.from_)} -->|{label}| {_to_node_id(edge.to)}")
    return "```mermaid\n" + "\n  ".join(lines) + "\n```"


def _to_node_id(id: str) -> str:
    return id.replace("-", "_")
