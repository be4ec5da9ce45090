"""The four patterns that call for more than an answer to one item. Each involves one that is open."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from lore_pipelines.tracker.records import EntityType, State, make_item_id
from lore_pipelines.triage.enums import Claim, Fit, ItemType, OpportunityKind, PatternKind, Scope, Tie, Tone
from lore_pipelines.triage.item_context import cite
from lore_pipelines.triage.records import Candidate, Opportunity, Pattern, Relationship, TriageItem
from lore_pipelines.triage.tokenizer import CJK, list_terms


def find_patterns(rows: Mapping[str, TriageItem], relationships: Sequence[Relationship]) -> Iterator[Pattern]:
    inside = [each for each in relationships if each.item_id in rows and each.other_id in rows]
    yield from _find_repeated_bugs(rows, inside)
    yield from _find_contests(rows, inside)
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
    for each in (each for each in relationships if each.relation is Tie.DUPLICATE_OF):
        groups[each.other_id].append(each)
    for canonical_id, ties in groups.items():
        canonical, copies = rows[canonical_id], [rows[each.item_id] for each in ties]
        still_open = [each for each in copies if each.state is State.OPEN]
        if still_open and any(each.item_type is ItemType.BUG for each in (canonical, *copies)):
            action = (
                f"Keep {cite(canonical)}, and close {cite(*still_open)} with a reference to it."
                if canonical.state is State.OPEN
                else f"{cite(canonical)} is closed: reopen it, or close {cite(*still_open)} as well."
            )
            ids = (canonical_id, *(each.id for each in copies))
            yield Pattern(canonical.project, PatternKind.SAME_BUG, ids, ties[0].detail, action)


def _find_contests(
    rows: Mapping[str, TriageItem], relationships: Sequence[Relationship]
) -> Iterator[Pattern]:
    fits = {each.item_id: list(Fit).index(each.fit) for each in relationships if each.fit}
    contests: dict[str, tuple[dict[str, TriageItem], str]] = {}
    for each in (each for each in relationships if each.relation is Tie.COMPETES_WITH):
        pair = {id: rows[id] for id in (each.item_id, each.other_id)}
        if all(row.state is State.OPEN for row in pair.values()):
            contest = contests.get(each.item_id) or contests.get(each.other_id) or ({}, each.detail)
            contest[0].update(pair)
            contests.update(dict.fromkeys(pair, contest))
    for pulls, detail in {id(contest): contest for contest in contests.values()}.values():
        best, *others = sorted(pulls.values(), key=lambda row: (fits.get(row.id, 1), -row.priority, row.iid))
        action = f"Start with {cite(best)}. If it will do, close {cite(*others)} with thanks."
        yield Pattern(
            best.project, PatternKind.COMPETING_PRS, tuple(row.id for row in (best, *others)), detail, action
        )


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
