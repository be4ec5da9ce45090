"""A graph for looking at: a part that starts from one decision and grows where it is asked to."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

from pyarrow import compute

from lore_pipelines.decisions import records
from lore_pipelines.decisions.graph import Conflict, Decision, Edge, Gap, Orphan, Relation, Summary
from lore_pipelines.decisions.queries.cards import CardKind, Cards, Known
from lore_pipelines.decisions.queries.drift import Drift
from lore_pipelines.home import Home
from lore_pipelines.search.queries import Filters, list_entries
from lore_pipelines.storage.json_records import decode_record

_AT_ONCE = 6


@dataclass(frozen=True)
class Tie:
    """What joins a decision to the one from which it was reached: a stated edge, or else a file."""

    decision: Decision
    edge: Edge | None = None
    file: str | None = None


@dataclass(frozen=True)
class Branch:
    tie: Tie
    parent: str | None
    depth: int
    has_more: bool
    """Whether opening it (again) shows other decisions."""


@dataclass(frozen=True)
class Surroundings:
    branches: tuple[Branch, ...]
    """A tree: the decision itself, and then each after its parent."""
    edges: tuple[Edge, ...]
    """All that are stated between any two of them."""


@dataclass(frozen=True)
class Weaknesses:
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


def _of(cards: Cards) -> Filters:
    return Filters(["decision"], project=cards.name)


def list_repositories(home: Home) -> list[Summary]:
    """Those that have a graph."""
    return [decode_record(Known, body).summary for body in home.index.list_cards(CardKind.REPOSITORY)]


def list_newest(cards: Cards, limit: int, offset: int = 0) -> tuple[list[Decision], int]:
    """One page of the decisions, and how many there are."""
    headings, total = list_entries(cards.home, _of(cards), limit, offset)
    places = {heading.id: place for place, heading in enumerate(headings)}
    return sorted(cards.find_decisions(places), key=lambda decision: places[decision.id]), total


def read_weaknesses(cards: Cards) -> Weaknesses:
    review, lake = cards.read_review(), cards.home.lake
    gaps, orphans = lake.read(records.GAPS, cards.name), lake.read(records.ORPHANS, cards.name)
    return Weaknesses(cards.summary, tuple(gaps), tuple(orphans), review.conflicts, review.drift)


@dataclass(frozen=True)
class Explorer:
    cards: Cards

    @cached_property
    def edges(self) -> list[Edge]:
        """The most telling first."""
        found = (row.edge for row in self.cards.home.lake.read(records.EDGES, self.cards.name))
        return sorted(found, key=lambda edge: list(Relation).index(edge.relation))

    def find_hub(self) -> Decision | None:
        """A good place to start: the decision with the most edges, or else the newest."""
        ends = Counter(id for edge in self.edges for id in (edge.from_, edge.to))
        found = self.cards.find_decisions(id for id, _ in ends.most_common(1))
        return next(iter(found or list_newest(self.cards, 1)[0]), None)

    def explore(self, start: Decision, opened: Sequence[str] = ()) -> Surroundings:
        """Each time that an ID is in `opened`, a few more of that decision's neighbours are added."""
        steps = {start.id: _Step(start.id)}
        depths = {start.id: 0}
        for id in (start.id, *opened):
            for step in islice(self._list_steps(id, steps), _AT_ONCE) if id in steps else ():
                steps[step.id], depths[step.id] = step, depths[id] + 1
        found = {each.id: each for each in self.cards.find_decisions(steps)}
        return Surroundings(
            tuple(
                Branch(
                    Tie(found[id], step.edge, step.file), step.parent, depths[id], self._leads_on(id, steps)
                )
                for id, step in steps.items()
            ),
            tuple(edge for edge in self.edges if edge.from_ in steps and edge.to in steps),
        )

    def _list_steps(self, id: str, shown: Container[str]) -> Iterator[_Step]:
        """Along stated edges, and then to the decisions whose files are most like its own."""
        for edge in self.edges:
            other = edge.to if edge.from_ == id else edge.from_
            if id in (edge.from_, edge.to) and other not in shown and other in self._files:
                yield _Step(other, id, edge=edge)
        own = self._files.get(id, frozenset())
        shared = Counter(other for path in own for other in self._by_file[path])
        for other in sorted(
            shared, key=lambda other: (-shared[other] / len(own | self._files[other]), other)
        ):
            if other not in shown:
                yield _Step(other, id, file=min(own & self._files[other]))

    def _leads_on(self, id: str, shown: Container[str]) -> bool:
        sharing = (other for path in self._files.get(id, ()) for other in self._by_file[path])
        ends = (end for edge in self.edges if id in (edge.from_, edge.to) for end in (edge.from_, edge.to))
        return any(other not in shown for other in chain(sharing, ends))

    @cached_property
    def _files(self) -> dict[str, frozenset[str]]:
        """Of every decision, by ID. Making records of them all would take longer than a page may."""
        rows = self.cards.home.lake.read_arrow(records.DECISIONS, self.cards.name, ["decision"])["decision"]
        ids, files = (compute.struct_field(rows, path).to_pylist() for path in (["id"], ["affects", "files"]))
        indexed = {heading.id for heading in list_entries(self.cards.home, _of(self.cards), len(ids))[0]}
        # A run writes the lake before the index.
        return {id: frozenset(paths) for id, paths in zip(ids, files, strict=True) if id in indexed}

    @cached_property
    def _by_file(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for id, paths in self._files.items():
            for path in paths:
                found[path].append(id)
        return found
