"""The four patterns that call for more than an answer to one item. Each involves one that is open."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from lore_pipelines.tracker.records import State
from lore_pipelines.triage.enums import Claim, Fit, ItemType, PatternKind, Scope, Tie
from lore_pipelines.triage.item_context import cite
from lore_pipelines.triage.records import Pattern, Relationship, TriageItem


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
