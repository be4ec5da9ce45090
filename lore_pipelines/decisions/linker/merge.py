"""Makes one decision of the findings that speak of the same one."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from lore_pipelines.decisions import reasons
from lore_pipelines.decisions.findings import Factor, Finding
from lore_pipelines.decisions.graph import Affects, Decision, Relation, SourceKind, Status, make_id
from lore_pipelines.decisions.parsers.messages import are_alike

_STRENGTH = {kind: place for place, kind in enumerate(SourceKind)}
_CEILINGS = {1: 100, 2: 85, 3: 70, 4: 50}
_CORROBORATION = {
    SourceKind.PR: Factor(reasons.ALSO_IN_PULL(), 2),
    SourceKind.DISCUSSION: Factor(reasons.ALSO_SETTLED(), 1),
    SourceKind.COMMIT: Factor(reasons.ALSO_IN_COMMIT(), 2),
    SourceKind.COMMENT: Factor(reasons.ALSO_IN_COMMENT(), 1),
}
# A document that was turned down or retired has no word of its own among the graph's three.
_STATUSES = {"superseded": Status.SUPERSEDED, "deprecated": Status.SUPERSEDED, "rejected": Status.REVERTED}


def group_findings(findings: Sequence[Finding]) -> list[list[Finding]]:
    """Each group has its strongest finding first. Two documents are never one decision."""
    groups = {place: [place] for place in range(len(findings))}
    for first, second in _list_pairs(findings):
        one, other = groups[first], groups[second]
        if one is not other and sum(findings[place].kind is SourceKind.DOC for place in one + other) < 2:
            one += other
            groups.update(dict.fromkeys(other, one))
    return [
        sorted((findings[place] for place in group), key=lambda f: (_STRENGTH[f.kind], -f.points, f.source))
        for place, group in groups.items()
        if group[0] == place
    ]


def _list_pairs(findings: Sequence[Finding]) -> Iterator[tuple[int, int]]:
    named: dict[str, int] = {}
    for place, finding in enumerate(findings):
        # A former path of one document may be the path of another by now.
        for name in (finding.key, *(finding.names if finding.kind is not SourceKind.DOC else ())):
            yield named.setdefault(name, place), place
        if finding.kind is SourceKind.COMMIT and len(finding.context) > 40:
            # The same words again are a cherry-pick.
            yield named.setdefault(f"{finding.title}\n{finding.context}", place), place
    documents = {sha: p for p, f in enumerate(findings) if f.kind is SourceKind.DOC for sha in f.commits}
    explained = {f.commits[0]: p for p, f in enumerate(findings) if f.kind is SourceKind.COMMIT}
    for place, finding in enumerate(findings):
        shared = {documents[sha] for sha in finding.commits if sha in documents}
        if len(shared) == 1 and all(sha in documents for sha in finding.commits):
            yield shared.pop(), place
        inside = [explained[sha] for sha in finding.commits if sha in explained]
        if finding.kind is SourceKind.PR and len(inside) == 1 and len(finding.commits) <= 3:
            yield place, inside[0]
        for claim in finding.claims:
            cited = named.get(claim.earlier) if claim.relation is Relation.CITES else None
            if cited is not None and _is_retold(finding, findings[cited]):
                yield place, cited


def _is_retold(finding: Finding, cited: Finding) -> bool:
    is_only_cited = all(
        c.relation is Relation.CITES
        for c in finding.claims
        if cited.key in (c.earlier, c.later) or c.earlier in cited.names
    )
    has_one_document = (finding.kind is SourceKind.DOC) != (cited.kind is SourceKind.DOC)
    return has_one_document and is_only_cited and are_alike(finding.title, cited.title)


def make_decision(group: Sequence[Finding], places: Mapping[str, int]) -> Decision:
    """`places` gives each commit's place in history. Relations, and what became of the files, come later."""
    lead = group[0]
    first = min(group, key=lambda finding: _rank_as_origin(finding, places))
    factors, document = _weigh(group), lead.source.partition("#")[0]
    ids = {
        make_id(key) for f in group for key in (f.key, *(name for name in f.names if name.startswith("doc:")))
    }
    return Decision(
        id=make_id(first.key),
        title=lead.title,
        type=lead.type,
        date=lead.date,
        author=lead.author,
        source=lead.source,
        choice=lead.choice,
        context=next((finding.context for finding in group if finding.context), ""),
        alternatives=next((finding.alternatives for finding in group if finding.alternatives), ()),
        trade_offs=next((finding.trade_offs for finding in group if finding.trade_offs), ()),
        confidence=sum(factor.points for factor in factors),
        confidence_factors=tuple(factor.describe() for factor in factors),
        affects=Affects(
            tuple(sorted({path for f in group for path in f.files if f"doc:{path}" != document}))
        ),
        status=_STATUSES.get(lead.stated_status or "", Status.ACTIVE),
        superseded_by=None,
        tags=tuple(sorted({tag for finding in group for tag in finding.tags})),
        kind=lead.kind,
        sources=tuple(dict.fromkeys(finding.source for finding in group)),
        aliases=tuple(sorted(ids - {make_id(first.key)})),
        stated_status=lead.stated_status,
        commits=tuple(
            sorted({sha for f in group for sha in f.commits if sha in places}, key=places.__getitem__)
        ),
        url=next((finding.url for finding in group if finding.url), None),
        adherence=lead.adherence,
        model_id=lead.model_id,
    )


def _rank_as_origin(finding: Finding, places: Mapping[str, int]) -> tuple[bool, int, int, str]:
    """What is in git comes before what is in a tracker, so that every clone gives the same ID."""
    known = [places[sha] for sha in finding.commits if sha in places] or [0]
    place = max(known) if finding.kind is SourceKind.PR else min(known)
    order = {SourceKind.DOC: 0, SourceKind.PR: 2}.get(finding.kind, 1)
    return finding.kind in (SourceKind.DISCUSSION, SourceKind.COMMENT), place, order, finding.key


def _weigh(group: Sequence[Finding]) -> list[Factor]:
    lead = group[0]
    others = Counter(finding.kind for finding in group if finding.source != lead.source)
    factors = [*lead.factors, *(factor for kind, factor in _CORROBORATION.items() if others[kind])]
    excess = sum(factor.points for factor in factors) - _CEILINGS[lead.kind.tier]
    return [*factors, Factor(reasons.CEILING(), -excess)] if excess > 0 else factors


def map_names(groups: Sequence[Sequence[Finding]], decisions: Sequence[Decision]) -> dict[str, str]:
    """The ID for everything by which a claim can refer to a decision."""
    ranks: dict[int, dict[str, str]] = defaultdict(dict)
    for group, decision in zip(groups, decisions, strict=True):
        for finding in group:
            ranks[0].update(dict.fromkeys((*finding.names, *decision.aliases), decision.id))
            ranks[1].update(dict.fromkeys((finding.key, decision.id), decision.id))
    return ranks[0] | ranks[1]
