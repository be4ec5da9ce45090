"""Lists each item's duplicate candidates, and decides which are similar enough to be duplicates."""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta

from lore_pipelines.tracker.records import TrackerItem
from lore_pipelines.triage.boilerplate import learn_boilerplate, strip_boilerplate
from lore_pipelines.triage.duplicates.nearest import Report, find_nearest
from lore_pipelines.triage.duplicates.signatures import find_signatures
from lore_pipelines.triage.records import Candidate
from lore_pipelines.triage.tokenizer import list_terms

THRESHOLD = 0.6
"""The minimum similarity of duplicates. `benchmarks/triage.py` measures the precision above and below it."""
_THRESHOLD_WITH_SIGNATURE = 0.4
_NEAR_COPY = 0.9
_MAX_BODY_CHARS = 8000
_MIN_TITLE_OVERLAP = 0.85
_MAX_GAP = timedelta(days=30)
_SAME_SESSION = timedelta(hours=1)
_NUMBER = re.compile(r"\d+(?:\.\d+)*")


def list_candidates(items: Sequence[TrackerItem]) -> Iterator[Candidate]:
    """Yields each item's nearest neighbours. The items must be of one project and one entity type."""
    boilerplate = learn_boilerplate(items)
    bodies = (strip_boilerplate(item.body[:_MAX_BODY_CHARS], boilerplate) for item in items)
    reports = [
        Report(item.title, body, find_signatures(f"{item.title}\n{body}"))
        for item, body in zip(items, bodies, strict=True)
    ]
    for item, report, nearest in zip(items, reports, find_nearest(reports), strict=True):
        for rank, near in enumerate(nearest, 1):
            other, errors = items[near.position], reports[near.position].signatures
            signature = next((each for each in report.signatures if each in errors), None)
            yield Candidate(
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


def _is_alike(item: TrackerItem, other: TrackerItem, similarity: float, signature: str | None) -> bool:
    if similarity < (_THRESHOLD_WITH_SIGNATURE if signature else THRESHOLD) or _is_series(item, other):
        return False
    if similarity >= _NEAR_COPY:
        return True
    if _is_long_after(item, other) or _is_long_after(other, item):
        return False
    return bool(signature) or _is_title_in(item, other) or _is_title_in(other, item)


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


def _is_title_in(item: TrackerItem, other: TrackerItem) -> bool:
    """Whether nearly all of a title's terms are in the other item. Merely related tasks fail this test."""
    terms = set(list_terms(item.title))
    shared = terms.intersection(list_terms(f"{other.title} {other.body[:_MAX_BODY_CHARS]}"))
    return len(shared) >= _MIN_TITLE_OVERLAP * len(terms)
