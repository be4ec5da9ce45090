"""How a project's items relate: what the tracker records, and what follows from it and from their texts."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from lore_pipelines.tracker.records import EntityType, Link, Relation, State, TrackerItem, make_item_id
from lore_pipelines.triage.cues import Cues
from lore_pipelines.triage.enums import Basis, Fit, Scope, Tests, Tie
from lore_pipelines.triage.history import Activity
from lore_pipelines.triage.records import Candidate, Change, Relationship, TriageItem
from lore_pipelines.triage.tokenizer import list_terms

_RIVAL_SIMILARITY = 0.5
_LEAST_SHARED = 0.34
# A merge request that closes more than this is a batch, and its issues have no one cause.
_MOST_OF_ONE_CAUSE = 4


def assess_fit(
    pull: TrackerItem, change: Change, activity: Activity, issue: TrackerItem, cues: Cues
) -> tuple[Fit, str]:
    """How well a merge request answers an issue, and why."""
    wanted = set(list_terms(issue.title))
    text = " ".join([pull.title, pull.body, *pull.files, *(commit.message for commit in pull.commits)])
    is_on_topic = len(wanted.intersection(list_terms(text))) >= _LEAST_SHARED * len(wanted)
    signs = [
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
    points = sum(worth for holds, worth, _ in signs if holds)
    fit = Fit.STRONG if points >= 2 else Fit.MEDIUM if points >= 0 else Fit.WEAK
    return fit, ", ".join(text for holds, _, text in signs if holds)


def infer_relationships(
    rows: Mapping[str, TriageItem],
    fixes: Sequence[Relationship],
    links: Sequence[Link],
    candidates: Sequence[Candidate],
) -> Iterator[Relationship]:
    """All but fixes and duplicates, the most telling first."""
    for link in links:
        if link.relation is Relation.BLOCKS:
            yield Relationship(link.item_id, Tie.BLOCKS, link.target_id, Basis.TRACKER)
    yield from _find_rivals(rows, fixes, candidates)
    yield from _find_shared_causes(rows, fixes, candidates)
    for link in links:
        yield Relationship(link.item_id, Tie.MENTIONS, link.target_id, Basis.TRACKER)


def _find_rivals(
    rows: Mapping[str, TriageItem], fixes: Sequence[Relationship], candidates: Sequence[Candidate]
) -> Iterator[Relationship]:
    by_issue: defaultdict[str, dict[str, TriageItem]] = defaultdict(dict)
    for fix in (each for each in fixes if each.item_id in rows and each.other_id in rows):
        issue = rows[fix.other_id]
        by_issue[issue.duplicate_of or issue.id][fix.item_id] = rows[fix.item_id]
    for issue_id, pulls in by_issue.items():
        for first, second in combinations(pulls.values(), 2):
            states = {first.state, second.state}
            # Two that were merged are parts of one fix, and one author's second try replaces the first.
            if states == {State.OPEN} or (states != {State.MERGED} and first.author != second.author):
                detail = f"both fix #{rows[issue_id].iid}"
                yield Relationship(first.id, Tie.COMPETES_WITH, second.id, Basis.TRACKER, detail)
    for first, second, near in _list_pairs(rows, candidates, EntityType.MR):
        are_open = first.state is second.state is State.OPEN
        if are_open and first.author != second.author and near.similarity >= _RIVAL_SIMILARITY:
            yield Relationship(
                first.id, Tie.COMPETES_WITH, second.id, Basis.MODEL, f"{near.similarity:.0%} alike"
            )


def _find_shared_causes(
    rows: Mapping[str, TriageItem], fixes: Sequence[Relationship], candidates: Sequence[Candidate]
) -> Iterator[Relationship]:
    by_pull = defaultdict(list)
    for fix in fixes:
        if fix.item_id in rows and fix.other_id in rows and rows[fix.item_id].state is not State.CLOSED:
            by_pull[fix.item_id].append(rows[fix.other_id])
    pairs = [
        (first, second, Basis.TRACKER, f"!{rows[pull_id].iid} fixes both")
        for pull_id, issues in by_pull.items()
        if len(issues) <= _MOST_OF_ONE_CAUSE
        for first, second in combinations(issues, 2)
    ]
    pairs += [
        (first, second, Basis.MODEL, f"same error: {near.signature}")
        for first, second, near in _list_pairs(rows, candidates, EntityType.ISSUE)
        if near.signature
    ]
    for first, second, basis, detail in pairs:
        if (first.duplicate_of or first.id) != (second.duplicate_of or second.id):
            yield Relationship(first.id, Tie.SHARES_ROOT_CAUSE, second.id, basis, detail)


def _list_pairs(
    rows: Mapping[str, TriageItem], candidates: Sequence[Candidate], entity_type: EntityType
) -> Iterator[tuple[TriageItem, TriageItem, Candidate]]:
    for near in candidates:
        if near.entity_type is entity_type:
            first, second = (
                rows[make_item_id(near.project, entity_type, iid)] for iid in (near.iid, near.other_iid)
            )
            yield first, second, near
