"""Groups duplicates under a canonical issue. A person outranks the tracker, and the tracker the texts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from lore_pipelines.tracker.records import EntityType, Link, Relation, State, TrackerItem, make_item_id
from lore_pipelines.triage.corrections import Verdict
from lore_pipelines.triage.enums import Basis, Tie
from lore_pipelines.triage.records import Candidate, Relationship


def find_duplicates(
    items: Mapping[str, TrackerItem],
    candidates: Sequence[Candidate],
    links: Sequence[Link],
    verdicts: Sequence[Verdict],
) -> list[Relationship]:
    """One for each duplicate, to its canonical issue."""
    issues = {id for id, item in items.items() if item.entity_type is EntityType.ISSUE}
    claims = [
        each for each in _list_claims(candidates, links, verdicts) if {each.item_id, each.other_id} <= issues
    ]
    groups, joining = _join(claims, [each for each in verdicts if not each.is_duplicate])
    fixed = {link.target_id for link in links if link.relation is Relation.CLOSES}
    about = defaultdict(list)
    for claim in joining:
        about[claim.item_id].append(claim)
        about[claim.other_id].append(claim)

    def rank(id: str) -> tuple[object, ...]:
        """First the one named as the original, then one that is being fixed, then the oldest."""
        item, stated = items[id], [each for each in about[id] if each.basis is not Basis.MODEL]
        ruled_out = {each.basis for each in stated if each.item_id == id}
        is_given_up = item.state is not State.OPEN and item.resolution in ("duplicate", "not_planned")
        return Basis.PERSON in ruled_out, bool(ruled_out), not stated, is_given_up, id not in fixed, item.iid

    found = []
    for group in groups:
        canonical, *others = sorted(group, key=rank)
        for id in others:
            claim = next((each for each in about[id] if each.item_id == id), about[id][0])
            found.append(Relationship(id, Tie.DUPLICATE_OF, canonical, claim.basis, claim.detail))
    return found


def _list_claims(
    candidates: Sequence[Candidate], links: Sequence[Link], verdicts: Sequence[Verdict]
) -> Iterator[Relationship]:
    """The strongest first."""
    for verdict in (each for each in verdicts if each.is_duplicate):
        yield Relationship(
            verdict.item_id, Tie.DUPLICATE_OF, verdict.other_id, Basis.PERSON, "set by a person"
        )
    for link in (each for each in links if each.relation is Relation.DUPLICATES):
        yield Relationship(
            link.item_id, Tie.DUPLICATE_OF, link.target_id, Basis.TRACKER, "the tracker says so"
        )
    for each in sorted((each for each in candidates if each.is_alike), key=lambda each: -each.similarity):
        first, second = (
            make_item_id(each.project, each.entity_type, iid) for iid in (each.iid, each.other_iid)
        )
        detail = f"same error: {each.signature}" if each.signature else f"{each.similarity:.0%} alike"
        yield Relationship(first, Tie.DUPLICATE_OF, second, Basis.MODEL, detail)


def _join(
    claims: Sequence[Relationship], refusals: Sequence[Verdict]
) -> tuple[Iterable[set[str]], list[Relationship]]:
    """The groups, and the claims that made them. Two that a person told apart never meet through a third."""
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
