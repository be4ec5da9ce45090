"""Mermaid pictures in which other people's text stays text."""

import re
from collections.abc import Iterator, Mapping, Sequence

from lore_pipelines.decisions.graph import Decision, Edge, Status
from lore_pipelines.text.markdown import CONTROL
from lore_pipelines.text.sentences import shorten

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
