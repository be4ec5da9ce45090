"""Lists each item's duplicate candidates, and decides which are similar enough to be duplicates."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import timedelta

import pyarrow as pa

from lore_pipelines.tracker.records import TrackerItem
from lore_pipelines.triage.boilerplate import strip_boilerplate
from lore_pipelines.triage.duplicates.blend import Blend
from lore_pipelines.triage.duplicates.nearest import NEAREST, Comparison, Neighbour, Report
from lore_pipelines.triage.duplicates.signatures import find_signatures
from lore_pipelines.triage.records import VECTORS, Candidate, IssueVector, ItemVector
from lore_pipelines.triage.tokenizer import list_terms

THRESHOLD = 0.6
"""The minimum similarity of duplicates with the same title. `benchmarks/triage.py` measures its precision."""
_THRESHOLD_WITH_SIGNATURE = 0.5
# Two people who meet the same error describe it in different words.
_THRESHOLD_OF_TWO_WITNESSES = 0.4
_NEAR_COPY = 0.9
_MAX_BODY_CHARS = 8000
_TERMS_OF_A_SPECIFIC_TITLE = 3
_MAX_GAP = timedelta(days=30)
_SAME_SESSION = timedelta(hours=1)
_NUMBER = re.compile(r"\d+(?:\.\d+)*")


def compare_items(
    items: Sequence[TrackerItem],
    boilerplate: Collection[str],
    meanings: Mapping[str, IssueVector],
    known: pa.Table | None = None,
    read_known: Callable[[Collection[str]], Sequence[TrackerItem]] = lambda _: (),
) -> tuple[list[Candidate], pa.Table]:
    """Returns the candidates and the vectors of some items, which must be of one project and entity type.

    `meanings` has the passage vectors that there are, by ID. `known` has the term vectors of the other such
    items, and `read_known` reads those by their IDs. A known item gets a candidate too, in last place, for
    each of `items` that has it as one.
    """
    known = VECTORS.to_arrow([]) if known is None else known
    compared = dict(enumerate(items, len(known)))
    reports = {position: _make_report(item, boilerplate) for position, item in compared.items()}
    named = VECTORS.to_arrow(
        [
            ItemVector(e.id, e.project, e.entity_type, e.iid, (), (), 0, e.created_at, e.closed_at)
            for e in items
        ]
    )
    both = pa.concat_tables([VECTORS.to_arrow(known), named])
    vectors = [meanings.get(id) for id in both["item_id"].to_pylist()]
    blend = Blend(vectors, VECTORS.to_tuples(both, ["created_at", "closed_at"]))
    comparison = Comparison(list(reports.values()), known, blend)
    nearest = {position: comparison.list_nearest(position) for position in compared}
    neighbours = {near.position for each in nearest.values() for near in each} - compared.keys()
    positions = {known["item_id"][position].as_py(): position for position in neighbours}
    for item in read_known(positions) if positions else ():
        compared[positions[item.id]], reports[positions[item.id]] = item, _make_report(item, boilerplate)

    def make_candidate(position: int, near: Neighbour, rank: int) -> Candidate:
        item, other, errors = compared[position], compared[near.position], reports[near.position].signatures
        signature = next((each for each in reports[position].signatures if each in errors), None)
        return Candidate(
            project=item.project,
            entity_type=item.entity_type,
            iid=item.iid,
            other_iid=other.iid,
            rank=rank,
            score=near.score,
            similarity=near.similarity,
            is_alike=_is_alike(item, other, near.similarity, signature),
            signature=signature,
        )

    candidates = []
    for position, own in nearest.items():
        # Another run may have removed a known item since its vector was read.
        for rank, near in enumerate((each for each in own if each.position in compared), 1):
            candidates.append(make_candidate(position, near, rank))
            if near.position in neighbours:
                candidates.append(make_candidate(near.position, comparison.reverse(position, near), NEAREST))
    columns = dict(zip(named.column_names, named.columns, strict=True)) | comparison.describe_reports()
    return candidates, VECTORS.to_arrow(pa.table(columns))


def _make_report(item: TrackerItem, boilerplate: Collection[str]) -> Report:
    body = strip_boilerplate(item.body[:_MAX_BODY_CHARS], boilerplate)
    return Report(item.title, body, find_signatures(f"{item.title}\n{body}"))


def _is_alike(item: TrackerItem, other: TrackerItem, similarity: float, signature: str | None) -> bool:
    """Asks for the same title or the same error, as very similar issues are mostly related tasks."""
    if similarity < _THRESHOLD_OF_TWO_WITNESSES or _is_series(item, other):
        return False
    if _is_long_after(item, other) or _is_long_after(other, item):
        return False
    by_two_people = item.author and other.author and item.author != other.author
    if signature and (by_two_people or similarity >= _THRESHOLD_WITH_SIGNATURE):
        return True
    terms = set(list_terms(item.title))
    least = THRESHOLD if len(terms) >= _TERMS_OF_A_SPECIFIC_TITLE else _NEAR_COPY
    return similarity >= least and terms == set(list_terms(other.title))


def _is_series(item: TrackerItem, other: TrackerItem) -> bool:
    """Detects a series, such as "Upgrade to 2.1" and "Upgrade to 2.2", or one person's similar tasks."""
    if _differ(set(_NUMBER.findall(item.title)), set(_NUMBER.findall(other.title))):
        return True
    if item.author and other.author:
        by_one_person = item.author == other.author
    else:
        first, second = item.created_at, other.created_at
        by_one_person = bool(first and second and abs(first - second) < _SAME_SESSION)
    return by_one_person and _differ(set(list_terms(item.title)), set(list_terms(other.title)))


def _differ(first: set[str], second: set[str]) -> bool:
    return bool(first - second and second - first)


def _is_long_after(item: TrackerItem, other: TrackerItem) -> bool:
    """Whether `item` was opened so long after `other` was closed that it must report a new occurrence."""
    return bool(item.created_at and other.closed_at and item.created_at - other.closed_at > _MAX_GAP)
