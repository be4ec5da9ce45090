"""Improvements that nobody asked for, drawn from groups of issues on one topic."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from lore_pipelines.tracker.records import EntityType, make_item_id
from lore_pipelines.triage.duplicates.terms import list_terms
from lore_pipelines.triage.enums import ItemType, OpportunityKind, Tone
from lore_pipelines.triage.records import Candidate, Opportunity, TriageItem
from lore_pipelines.triage.tokenizer import CJK

SAME_TOPIC = 0.25
_REMEMBERED = timedelta(days=3 * 365)
_MOST_OF_A_KIND = 10
_TOPIC_WORDS = 4
_WORD = re.compile(rf"(?=([{CJK}]{{2}}))|([^\W{CJK}]{{3,}})")


@dataclass(frozen=True)
class _Rule:
    kind: OpportunityKind
    applies: Callable[[TriageItem], bool]
    fewest: int
    note: str


_RULES = (
    _Rule(
        OpportunityKind.DOCUMENTATION_GAP,
        lambda row: row.item_type in (ItemType.QUESTION, ItemType.SUPPORT),
        2,
        "{count} issues ask about this. One page of documentation could answer them all.",
    ),
    _Rule(
        OpportunityKind.UX_FRICTION,
        lambda row: (
            row.tone is Tone.CONFUSED or row.item_type is ItemType.SUPPORT or bool(row.attempted_solution)
        ),
        2,
        "The authors of {count} issues lost their way here. A clearer default or message may help.",
    ),
    _Rule(
        OpportunityKind.RELIABILITY_GAP,
        lambda row: row.item_type is ItemType.BUG and not row.duplicate_of,
        3,
        "{count} separate bugs were reported here. Look for a common weakness, and test for it.",
    ),
)


def find_opportunities(
    rows: Mapping[str, TriageItem], candidates: Sequence[Candidate], as_of: datetime | None
) -> Iterator[Opportunity]:
    """The largest groups of each kind first."""
    recent = {
        id
        for id, row in rows.items()
        if not (as_of and row.active_at and as_of - row.active_at > _REMEMBERED)
    }
    near = defaultdict(list)
    for each in candidates:
        if each.entity_type is EntityType.ISSUE and each.similarity >= SAME_TOPIC:
            first, second = (
                make_item_id(each.project, each.entity_type, iid) for iid in (each.iid, each.other_iid)
            )
            if first in recent and second in recent:
                near[first].append(rows[second])
    for rule in _RULES:
        yield from list(_apply(rule, rows, near))[:_MOST_OF_A_KIND]


def _apply(
    rule: _Rule, rows: Mapping[str, TriageItem], near: Mapping[str, Sequence[TriageItem]]
) -> Iterator[Opportunity]:
    """A group is one issue and its neighbours, so that it cannot drift from topic to topic."""
    stars = [
        list(filter(rule.applies, (rows[id], *others)))
        for id, others in near.items()
        if rule.applies(rows[id])
    ]
    taken: set[str] = set()
    for star in sorted(stars, key=len, reverse=True):
        group = sorted((row for row in star if row.id not in taken), key=lambda row: -row.iid)
        if star[0].id not in taken and len(group) >= rule.fewest and (topic := _name_topic(group)):
            taken.update(row.id for row in group)
            ids = tuple(row.id for row in group)
            yield Opportunity(group[0].project, rule.kind, topic, ids, rule.note.format(count=len(group)))


def _name_topic(group: Sequence[TriageItem]) -> str:
    """The words that at least half of the titles have."""
    spellings: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for row in group:
        words = {
            terms[0]: word
            for pair in _WORD.findall(row.title)
            if (terms := list_terms(word := "".join(pair)))
        }
        counts.update(words.keys())
        spellings = words | spellings
    shared = [term for term, count in counts.most_common(_TOPIC_WORDS) if count >= max(2, len(group) / 2)]
    return ", ".join(spellings[term] for term in shared)
