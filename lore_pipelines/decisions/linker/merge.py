"""Merges the findings that describe the same decision."""

from collections.abc import Iterator, Mapping, Sequence

from lore_pipelines.decisions import reasons
from lore_pipelines.decisions.findings import Factor, Finding
from lore_pipelines.decisions.graph import Affects, Decision, Relation, SourceKind, Status, make_id
from lore_pipelines.decisions.parsers.messages import are_alike

_STRENGTH = {kind: position for position, kind in enumerate(SourceKind)}
_REPEAT_DAYS = 30
_CEILINGS = {1: 100, 2: 85, 3: 70, 4: 50}
_CORROBORATION = {
    SourceKind.PR: Factor(reasons.ALSO_IN_PULL(), 2),
    SourceKind.DISCUSSION: Factor(reasons.ALSO_SETTLED(), 1),
    SourceKind.COMMIT: Factor(reasons.ALSO_IN_COMMIT(), 2),
    SourceKind.COMMENT: Factor(reasons.ALSO_IN_COMMENT(), 1),
}
# The graph has only three statuses, so a deprecated or rejected document gets the nearest one.
_STATUSES = {
    "superseded": Status.SUPERSEDED,
    "deprecated": Status.SUPERSEDED,
    "rejected": Status.REVERTED,
    "reverted": Status.REVERTED,
}


def group_findings(findings: Sequence[Finding]) -> list[list[Finding]]:
    """Groups the findings by decision, strongest first. Two documents are never put in one group."""
    groups = {position: [position] for position in range(len(findings))}
    for first, second in _list_same_pairs(findings):
        one, other = groups[first], groups[second]
        if one is not other and sum(findings[p].kind is SourceKind.DOC for p in one + other) < 2:
            one += other
            groups.update(dict.fromkeys(other, one))
    distinct = ([findings[p] for p in group] for position, group in groups.items() if group[0] == position)
    return [sorted(group, key=lambda f: (_STRENGTH[f.kind], -f.points, f.source)) for group in distinct]


def _list_same_pairs(findings: Sequence[Finding]) -> Iterator[tuple[int, int]]:
    """Yields the positions of each two findings that describe the same decision.

    Two findings meet here only if clusters.sql gives them a name in common.
    """
    named: dict[str, int] = {}
    titled: dict[str, int] = {}
    for position, finding in enumerate(findings):
        # A former path of one document may be the current path of another.
        for name in (finding.key, *(finding.names if finding.kind is not SourceKind.DOC else ())):
            yield named.setdefault(name, position), position
        if finding.kind is SourceKind.COMMIT and len(finding.context) > 40:
            # Two commits with the same message are a commit and its cherry-pick.
            yield named.setdefault(f"{finding.title}\n{finding.context}", position), position
    for position, finding in sorted(
        enumerate(findings), key=lambda pair: (str(pair[1].date), pair[1].source)
    ):
        if finding.kind in (SourceKind.COMMIT, SourceKind.PR, SourceKind.DISCUSSION):
            if finding.title in titled and _is_repeat(findings[titled[finding.title]], finding):
                yield titled[finding.title], position
            titled[finding.title] = position
    documents = {sha: p for p, f in enumerate(findings) if f.kind is SourceKind.DOC for sha in f.commits}
    explained = {f.commits[0]: p for p, f in enumerate(findings) if f.kind is SourceKind.COMMIT}
    for position, finding in enumerate(findings):
        shared = {documents[sha] for sha in finding.commits if sha in documents}
        if len(shared) == 1 and all(sha in documents for sha in finding.commits):
            yield shared.pop(), position
        inside = [explained[sha] for sha in finding.commits if sha in explained]
        if finding.kind is SourceKind.PR and len(inside) == 1 and len(finding.commits) <= 3:
            yield position, inside[0]
        for claim in finding.claims:
            cited = named.get(claim.earlier) if claim.relation is Relation.CITES else None
            if cited is not None and _restates(finding, findings[cited]):
                yield position, cited


def _is_repeat(earlier: Finding, later: Finding) -> bool:
    """Tells whether two findings with one title are one change, as a request and its rebased commit are."""
    if earlier.kind is later.kind:
        # Two issues that one request closed both have its title.
        return earlier.kind is SourceKind.DISCUSSION and earlier.commits == later.commits
    is_near = earlier.date and later.date and (later.date - earlier.date).days <= _REPEAT_DAYS
    is_same_reason = earlier.context and earlier.context == later.context
    return bool(is_same_reason or (is_near and set(earlier.files) & set(later.files)))


def _restates(finding: Finding, cited: Finding) -> bool:
    """Tells whether a finding merely cites another with a similar title, and just one is a document."""
    claims = (c for c in finding.claims if cited.key in (c.earlier, c.later) or c.earlier in cited.names)
    is_only_cited = all(claim.relation is Relation.CITES for claim in claims)
    has_one_document = (finding.kind is SourceKind.DOC) != (cited.kind is SourceKind.DOC)
    return has_one_document and is_only_cited and are_alike(finding.title, cited.title)


def make_decision(group: Sequence[Finding], positions: Mapping[str, int]) -> Decision:
    """Makes a decision without relations from a group. `positions` gives the order of the commits."""
    strongest = group[0]
    first = min(group, key=lambda finding: _rank_as_origin(finding, positions))
    factors, document = _list_factors(group), strongest.source.partition("#")[0]
    former_keys = [name for finding in group for name in finding.names if name.startswith("doc:")]
    ids = {make_id(key) for key in (*former_keys, *(finding.key for finding in group))}
    ids.update(name for finding in group for name in finding.names if name.startswith("DEC-"))
    files = {path for finding in group for path in finding.files if f"doc:{path}" != document}
    commits = {sha for finding in group for sha in finding.commits if sha in positions}
    return Decision(
        id=make_id(first.key),
        title=strongest.title,
        type=strongest.type,
        date=strongest.date,
        author=strongest.author,
        source=strongest.source,
        choice=strongest.choice,
        context=next((finding.context for finding in group if finding.context), ""),
        alternatives=next((finding.alternatives for finding in group if finding.alternatives), ()),
        trade_offs=next((finding.trade_offs for finding in group if finding.trade_offs), ()),
        confidence=sum(factor.points for factor in factors),
        confidence_factors=tuple(factor.describe() for factor in factors),
        affects=Affects(tuple(sorted(files))),
        status=_STATUSES.get(strongest.stated_status or "", Status.ACTIVE),
        superseded_by=None,
        tags=tuple(sorted({tag for finding in group for tag in finding.tags})),
        kind=strongest.kind,
        sources=tuple(dict.fromkeys(finding.source for finding in group)),
        aliases=tuple(sorted(ids - {make_id(first.key)})),
        stated_status=strongest.stated_status,
        commits=tuple(sorted(commits, key=positions.__getitem__)),
        url=next((finding.url for finding in group if finding.url), None),
        adherence=strongest.adherence,
        model_id=strongest.model_id,
    )


def _rank_as_origin(finding: Finding, positions: Mapping[str, int]) -> tuple[bool, int, int, str]:
    """Ranks the findings that could give the ID. Commits and ADRs come first, as every clone has them."""
    known = [positions[sha] for sha in finding.commits if sha in positions] or [0]
    position = max(known) if finding.kind is SourceKind.PR else min(known)
    order = {SourceKind.DOC: 0, SourceKind.PR: 2}.get(finding.kind, 1)
    return finding.kind in (SourceKind.DISCUSSION, SourceKind.COMMENT), position, order, finding.key


def _list_factors(group: Sequence[Finding]) -> list[Factor]:
    strongest = group[0]
    others = {finding.kind for finding in group if finding.source != strongest.source}
    factors = [*strongest.factors, *(factor for kind, factor in _CORROBORATION.items() if kind in others)]
    excess = sum(factor.points for factor in factors) - _CEILINGS[strongest.kind.tier]
    return [*factors, Factor(reasons.CEILING(), -excess)] if excess > 0 else factors


def map_names(groups: Sequence[Sequence[Finding]], decisions: Sequence[Decision]) -> dict[str, str]:
    """Maps each key, alias and reference that a claim can use to the ID of its decision."""
    by_alias: dict[str, str] = {}
    by_key: dict[str, str] = {}
    for group, decision in zip(groups, decisions, strict=True):
        for finding in group:
            by_alias.update(dict.fromkeys((*finding.names, *decision.aliases), decision.id))
            by_key.update(dict.fromkeys((finding.key, decision.id), decision.id))
    return by_alias | by_key
