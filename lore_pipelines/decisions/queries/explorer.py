"""Queries for the web pages, including the part of a graph that grows outwards from one decision."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

from pyarrow import compute

from lore_pipelines.decisions import records
from lore_pipelines.decisions.graph import Conflict, Decision, Edge, Gap, Orphan, Summary
from lore_pipelines.decisions.queries.cards import IndexedGraph, list_repository_cards
from lore_pipelines.decisions.queries.drift import Drift
from lore_pipelines.decisions.queries.ties import Ties
from lore_pipelines.home import Home
from lore_pipelines.search.queries import Filters, list_entries

_NEIGHBOURS_PER_STEP = 6


@dataclass(frozen=True)
class Connection:
    """A decision, and the edge or shared file by which it was reached."""

    decision: Decision
    edge: Edge | None = None
    file: str | None = None


@dataclass(frozen=True)
class Branch:
    tie: Connection
    parent: str | None
    depth: int
    has_more: bool
    """Whether expanding this decision would show more neighbours."""


@dataclass(frozen=True)
class Neighbourhood:
    branches: tuple[Branch, ...]
    """A tree that starts at the chosen decision, in which each branch follows its parent."""
    edges: tuple[Edge, ...]
    """Every edge between two decisions of the tree."""


@dataclass(frozen=True)
class Weaknesses:
    """What needs review in a graph."""

    summary: Summary
    gaps: tuple[Gap, ...]
    orphans: tuple[Orphan, ...]
    conflicts: tuple[Conflict, ...]
    drift: tuple[Drift, ...]


@dataclass(frozen=True)
class _Step:
    id: str
    parent: str | None = None
    edge: Edge | None = None
    file: str | None = None


def _make_filters(graph: IndexedGraph) -> Filters:
    return Filters(["decision"], project=graph.name)


def list_repositories(home: Home) -> list[Summary]:
    """Returns the summary of each repository that has a graph."""
    return [card.summary for card in list_repository_cards(home)]


def list_newest(graph: IndexedGraph, limit: int, offset: int = 0) -> tuple[list[Decision], int]:
    """Returns one page of the decisions, newest first, and their total number."""
    headings, total = list_entries(graph.home, _make_filters(graph), limit, offset)
    places = {heading.id: place for place, heading in enumerate(headings)}
    return sorted(graph.find_decisions(places), key=lambda decision: places[decision.id]), total


def list_most_needed(graph: IndexedGraph, limit: int) -> list[Decision]:
    """Returns the decisions that a newcomer most needs, as DECISIONS.md opens with them."""
    rows = graph.home.lake.read_arrow(records.DECISIONS, graph.name, ["decision"])["decision"]
    # Release 0.1.0 stored no weights, and its rows are read until the next sync.
    if rows.type.get_field_index("weight") < 0:
        return []
    ids, weights = (compute.struct_field(rows, name).to_pylist() for name in ("id", "weight"))
    weighed = sorted((pair for pair in zip(ids, weights, strict=True) if pair[1]), key=lambda pair: -pair[1])
    places = {id: place for place, (id, _) in enumerate(weighed[:limit])}
    return sorted(graph.find_decisions(places), key=lambda decision: places.get(decision.id, limit))


def read_weaknesses(graph: IndexedGraph) -> Weaknesses:
    review, lake = graph.read_review(), graph.home.lake
    gaps, orphans = lake.read(records.GAPS, graph.name), lake.read(records.ORPHANS, graph.name)
    return Weaknesses(graph.summary, tuple(gaps), tuple(orphans), review.conflicts, review.drift)


@dataclass(frozen=True)
class Explorer:
    graph: IndexedGraph

    @cached_property
    def edges(self) -> list[Edge]:
        """The graph's edges, with the strongest relations first."""
        return Ties(self.graph).edges

    def find_hub(self) -> Decision | None:
        """Returns the decision with the most edges, or else the newest, as a place to start."""
        ends = Counter(id for edge in self.edges for id in (edge.from_, edge.to))
        found = self.graph.find_decisions(id for id, _ in ends.most_common(1))
        return next(iter(found or list_newest(self.graph, 1)[0]), None)

    def explore(self, start: Decision, opened: Sequence[str] = ()) -> Neighbourhood:
        """Returns the tree around `start`. Each occurrence of an ID in `opened` adds a few neighbours."""
        steps = {start.id: _Step(start.id)}
        depths = {start.id: 0}
        for id in (start.id, *opened):
            for step in islice(self._list_steps(id, steps), _NEIGHBOURS_PER_STEP) if id in steps else ():
                steps[step.id], depths[step.id] = step, depths[id] + 1
        found = {each.id: each for each in self.graph.find_decisions(steps)}
        branches = []
        for id, step in steps.items():
            connection = Connection(found[id], step.edge, step.file)
            branches.append(Branch(connection, step.parent, depths[id], self._has_more(id, steps)))
        edges = (edge for edge in self.edges if edge.from_ in steps and edge.to in steps)
        return Neighbourhood(tuple(branches), tuple(edges))

    def _list_steps(self, id: str, shown: Container[str]) -> Iterator[_Step]:
        """Yields the hidden neighbours: first along edges, then by the share of files in common."""
        for edge in self.edges:
            other = edge.to if edge.from_ == id else edge.from_
            if id in (edge.from_, edge.to) and other not in shown and other in self._files:
                yield _Step(other, id, edge=edge)
        own = self._files.get(id, frozenset())
        shared = Counter(other for path in own for other in self._by_file[path])
        overlap = {other: count / len(own | self._files[other]) for other, count in shared.items()}
        for other in sorted(overlap, key=lambda other: (-overlap[other], other)):
            if other not in shown:
                yield _Step(other, id, file=min(own & self._files[other]))

    def _has_more(self, id: str, shown: Container[str]) -> bool:
        sharing = (other for path in self._files.get(id, ()) for other in self._by_file[path])
        ends = (end for edge in self.edges if id in (edge.from_, edge.to) for end in (edge.from_, edge.to))
        return any(other not in shown for other in chain(sharing, ends))

    @cached_property
    def _files(self) -> dict[str, frozenset[str]]:
        """Each decision's files by its ID, read with Arrow because building every record is too slow."""
        rows = self.graph.home.lake.read_arrow(records.DECISIONS, self.graph.name, ["decision"])["decision"]
        ids, files = (compute.struct_field(rows, path).to_pylist() for path in (["id"], ["affects", "files"]))
        indexed = {
            heading.id for heading in list_entries(self.graph.home, _make_filters(self.graph), len(ids))[0]
        }
        # A run writes the lake before the index, so the lake may have decisions that have no card yet.
        return {id: frozenset(paths) for id, paths in zip(ids, files, strict=True) if id in indexed}

    @cached_property
    def _by_file(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for id, paths in self._files.items():
            for path in paths:
                found[path].append(id)
        return found
