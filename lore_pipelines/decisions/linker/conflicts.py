"""Finds decisions that cannot both hold, from what their sources state and never from mere similarity."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, product

from lore_pipelines.decisions import reasons
from lore_pipelines.decisions.graph import Conflict, Decision, Edge, Relation, SourceKind, Status
from lore_pipelines.decisions.parsers.messages import CONVENTIONAL, to_keywords
from lore_pipelines.text.reasons import Term

_OPTION = (
    r"(?P<thing>[^,;:(]+?)(?: (?:for|as|in) (?P<purpose>[^,;:(]+?))?"
    r"(?: (?:instead|rather|because|since|so)\b.*|[,;:(].*|\.?)"
)
_CHOOSES = re.compile(
    r"(?:we (?:will )?)?(?:always |only )?(?:use|adopt|choose"
    rf"|prefer|switch to|standardi[sz]e on) {_OPTION}",
    re.I,
)
_REFUSES = re.compile(
    r"(?:we (?:will )?)?(?:(?:do not|don't|never|not|must not) (?:use|allow)"
    rf"|avoid|ban|forbid|stop using) {_OPTION}",
    re.I,
)
_CHOOSES_CHINESE = re.compile(r"(?:使用|采用|选用)(?P<thing>.+?)(?:(?:作为|用于|存储)(?P<purpose>.+))?")
_REFUSES_CHINESE = re.compile(
    r"(?:禁止|不再?|不得|避免)(?:使用|采用)(?P<thing>.+?)(?:(?:作为|用于|存储)(?P<purpose>.+))?"
)
_STATES_CONFLICT = re.compile(
    r"(?i)\W*(?:this (?:\w+ )?)?(?:conflicts with|contradicts|(?:is )?in conflict with)\b"
    r"|\W*(?:本\w+?)?与[^，。不无没]+(?:冲突|矛盾)"
)

Words = frozenset[str]


def may_conflict(decision: Decision) -> bool:
    """Tells whether a decision could be in a conflict even if it has no edge other than citations."""
    title = CONVENTIONAL.sub("", decision.title)
    takes_sides = any(p.fullmatch(title) for p in (_CHOOSES, _CHOOSES_CHINESE, _REFUSES, _REFUSES_CHINESE))
    rules_out = _is_policy(decision) and decision.alternatives
    return bool(takes_sides or rules_out or decision.documents) or decision.kind is SourceKind.CONFIG


def find_conflicts(decisions: Sequence[Decision], edges: Sequence[Edge]) -> list[Conflict]:
    """`decisions` needs only those that `may_conflict`, and the ends of the edges other than citations."""
    revisions = (Relation.SUPERSEDES, Relation.AMENDS)
    linked = {frozenset((edge.from_, edge.to)) for edge in edges if edge.relation in revisions}
    current = [d for d in decisions if d.is_in_force and d.kind.tier < 3]
    opposed = (conflict for conflict in _find_opposed(current) if frozenset(conflict.decisions) not in linked)
    found = {frozenset(c.decisions): c for c in (*opposed, *_find_inconsistent(decisions, edges))}
    return sorted(found.values(), key=lambda conflict: conflict.decisions)


def _find_opposed(decisions: Sequence[Decision]) -> Iterator[Conflict]:
    """Finds an option that is both chosen and ruled out, and two options chosen for one purpose."""
    chosen: dict[Words, list[tuple[Decision, Words]]] = defaultdict(list)
    refused: dict[Words, list[tuple[Decision, Words]]] = defaultdict(list)
    by_purpose: dict[Words, list[tuple[Decision, Words]]] = defaultdict(list)
    for decision in decisions:
        title = CONVENTIONAL.sub("", decision.title)
        purpose: Words = frozenset()
        if found := _CHOOSES.fullmatch(title) or _CHOOSES_CHINESE.fullmatch(title):
            thing, purpose = _to_words(found["thing"]), _to_words(found["purpose"])
            chosen[thing].append((decision, purpose))
            by_purpose[purpose].append((decision, thing))
        elif found := _REFUSES.fullmatch(title) or _REFUSES_CHINESE.fullmatch(title):
            refused[_to_words(found["thing"])].append((decision, _to_words(found["purpose"])))
        for alternative in decision.alternatives if _is_policy(decision) else ():
            # An alternative is rejected only for this decision's purpose.
            refused[_to_words(alternative.option)].append((decision, purpose or _to_words(title)))
    for thing in filter(None, chosen):
        for (one, purpose), (other, scope) in product(chosen[thing], refused[thing]):
            if one is not other and (not scope or not purpose or scope & purpose) and _can_clash(one, other):
                yield Conflict((one.id, other.id), reasons.RULED_OUT())
    for purpose in filter(None, by_purpose):
        for (one, thing), (other, rival) in combinations(by_purpose[purpose], 2):
            if not thing & rival and _can_clash(one, other):
                yield Conflict((one.id, other.id), reasons.RIVALS())


def _to_words(text: str | None) -> Words:
    return frozenset(to_keywords(text or ""))


def _is_policy(decision: Decision) -> bool:
    return decision.kind in (SourceKind.DOC, SourceKind.PERSON, SourceKind.COMMENT)


def _can_clash(one: Decision, other: Decision) -> bool:
    """Tells whether scopes overlap: ADRs share a folder, one decision is general, or both share a file."""
    if one.documents and other.documents:
        return one.documents[0].rpartition("/")[0] == other.documents[0].rpartition("/")[0]
    is_general = any(d.kind in (SourceKind.DOC, SourceKind.PERSON) for d in (one, other))
    return is_general or not set(one.affects.files).isdisjoint(other.affects.files)


def _find_inconsistent(decisions: Sequence[Decision], edges: Sequence[Edge]) -> Iterator[Conflict]:
    """Finds circular supersession, stated conflicts, broken dependencies and ignored settings."""
    by_id = {decision.id: decision for decision in decisions}
    superseding = {(edge.from_, edge.to) for edge in edges if edge.relation is Relation.SUPERSEDES}
    for later, earlier in superseding:
        if later < earlier and (earlier, later) in superseding:
            yield Conflict((later, earlier), reasons.CIRCULAR())
    for edge in (edge for edge in edges if edge.from_ in by_id and edge.to in by_id):
        source, target = by_id[edge.from_], by_id[edge.to]
        # In a commit or a pull request, "conflicts with" is about merging.
        are_adrs = all(d.documents and d.is_in_force for d in (source, target))
        if edge.relation is Relation.CITES and are_adrs and _STATES_CONFLICT.match(edge.evidence):
            yield Conflict((edge.from_, edge.to), reasons.STATED_CONFLICT())
        # A follow-up may well replace the very lines that it follows up.
        has_ended = target.status is not Status.ACTIVE and not target.is_code_gone
        if edge.relation is Relation.DEPENDS_ON and source.is_in_force and has_ended:
            yield Conflict((edge.from_, edge.to), reasons.BROKEN_DEPENDENCY(status=Term(target.standing)))
    for decision in decisions:
        adherence = decision.adherence
        if decision.kind is SourceKind.CONFIG and adherence and adherence.exceptions > adherence.followers:
            total = adherence.exceptions + adherence.followers
            yield Conflict((decision.id,), reasons.NOT_FOLLOWED(count=adherence.exceptions, total=total))
