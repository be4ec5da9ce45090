"""Gives linked decisions their lines, and ends those whose lines are gone."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from lore_pipelines.decisions.graph import Decision, Edge, Relation, SourceKind, Status
from lore_pipelines.decisions.records import Footprint

_REPLACED = "Replaced its lines"


def apply_footprints(
    decisions: Sequence[Decision],
    edges: Sequence[Edge],
    footprints: Mapping[str, Footprint | None],
    moves: Mapping[str, Sequence[str]],
) -> tuple[list[Decision], list[Edge]]:
    """Returns the decisions, and the edges with one more for each decision that replaced another's lines.

    `footprints` are by the decisions' IDs.
    """
    stated_by = {source: each for each in decisions for source in each.sources}
    by_pair, placed = {(edge.from_, edge.to): edge for edge in edges}, []
    for decision in decisions:
        footprint = footprints.get(decision.id)
        decision = _follow_moves(_place(decision, footprint), moves)
        if decision.is_mined and _may_end(decision) and _has_lost_code(decision, footprint):
            later = stated_by.get(footprint.successor or "") if footprint else None
            successor = later.id if later and _may_succeed(later, decision) else None
            decision = replace(decision, status=Status.SUPERSEDED, superseded_by=successor, is_code_gone=True)
            if successor:
                by_pair[successor, decision.id] = Edge(
                    successor, decision.id, Relation.SUPERSEDES, False, _REPLACED
                )
        placed.append(decision)
    tied = {id for pair in by_pair for id in pair}
    telling = [each for each in placed if each.id in tied or not _has_nothing_to_tell(each)]
    return telling, list(by_pair.values())


def _has_lost_code(decision: Decision, footprint: Footprint | None) -> bool:
    if footprint and (footprint.is_gone or footprint.is_unread):
        return footprint.is_gone
    return bool(decision.affects.removed_files and not decision.affects.files)


def _has_nothing_to_tell(decision: Decision) -> bool:
    """A decision whose code is gone is still worth knowing for its reason, or if its author declared it."""
    is_declared = not decision.model_id and decision.kind is not SourceKind.HISTORY
    is_told = is_declared or decision.context or decision.alternatives or decision.trade_offs
    return decision.is_code_gone and not is_told


def _may_end(decision: Decision) -> bool:
    """What a person has reviewed stays in force, and shows as drift."""
    return decision.status is Status.ACTIVE and not decision.review


def _may_succeed(later: Decision, earlier: Decision) -> bool:
    return (
        later.id != earlier.id and later.status is not Status.REVERTED and later.superseded_by != earlier.id
    )


def _place(decision: Decision, footprint: Footprint | None) -> Decision:
    if not footprint:
        # A decision that was restored from a correction has what was true of its lines then.
        status = Status.ACTIVE if decision.is_code_gone else decision.status
        return replace(decision, status=status, anchors=(), surviving_share=None, is_code_gone=False)
    files, gone = {*decision.affects.files, *footprint.moved_to}, decision.affects.removed_files
    if gone and not files:
        files = {span.path for span in footprint.spans}
    affects = replace(decision.affects, files=tuple(sorted(files)))
    # A removal that still holds is not measured by the few lines that it wrote.
    share = footprint.share if footprint.spans or footprint.is_gone else None
    return replace(decision, affects=affects, anchors=footprint.spans, surviving_share=share)


def _follow_moves(decision: Decision, moves: Mapping[str, Sequence[str]]) -> Decision:
    """Replaces each deleted file or folder of a decision by the places to which its code has moved."""
    gone = decision.affects.removed_files
    if moves.keys().isdisjoint(gone) or decision.kind is SourceKind.CONFIG:
        return decision
    # A mined decision follows its own lines, and not the rest of their file.
    found = () if decision.anchors else (path for old in gone for path in moves.get(old, ()))
    files, lost = sorted({*decision.affects.files, *found}), (path for path in gone if path not in moves)
    return replace(decision, affects=replace(decision.affects, files=tuple(files), removed_files=tuple(lost)))


def map_moves(footprints: Mapping[str, Footprint], current_paths: Mapping[str, str]) -> dict[str, list[str]]:
    """Maps each deleted file or folder whose code lives on to the files or folders that have it now."""
    moves = {
        key.removeprefix("file:"): list(each.moved_to)
        for key, each in footprints.items()
        # A file that cannot be read may have moved, so it is not reported as lost.
        if key.startswith("file:") and (each.moved_to or each.is_unread)
    }
    folders = defaultdict(set)
    for old, new in current_paths.items():
        for folder, destination in _pair_folders(old, new) if old != new else ():
            if folder not in current_paths:
                folders[folder].add(destination)
    return moves | {folder: sorted(found) for folder, found in folders.items()}


def _pair_folders(old: str, new: str) -> Iterator[tuple[str, str]]:
    """Yields each folder of a renamed file's old path, with the folder that took its place, or the file."""
    for end in (place + 1 for place, character in enumerate(old) if character == "/"):
        is_same_below = new.endswith(f"/{old[end:]}")
        yield old[:end], new.removesuffix(old[end:]) if is_same_below else new
