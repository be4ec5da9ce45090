"""Finds what several items show together: patterns among open items, and opportunities for improvement."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from lore_pipelines.tracker.records import EntityType, State
from lore_pipelines.triage.enums import (
    Claim,
    Fit,
    ItemType,
    OpportunityKind,
    PatternKind,
    RelationKind,
    Scope,
    Tone,
)
from lore_pipelines.triage.item_context import cite
from lore_pipelines.triage.records import Candidate, Opportunity, Pattern, Relationship, TriageItem
from lore_pipelines.triage.tokenizer import CJK, list_terms


def find_patterns(rows: Mapping[str, TriageItem], relationships: Sequence[Relationship]) -> Iterator[Pattern]:
    """Yields the four kinds of pattern. Each pattern involves at least one open item."""
    inside = [each for each in relationships if each.item_id in rows and each.other_id in rows]
    yield from _find_repeated_bugs(rows, inside)
    yield from _find_competitions(rows, inside)
    for row in (each for each in rows.values() if each.state is State.OPEN):
        if row.change and row.change.scope is Scope.MIXED:
            quote = next((each.quote for each in row.evidence if each.claim is Claim.SCOPE), "")
            yield Pattern(row.project, PatternKind.FEATURE_CREEP, (row.id,), quote, "Ask for it to be split.")
        if row.attempted_solution:
            action = f"Address the need rather than the request ({row.attempted_solution})."
            yield Pattern(row.project, PatternKind.XY_PROBLEM, (row.id,), row.need or "", action)


def _find_repeated_bugs(
    rows: Mapping[str, TriageItem], relationships: Sequence[Relationship]
) -> Iterator[Pattern]:
    groups = defaultdict(list)
    for each in (each for each in relationships if rows[each.item_id].duplicate_of == each.other_id):
        groups[each.other_id].append(each)
    for canonical_id, links in groups.items():
        canonical, copies = rows[canonical_id], [rows[each.item_id] for each in links]
        still_open = [each for each in copies if each.state is State.OPEN]
        if still_open and any(e.item_type is ItemType.BUG and not e.upkeep for e in (canonical, *copies)):
            action = (
                f"Keep {cite(canonical)}, and close {cite(*still_open)} with a reference to it."
                if canonical.state is State.OPEN
                else f"{cite(canonical)} is closed: reopen it, or close {cite(*still_open)} as well."
            )
            ids = (canonical_id, *(each.id for each in copies))
            yield Pattern(canonical.project, PatternKind.SAME_BUG, ids, links[0].detail, action)


def _find_competitions(
    rows: Mapping[str, TriageItem], relationships: Sequence[Relationship]
) -> Iterator[Pattern]:
    fits = {each.item_id: list(Fit).index(each.fit) for each in relationships if each.fit}
    groups: dict[str, tuple[dict[str, TriageItem], str]] = {}
    for each in (each for each in relationships if each.relation is RelationKind.COMPETES_WITH):
        pair = {id: rows[id] for id in (each.item_id, each.other_id)}
        if all(row.state is State.OPEN for row in pair.values()):
            group = groups.get(each.item_id) or groups.get(each.other_id) or ({}, each.detail)
            group[0].update(pair)
            groups.update(dict.fromkeys(pair, group))
    for pulls, detail in {id(group): group for group in groups.values()}.values():
        best, *others = sorted(pulls.values(), key=lambda row: (fits.get(row.id, 1), -row.priority, row.iid))
        action = f"Start with {cite(best)}. If it will do, close {cite(*others)} with thanks."
        ids = tuple(row.id for row in (best, *others))
        yield Pattern(best.project, PatternKind.COMPETING_PRS, ids, detail, action)


SAME_TOPIC = 0.25
_MAX_AGE = timedelta(days=3 * 365)
_MAX_PER_KIND = 10
_TOPIC_WORDS = 4
_WORD = re.compile(rf"(?=([{CJK}]{{2}}))|([^\W{CJK}]{{3,}})")


@dataclass(frozen=True)
class _Rule:
    kind: OpportunityKind
    applies: Callable[[TriageItem], bool]
    min_issues: int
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
        lambda row: row.item_type is ItemType.BUG and not (row.duplicate_of or row.upkeep),
        3,
        "{count} separate bugs were reported here. Look for a common weakness, and test for it.",
    ),
)


def find_opportunities(
    rows: Mapping[str, TriageItem], candidates: Sequence[Candidate], as_of: datetime | None
) -> Iterator[Opportunity]:
    """Yields improvements that groups of issues on one topic point to, the largest of each kind first."""
    old = {id for id, row in rows.items() if as_of and row.active_at and as_of - row.active_at > _MAX_AGE}
    near = defaultdict(list)
    for each in candidates:
        first, second = each.item_ids
        is_same_topic = each.entity_type is EntityType.ISSUE and each.similarity >= SAME_TOPIC
        if is_same_topic and first not in old and second not in old:
            near[first].append(rows[second])
    for rule in _RULES:
        yield from list(_apply_rule(rule, rows, near))[:_MAX_PER_KIND]


def _apply_rule(
    rule: _Rule, rows: Mapping[str, TriageItem], near: Mapping[str, Sequence[TriageItem]]
) -> Iterator[Opportunity]:
    """Forms each group from one issue and its own neighbours, so that it cannot drift to another topic."""
    centres = [id for id in near if rule.applies(rows[id])]
    stars = [[rows[id], *filter(rule.applies, near[id])] for id in centres]
    taken: set[str] = set()
    for star in sorted(stars, key=len, reverse=True):
        group = sorted((row for row in star if row.id not in taken), key=lambda row: -row.iid)
        if star[0].id not in taken and len(group) >= rule.min_issues and (topic := _name_topic(group)):
            taken.update(row.id for row in group)
            ids = tuple(row.id for row in group)
            yield Opportunity(group[0].project, rule.kind, topic, ids, rule.note.format(count=len(group)))


def _name_topic(group: Sequence[TriageItem]) -> str:
    """Names a topic by the words that at least half of the titles have."""
    spellings: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for row in group:
        found = ("".join(match) for match in _WORD.findall(row.title))
        words = {terms[0]: word for word in found if (terms := list_terms(word))}
        counts.update(words.keys())
        spellings = words | spellings
    shared = [term for term, count in counts.most_common(_TOPIC_WORDS) if count >= max(2, len(group) / 2)]
    return ", ".join(spellings[term] for term in shared)
