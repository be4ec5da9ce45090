"""Groups duplicates under a canonical issue. A person outranks the tracker, which outranks similarity."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from lore_pipelines.tracker.records import EntityType, Link, Relation, State, TrackerItem
from lore_pipelines.triage.corrections import Verdict
from lore_pipelines.triage.enums import Basis, RelationKind
from lore_pipelines.triage.records import Candidate, Relationship


def find_duplicates(
    items: Mapping[str, TrackerItem],
    candidates: Sequence[Candidate],
    links: Sequence[Link],
    verdicts: Sequence[Verdict],
) -> list[Relationship]:
    """Returns a relationship from each duplicate to its canonical issue."""
    issues = {id for id, item in items.items() if item.entity_type is EntityType.ISSUE}
    claims = _list_claims(candidates, links, verdicts)
    between_issues = [each for each in claims if {each.item_id, each.other_id} <= issues]
    groups, joining = _merge_groups(between_issues, [each for each in verdicts if not each.is_duplicate])
    fixed = {link.target_id for link in links if link.relation is Relation.CLOSES}
    claims_of = defaultdict(list)
    for claim in joining:
        claims_of[claim.item_id].append(claim)
        claims_of[claim.other_id].append(claim)

    def rank(id: str) -> tuple[object, ...]:
        """Sorts first the issue named as the original, then one that has a fix, then the oldest."""
        item, stated = items[id], [each for each in claims_of[id] if each.basis is not Basis.MODEL]
        ruled_out = {each.basis for each in stated if each.item_id == id}
        is_dismissed = item.state is not State.OPEN and item.resolution in ("duplicate", "not_planned")
        return Basis.PERSON in ruled_out, bool(ruled_out), not stated, is_dismissed, id not in fixed, item.iid

    found = []
    for group in groups:
        canonical, *others = sorted(group, key=rank)
        for id in others:
            claim = next((each for each in claims_of[id] if each.item_id == id), claims_of[id][0])
            found.append(Relationship(id, RelationKind.DUPLICATE_OF, canonical, claim.basis, claim.detail))
    return found


def _list_claims(
    candidates: Sequence[Candidate], links: Sequence[Link], verdicts: Sequence[Verdict]
) -> Iterator[Relationship]:
    """Yields every claim that two items are duplicates, strongest first."""
    kind = RelationKind.DUPLICATE_OF
    for verdict in (each for each in verdicts if each.is_duplicate):
        yield Relationship(verdict.item_id, kind, verdict.other_id, Basis.PERSON, "set by a person")
    for link in (each for each in links if each.relation is Relation.DUPLICATES):
        yield Relationship(link.item_id, kind, link.target_id, Basis.TRACKER, "the tracker says so")
    for each in sorted((each for each in candidates if each.is_alike), key=lambda each: -each.similarity):
        first, second = each.item_ids
        detail = f"same error: {each.signature}" if each.signature else f"{each.similarity:.0%} alike"
        yield Relationship(first, kind, second, Basis.MODEL, detail)


def _merge_groups(
    claims: Sequence[Relationship], refusals: Sequence[Verdict]
) -> tuple[Iterable[set[str]], list[Relationship]]:
    """Returns the groups and the claims that made them. Issues that a person told apart never share one."""
    groups: dict[str, set[str]] = {}
    joining = []
    for claim in claims:
        first, second = (groups.get(id) or {id} for id in (claim.item_id, claim.other_id))
        is_refused = any(
            (each.item_id in first and each.other_id in second)
            or (each.item_id in second and each.other_id in first)
            for each in refusals
        )
        if first is second or is_refused:
            continue
        smaller, larger = sorted((first, second), key=len)
        larger |= smaller
        groups.update(dict.fromkeys((*smaller, claim.item_id, claim.other_id), larger))
        joining.append(claim)
    return {id(group): group for group in groups.values()}.values(), joining
