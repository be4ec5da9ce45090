"""Filters a graph for `--depth`, `--since` and `--path`. IDs and statuses stay those of the whole graph."""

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


def filter_graph(graph: Graph, scope: Scope, commits: Sequence[tuple[str, date]]) -> Graph:
    """Returns the part of the graph within the scope. `commits` are hashes and dates, oldest first."""
    recent = commits[-SHALLOW_COMMITS:] if scope.shallow else commits
    shas = {sha for sha, day in recent if day >= (scope.since or date.min)}
    inside = f"{scope.path}/" if scope.path else ""

    def matches(decision: Decision) -> bool:
        if scope.shallow and decision.kind not in _IN_THE_TREE and shas.isdisjoint(decision.commits):
            return False
        has_document = any(path.startswith(inside) for path in decision.documents)
        is_inside = not scope.path or decision.governs(scope.path) or has_document
        return is_inside and (decision.date or date.min) >= (scope.since or date.min)

    decisions = tuple(filter(matches, graph.decisions))
    ids = {decision.id for decision in decisions}
    return Graph(
        replace(graph.summary, commits=len(shas)),
        decisions,
        tuple(edge for edge in graph.edges if {edge.from_, edge.to} <= ids),
        tuple(gap for gap in graph.gaps if f"{gap.path}/".startswith(inside) or inside.startswith(gap.path)),
        tuple(orphan for orphan in graph.orphans if orphan.decision in ids),
        tuple(conflict for conflict in graph.conflicts if ids.issuperset(conflict.decisions)),
    )
