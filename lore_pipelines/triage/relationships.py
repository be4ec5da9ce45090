"""Finds how a project's items relate, from the tracker's links and from the items' texts."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from lore_pipelines.tracker.records import EntityType, Link, Relation, State, TrackerItem
from lore_pipelines.triage.cues import Cues
from lore_pipelines.triage.enums import Basis, Fit, RelationKind, Scope, Tests
from lore_pipelines.triage.history import Activity
from lore_pipelines.triage.records import Candidate, Change, Relationship, TriageItem
from lore_pipelines.triage.tokenizer import list_terms

MIN_COMPETING_SIMILARITY = 0.5
_MIN_TITLE_OVERLAP = 0.34
# A merge request that closes more than this is a batch, and its issues have no one cause.
_MAX_ISSUES_PER_CAUSE = 4

_Pair = tuple[Sequence[str], Basis, str]
"""The IDs of two related items, with the basis and the evidence of their relationship."""


def assess_fit(
    pull: TrackerItem, change: Change, activity: Activity, issue: TrackerItem, cues: Cues
) -> tuple[Fit, str]:
    """Returns how well a merge request addresses an issue, and the grounds for that."""
    title_terms = set(list_terms(issue.title))
    text = " ".join([pull.title, pull.body, *pull.files, *(commit.message for commit in pull.commits)])
    is_on_topic = len(title_terms.intersection(list_terms(text))) >= _MIN_TITLE_OVERLAP * len(title_terms)
    signals = [
        (pull.state is State.MERGED, 3, "merged"),
        (pull.state is State.CLOSED, -5, "closed unmerged"),
        (is_on_topic, 1, "speaks of the same things"),
        (not is_on_topic, -1, "shares few words with the issue"),
        (change.tests is Tests.INCLUDED, 1, "has tests"),
        (change.tests is Tests.NONE, 0, "no tests"),
        (bool(activity.approvers), 1, "approved"),
        (bool(activity.objectors), -1, "changes requested"),
        (pull.draft, -1, "a draft"),
        (change.scope is Scope.MIXED, -1, "has unrelated changes"),
        ("partial" in cues.find(f"{pull.title}. {pull.body[:2000]}"), -2, "calls itself partial"),
    ]
    points = sum(weight for holds, weight, _ in signals if holds)
    fit = Fit.STRONG if points >= 2 else Fit.MEDIUM if points >= 0 else Fit.WEAK
    return fit, ", ".join(text for holds, _, text in signals if holds)


def infer_relationships(
    rows: Mapping[str, TriageItem],
    fixes: Sequence[Relationship],
    links: Sequence[Link],
    candidates: Sequence[Candidate],
) -> Iterator[Relationship]:
    """Yields every relationship but fixes and groups of duplicates, the most informative kind first."""
    issues = {id for id, row in rows.items() if row.entity_type is EntityType.ISSUE}
    for link in links:
        # Groups hold only one project's issues, but a tracker also marks merge requests and other projects.
        if link.relation is Relation.DUPLICATES and not {link.item_id, link.target_id} <= issues:
            yield Relationship(link.item_id, RelationKind.DUPLICATE_OF, link.target_id, Basis.TRACKER)
        elif link.relation is Relation.BLOCKS:
            yield Relationship(link.item_id, RelationKind.BLOCKS, link.target_id, Basis.TRACKER)
    for (first, second), basis, detail in _find_competitors(rows, fixes, candidates):
        yield Relationship(first, RelationKind.COMPETES_WITH, second, basis, detail)
    for (first, second), basis, detail in _find_shared_causes(rows, fixes, candidates):
        if (rows[first].duplicate_of or first) != (rows[second].duplicate_of or second):
            yield Relationship(first, RelationKind.SHARES_ROOT_CAUSE, second, basis, detail)
    for link in links:
        yield Relationship(link.item_id, RelationKind.MENTIONS, link.target_id, Basis.TRACKER)


def _find_competitors(
    rows: Mapping[str, TriageItem], fixes: Sequence[Relationship], candidates: Sequence[Candidate]
) -> Iterator[_Pair]:
    by_issue: defaultdict[str, dict[str, TriageItem]] = defaultdict(dict)
    for fix in fixes:
        by_issue[rows[fix.other_id].duplicate_of or fix.other_id][fix.item_id] = rows[fix.item_id]
    for issue_id, pulls in by_issue.items():
        for first, second in combinations(pulls.values(), 2):
            states = {first.state, second.state}
            # Two merged requests are parts of one fix, and an author's second attempt replaces the first.
            if states == {State.OPEN} or (states != {State.MERGED} and first.author != second.author):
                yield (first.id, second.id), Basis.TRACKER, f"both fix #{rows[issue_id].iid}"
    for near in (each for each in candidates if each.entity_type is EntityType.MR):
        first, second = (rows[id] for id in near.item_ids)
        are_open = first.state is second.state is State.OPEN
        if are_open and first.author != second.author and near.similarity >= MIN_COMPETING_SIMILARITY:
            yield near.item_ids, Basis.MODEL, f"{near.similarity:.0%} alike"


def _find_shared_causes(
    rows: Mapping[str, TriageItem], fixes: Sequence[Relationship], candidates: Sequence[Candidate]
) -> Iterator[_Pair]:
    by_pull = defaultdict(list)
    for fix in fixes:
        if rows[fix.item_id].state is not State.CLOSED:
            by_pull[fix.item_id].append(fix.other_id)
    for pull_id, issues in by_pull.items():
        for pair in combinations(issues, 2) if len(issues) <= _MAX_ISSUES_PER_CAUSE else ():
            yield pair, Basis.TRACKER, f"!{rows[pull_id].iid} fixes both"
    for near in candidates:
        if near.entity_type is EntityType.ISSUE and near.signature:
            yield near.item_ids, Basis.MODEL, f"same error: {near.signature}"
