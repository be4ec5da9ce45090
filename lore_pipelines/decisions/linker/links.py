"""Links findings into decisions and edges, and applies people's corrections to them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from lore_pipelines.decisions import reasons
from lore_pipelines.decisions.corrections import Correction, Edit, Review
from lore_pipelines.decisions.findings import Claim, Factor, Finding
from lore_pipelines.decisions.graph import Affects, Decision, Edge, Relation, SourceKind, Status, make_id
from lore_pipelines.decisions.linker.merge import group_findings, make_decision, map_names
from lore_pipelines.decisions.linker.relations import apply_edges, make_edges
from lore_pipelines.decisions.linker.successions import list_successions
from lore_pipelines.decisions.parsers.history import UPKEEP
from lore_pipelines.decisions.parsers.messages import are_alike
from lore_pipelines.decisions.records import PathHistory


def link_findings(
    findings: Sequence[Finding],
    positions: Mapping[str, int],
    current_paths: Mapping[str, str],
    corrections: Sequence[Correction],
) -> tuple[list[Decision], list[Edge], list[Decision]]:
    """Returns the decisions, their edges, and the decisions that people dismissed."""
    groups = group_findings(findings)
    found = [make_decision(group, positions) for group in groups]
    names = map_names(groups, found)
    decisions = {decision.id: decision for decision in found}
    claims = [claim for finding in findings for claim in finding.claims]

    latest = _attach(corrections, decisions, names, positions)
    dismissed = []
    for id, correction in latest.items():
        decision = decisions.pop(id)
        if correction.review is Review.DISMISSED:
            dismissed.append(replace(decision, review=correction.review.value))
        else:
            decisions[id] = _apply(correction, decision)
            claims += _list_claims(id, correction.edit)

    decisions = _drop_upkeep(decisions, make_edges(claims, names, decisions))
    standing = (d for d in apply_edges(decisions, make_edges(claims, names, decisions)) if d.is_in_force)
    claims += list_successions(standing, positions)
    edges = make_edges(claims, names, decisions)
    related = []
    for decision in apply_edges(decisions, edges):
        if decision.id in latest and (status := latest[decision.id].edit.status):
            successor = decision.superseded_by if status is Status.SUPERSEDED else None
            decision = replace(decision, status=status, superseded_by=successor, stated_status=None)
        related.append(_update_paths(decision, current_paths))
    return related, edges, dismissed


def _attach(
    corrections: Sequence[Correction],
    decisions: dict[str, Decision],
    names: dict[str, str],
    positions: Mapping[str, int],
) -> dict[str, Correction]:
    """Returns the newest correction by its decision's ID. Those that no source states are added."""
    latest = {}
    for correction in corrections:
        seen = correction.seen
        stated = [decisions[names[id]] for id in correction.ids if names.get(id) in decisions]
        decision = next((each for each in stated if _is_same(correction, each)), None)
        if decision is None:
            # Another clone may have corrected a decision of a branch that was never merged here.
            if correction.is_borrowed and seen.commits and positions.keys().isdisjoint(seen.commits):
                continue
            for other in stated:
                aliases = tuple(id for id in other.aliases if id not in correction.ids)
                decisions[other.id] = replace(other, aliases=aliases)
            decision = _restore(seen, tuple(id for id in seen.aliases if id not in decisions))
        elif seen.id != decision.id:
            decision = replace(decision, aliases=tuple(sorted({*decision.aliases, seen.id})))
        decisions[decision.id], latest[decision.id] = decision, correction
        names.update(dict.fromkeys((decision.id, *decision.aliases), decision.id))
    return latest


def _is_same(correction: Correction, decision: Decision) -> bool:
    """Tells whether a decision that has one of the correction's IDs is the one that was corrected."""
    seen = correction.seen
    if decision.id == seen.id:
        return True
    # A commit that was squashed with the one that adds an ADR is merged into the ADR, whatever it is about.
    is_rewritten = not any(make_id(f"commit:{sha}") in correction.ids for sha in decision.commits)
    if decision.kind is SourceKind.DOC and seen.kind in (SourceKind.COMMIT, SourceKind.PR) and is_rewritten:
        return are_alike(seen.title, decision.title)
    return seen.id in decision.aliases or decision.kind is seen.kind


def _drop_upkeep(decisions: Mapping[str, Decision], edges: Sequence[Edge]) -> dict[str, Decision]:
    """Drops inferred decisions about routine work, and reverts that were taken back without a word of why.

    A chain goes only as a whole, so no status changes.
    """
    reverts = [edge for edge in edges if edge.relation is Relation.REVERTS]
    reapplied = {edge.from_ for edge in reverts} & {edge.to for edge in reverts}
    moot = {id for edge in reverts if reapplied & {edge.from_, edge.to} for id in (edge.from_, edge.to)}
    inferred = (d for d in decisions.values() if d.kind is SourceKind.HISTORY and not d.review)
    droppable = {d.id for d in inferred if UPKEEP in d.tags or (d.id in moot and not d.context)}
    pairs = [{edge.from_, edge.to} for edge in edges if edge.relation is not Relation.CITES]
    while needed := {id for pair in pairs if not pair <= droppable for id in pair & droppable}:
        droppable -= needed
    return {id: decision for id, decision in decisions.items() if id not in droppable}


def drop_lapsed_reverts(
    decisions: Sequence[Decision], edges: Sequence[Edge]
) -> tuple[list[Decision], list[Edge]]:
    """Drops a change and its revert if neither says why, and the code that was restored is gone too."""
    bare = {d.id: d for d in decisions if d.kind is SourceKind.HISTORY and not (d.context or d.review)}
    degrees = Counter(id for edge in edges for id in (edge.from_, edge.to))
    lapsed = set[str]()
    for edge in edges:
        pair = (edge.from_, edge.to)
        is_alone = all(id in bare and degrees[id] == 1 for id in pair)
        if edge.relation is Relation.REVERTS and is_alone and bare[edge.from_].is_code_gone:
            lapsed.update(pair)
    return [d for d in decisions if d.id not in lapsed], [edge for edge in edges if edge.to not in lapsed]


def _restore(seen: Decision, aliases: tuple[str, ...]) -> Decision:
    """Rebuilds a corrected decision whose sources are gone, from the copy in its correction."""
    files = (*seen.affects.files, *seen.affects.removed_files)
    status = Status.ACTIVE if seen.superseded_by else seen.status
    return replace(seen, affects=Affects(files), status=status, aliases=aliases, anchors=())


def _apply(correction: Correction, decision: Decision) -> Decision:
    edit, missing_points = correction.edit, 100 - decision.confidence
    reviewed = Factor(reasons.REVIEWED(review=correction.review.capitalize()), missing_points)
    review_factors = [reviewed.describe()] if missing_points else []
    return replace(
        decision,
        **edit.select("title", "choice", "context", "type"),
        affects=decision.affects if edit.files is None else Affects(edit.files),
        confidence=100,
        confidence_factors=(*decision.confidence_factors, *review_factors),
        review=correction.review.value,
    )


def _list_claims(id: str, edit: Edit) -> Iterator[Claim]:
    stated = {Relation.SUPERSEDES: edit.supersedes, Relation.DEPENDS_ON: edit.depends_on}
    for relation, others in stated.items():
        yield from (Claim(id, relation, other, "Stated by a person") for other in others or ())


def map_current_paths(paths: Sequence[PathHistory]) -> dict[str, str]:
    """Maps each former or current path of an existing file or folder to its current path."""
    former = {old: file.path for file in paths for old in file.former_paths}
    folders = {file.path[: end + 1] for file in paths for end, c in enumerate(file.path) if c == "/"}
    return former | {path: path for path in (*folders, *(file.path for file in paths))}


def _update_paths(decision: Decision, current_paths: Mapping[str, str]) -> Decision:
    """Follows the renames of a decision's files, and moves the deleted files to `removed_files`."""
    files = decision.affects.files
    kept = {current_paths.get(path, path) for path in files if path in current_paths or path.startswith("**")}
    removed = (path for path in files if path not in current_paths and path not in kept)
    affects = replace(decision.affects, files=tuple(sorted(kept)), removed_files=tuple(removed))
    return replace(decision, affects=affects)
