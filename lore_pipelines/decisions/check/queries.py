"""Finds the decisions in force that a change or a plan touches."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from lore_pipelines.decisions.check import rules
from lore_pipelines.decisions.check.changes import Change
from lore_pipelines.decisions.check.comparison import Comparison, Version
from lore_pipelines.decisions.check.rules import Anchored, Touch
from lore_pipelines.decisions.graph import Decision, SourceKind, Status
from lore_pipelines.decisions.parsers.trailers import list_named_decisions
from lore_pipelines.decisions.queries.cards import CardKind, IndexedGraph, qualify
from lore_pipelines.storage.json_records import decode_record


@dataclass(frozen=True)
class Check:
    change: str
    paths: tuple[str, ...]
    decisions: tuple[Decision, ...]
    """The decisions in force, with the highest confidence first."""
    touched: dict[str, tuple[str, ...]]
    """For each decision's ID, the changed paths that it governs."""
    lines: dict[str, tuple[Touch, ...]] = field(default_factory=dict)
    """For each decision's ID, where the change touches it. A plan has no lines."""
    acknowledged: tuple[Decision, ...] = ()
    """The decisions that it touches too, but that one of its messages names in a trailer."""
    unchecked: tuple[Decision, ...] = ()
    """The decisions about its files whose lines are unknown, because the clone is partial."""


def check_change(graph: IndexedGraph, change: Change, min_confidence: int) -> Check:
    follow = cache(lambda path: graph.find_new_path(path) or path)
    paths = {*change.paths, *map(follow, change.paths)}
    keys = (qualify(graph.name, path) for path in ((*paths, rules.UNREAD) if change.base else ()))
    anchored = [
        decode_record(Anchored, body) for body in graph.home.index.find_cards(CardKind.IMPRINT, *keys)
    ]
    by_source = {each.imprint.key: each for each in anchored}
    found = [*graph.find_governing(*paths), *graph.find_decisions(each.imprint.commit for each in anchored)]
    comparison = None
    if change.base:
        old, new = (Version(graph.repository, end) for end in (change.base, change.tip))
        comparison = Comparison(old, new, change.paths)

    decisions, touched, lines, acknowledged, unchecked = [], {}, {}, [], []
    unread = {each.imprint.key for each in anchored if each.imprint.is_unread}
    for decision in sorted({each.id: each for each in found}.values(), key=lambda d: (-d.confidence, d.id)):
        # A change is not held to the decisions that it makes itself.
        is_own = decision.commits and decision.commits[0] in change.commits
        may_hold = decision.is_in_force or (decision.is_code_gone and comparison)
        if is_own or not may_hold or decision.confidence < min_confidence:
            continue
        governed = [
            path for path in change.paths if _governs(decision, path) or _governs(decision, follow(path))
        ]
        touches = (
            tuple(_list_touches(comparison, decision, governed, by_source, follow)) if comparison else ()
        )
        if touches and _is_acknowledged(decision, change.messages):
            acknowledged.append(decision)
        elif touches or (governed and not comparison):
            decisions.append(_as_before(decision))
            touched[decision.id] = tuple(dict.fromkeys(touch.path for touch in touches) or governed)
            lines[decision.id] = touches
        elif governed and decision.source in unread:
            unchecked.append(decision)
    return Check(
        change.description,
        change.paths,
        tuple(decisions),
        touched,
        lines,
        tuple(acknowledged),
        tuple(unchecked),
    )


def _as_before(decision: Decision) -> Decision:
    """Returns the decision as it stood before the change, which may be the one that ended it."""
    if not decision.is_code_gone:
        return decision
    return replace(decision, status=Status.ACTIVE, superseded_by=None, is_code_gone=False)


def _governs(decision: Decision, path: str) -> bool:
    named = (*decision.documents, *decision.affects.removed_files, *(span.path for span in decision.anchors))
    return decision.governs(path) or any(each == path or each.startswith(f"{path}/") for each in named)


def _list_touches(
    comparison: Comparison,
    decision: Decision,
    governed: Sequence[str],
    anchored: Mapping[str, Anchored],
    follow: Callable[[str], str],
) -> Iterator[Touch]:
    own = next(filter(None, map(anchored.get, decision.sources)), None)
    # A decision that a person vouches for governs its files if it has no lines, as when they named the files.
    if decision.is_mined and (decision.surviving_share is not None or not decision.review):
        yield from rules.touch_lines(comparison, decision, own, follow) if own else ()
        return
    by_kind = {SourceKind.COMMENT: rules.touch_comment, SourceKind.CONFIG: rules.touch_setting}
    for path in governed:
        is_stated_here = f":{follow(path)}" in decision.source
        rule = by_kind.get(decision.kind, rules.touch_file) if is_stated_here else rules.touch_file
        yield from rule(comparison, decision, path)


def _is_acknowledged(decision: Decision, messages: str) -> bool:
    return any(id in (decision.id, *decision.aliases) for _, id in list_named_decisions(messages))
