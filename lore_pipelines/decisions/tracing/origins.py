"""Turns what each commit did to each line into one history, and chooses the commit that best explains it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from lore_pipelines.decisions.git.history import Commit
from lore_pipelines.decisions.tracing.changes import Change
from lore_pipelines.decisions.tracing.reverts import has_own_words, list_named_commits, says_it_undoes
from lore_pipelines.decisions.tracing.tracer import Event
from lore_pipelines.decisions.tracing.verdicts import DECISIVE, Verdict

_STRONGEST_FIRST = [Change.REAPPLIED, Change.REVERTED, *Change]


@dataclass(frozen=True)
class Step:
    """What one commit did to the lines in question."""

    commit: Commit
    change: Change
    path: str
    line: int
    code: str
    explained: tuple[int, ...]
    """The lines in question of which it is the origin."""
    is_current: bool
    """Whether it is the origin of a line, or changed a line after that line's origin."""


def tell_history(
    events: Sequence[Event], order: Sequence[str], weights: Mapping[int, float]
) -> tuple[Step | None, list[Step]]:
    """Returns the origin and all steps. `order` has the commits, newest first, and `weights` the lines."""
    places = {sha: place for place, sha in enumerate(order)}
    by_line: dict[int, dict[str, list[Event]]] = defaultdict(lambda: defaultdict(list))
    for event in sorted(events, key=lambda event: (places[event.commit.sha], event.line)):
        by_line[event.asked][event.commit.sha].append(event)
    by_commit: dict[str, list[Event]] = defaultdict(list)
    explained: dict[str, list[int]] = defaultdict(list)
    current = set()
    for asked, groups in sorted(by_line.items()):
        chain = _mark_reverts(_join_pieces(list(groups.values())))
        origin = _choose_origin(chain)
        explained[origin.commit.sha].append(asked)
        current |= {e.commit.sha for e in chain[: chain.index(origin)] if e.verdict.change.matters}
        for event in chain:
            by_commit[event.commit.sha].append(event)
    steps = [
        _make_step(by_commit[sha], explained.get(sha, []), sha in current or sha in explained)
        for sha in order
        if sha in by_commit
    ]
    # `max` keeps the first of equals, which is the oldest.
    best = max(reversed(steps), key=lambda step: sum(weights[n] for n in step.explained), default=None)
    return best, steps


def _join_pieces(groups: Sequence[Sequence[Event]]) -> list[Event]:
    """Makes one event of all that a commit did to the pieces of one line."""
    written = Counter[str]()
    for event in (event for group in groups for event in group if event.verdict.change is Change.WROTE):
        written[event.commit.sha] += len(event.after)
    chain = []
    for group in groups:
        change = min((event.verdict.change for event in group), key=_STRONGEST_FIRST.index)
        force = sum(event.verdict.force for event in group)
        is_part = group is not groups[-1] and written[group[0].commit.sha] < max(written.values(), default=0)
        if change is Change.WROTE and is_part:
            change = Change.CHANGED if force else Change.REWORDED
        before = tuple(text for event in group for text in event.before)
        after = tuple(text for event in group for text in event.after)
        chain.append(replace(group[0], verdict=Verdict(change, force), before=before, after=after))
    return chain


def _mark_reverts(chain: Sequence[Event]) -> list[Event]:
    marked: list[Event] = []
    previous = undone = None
    for event in reversed(chain):
        if event.verdict.change.matters:
            if previous and _undoes(event, previous):
                if previous.verdict.change is Change.REVERTED and _has_new_reason(event, undone):
                    event = replace(event, verdict=Verdict(Change.CHANGED, DECISIVE))
                elif previous.verdict.change is Change.REVERTED:
                    event = replace(event, verdict=replace(event.verdict, change=Change.REAPPLIED))
                elif says_it_undoes(event.commit):
                    event = replace(event, verdict=replace(event.verdict, change=Change.REVERTED))
            elif not event.after and says_it_undoes(event.commit):
                event = replace(event, verdict=replace(event.verdict, change=Change.REVERTED))
            previous, undone = event, previous
        marked.append(event)
    return marked[::-1]


def _has_new_reason(event: Event, undone: Event | None) -> bool:
    """Tells whether a commit that brings a reverted line back is a change of its own, not a retry."""
    commit = event.commit
    is_repeat = undone and undone.commit.subject.partition(" (#")[0] in commit.message
    return has_own_words(replace(commit, message=commit.message.partition("\n")[2])) and not (
        is_repeat or says_it_undoes(commit)
    )


def _undoes(event: Event, earlier: Event) -> bool:
    is_named = earlier.commit.sha.startswith(tuple(list_named_commits(event.commit)))
    return is_named or event.after == earlier.before or not earlier.after or not event.after


def _choose_origin(chain: Sequence[Event]) -> Event:
    """Returns the newest decisive change, or else the first writing.

    A reapply and the revert before it cancel out. So do a revert and what it undid, unless the revert gives
    its own reason for going back to an older value.
    """
    mattering = [event for event in chain if event.verdict.change.matters]
    place = 0
    while place < len(mattering):
        event = mattering[place]
        change = event.verdict.change
        is_explained = change is Change.REVERTED and bool(event.before) and has_own_words(event.commit)
        if change in (Change.REAPPLIED, Change.REVERTED) and not is_explained and place + 2 < len(mattering):
            place += 2
        elif change is Change.WROTE or event.verdict.force >= DECISIVE:
            return event
        else:
            place += 1
    return (mattering or chain)[-1]


def _make_step(events: Sequence[Event], explained: Sequence[int], is_current: bool) -> Step:
    event = min(events, key=lambda event: _STRONGEST_FIRST.index(event.verdict.change))
    change = event.verdict.change
    return Step(event.commit, change, event.path, event.line, event.code, tuple(explained), is_current)
