"""`--depth`, `--since` and `--path`: a part of a graph, with the IDs and statuses of the whole."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from lore_pipelines.decisions.graph import Decision, Graph, SourceKind

SHALLOW_COMMITS = 100
_IN_THE_TREE = (SourceKind.DOC, SourceKind.COMMENT, SourceKind.CONFIG, SourceKind.PATTERN, SourceKind.PERSON)


@dataclass(frozen=True)
class Scope:
    shallow: bool = False
    since: date | None = None
    path: str | None = None


def narrow_graph(graph: Graph, scope: Scope, commits: Sequence[tuple[str, date]]) -> Graph:
    """`commits` are the repository's, the oldest first."""
    recent = commits[-SHALLOW_COMMITS:] if scope.shallow else commits
    shas = {sha for sha, day in recent if day >= (scope.since or date.min)}
    inside = f"{scope.path}/" if scope.path else ""

    def is_wanted(decision: Decision) -> bool:
        is_recent = (
            not scope.shallow or decision.kind in _IN_THE_TREE or not shas.isdisjoint(decision.commits)
        )
        is_inside = (
            not scope.path
            or decision.governs(scope.path)
            or any(d.startswith(inside) for d in decision.documents)
        )
        return is_recent and is_inside and (decision.date or date.min) >= (scope.since or date.min)

    decisions = tuple(filter(is_wanted, graph.decisions))
    ids = {decision.id for decision in decisions}
    return Graph(
        replace(graph.summary, commits=len(shas)),
        decisions,
        tuple(edge for edge in graph.edges if {edge.from_, edge.to} <= ids),
        tuple(gap for gap in graph.gaps if f"{gap.path}/".startswith(inside) or inside.startswith(gap.path)),
        tuple(orphan for orphan in graph.orphans if orphan.decision in ids),
        tuple(conflict for conflict in graph.conflicts if ids.issuperset(conflict.decisions)),
    )
