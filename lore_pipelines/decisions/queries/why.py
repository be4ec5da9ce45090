"""Answers `lore why`: which decisions explain this code?"""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from lore_pipelines.ask.findings import Passage
from lore_pipelines.decisions.git.blame import locate_cache
from lore_pipelines.decisions.git.history import look_up_commits
from lore_pipelines.decisions.git.versions import choose_version, compare_versions, find_old_line
from lore_pipelines.decisions.graph import Decision, SourceKind
from lore_pipelines.decisions.queries.cards import IndexedGraph
from lore_pipelines.decisions.queries.scope import select_repository
from lore_pipelines.decisions.queries.targets import HASH, Target, read_lines, resolve_target
from lore_pipelines.decisions.queries.trail import LineCommit, Trail, follow_commit, summarise_step
from lore_pipelines.decisions.tracing.comments import find_comment
from lore_pipelines.decisions.tracing.history import History, trace_lines
from lore_pipelines.search.queries import Filters, search_index
from lore_pipelines.text.limits import check_length
from lore_pipelines.text.reasons import Reason, phrase
from lore_pipelines.tracker.cards import PROJECT

_MOST_TRAILS = 3
_COMMENT_REACH = 12
_CANDIDATES = 200
_PASSAGES = 5
_TRAILING = 5


@dataclass(frozen=True)
class Why:
    repository: str
    target: Target
    decisions: tuple[Decision, ...]
    """The decisions in force come first, ordered by how closely they concern the target. A commit's own
    come before their successors."""
    total: int = 0
    """The number of decisions before the limit was applied."""
    trails: tuple[Trail, ...] = ()
    code: str | None = None
    """The first line that was asked about."""
    conventions: tuple[Decision, ...] = ()
    """The conventions for all files with the target's suffix."""
    notes: tuple[Reason, ...] = ()
    passages: tuple[Passage, ...] = ()
    """For words: what `lore ask` finds in the repository and its tracker."""
    origin: LineCommit | None = None
    """For lines: the commit that brought what they do today."""
    history: tuple[LineCommit, ...] = ()
    """For lines: the commits that touched them, newest first. The origin is one of them."""
    comment: str | None = None
    """For lines: the comment above or beside them, or a function's docstring."""
    successors: tuple[str, ...] = ()
    """For a commit: the IDs of the `decisions` that it did not make, and that later replaced its own."""

    def list_later_changes(self) -> list[LineCommit]:
        """Returns the commits after the origin that changed what the lines do or say, newest first."""
        later = self.history[: self.history.index(self.origin)] if self.origin else ()
        return [commit for commit in later if commit.matters]


def ask_why(graph: IndexedGraph, text: str, limit: int = 10) -> Why:
    check_length("query", text)
    target = resolve_target(graph, text)
    if target.path is not None and target.first_line and target.last_line:
        why = _explain_lines(graph, target, target.path, target.first_line, target.last_line)
    elif target.commit:
        why = _explain_commit(graph, target, target.commit)
    else:
        passages = _find_passages(graph, text) if target.kind == "words" else ()
        decisions = _find_decisions(graph, target, passages)
        trails = _follow_first(graph, decisions)
        why = Why(graph.name, target, tuple(decisions), trails=trails, passages=passages)
    suffix = posixpath.splitext(target.path or "")[1]
    notes = list(why.notes)
    if target.kind == "words" and HASH.fullmatch(text) and not text.isalpha():
        notes.append(phrase("{repository} has no commit {sha}", repository=graph.name, sha=text))
    if graph.is_behind:
        notes.append(
            phrase("The graph was made at another commit. `lore decisions extract` brings it up to date.")
        )
    if graph.summary.shallow:
        notes.append(
            phrase(
                "This is a shallow clone, so older reasons are missing. `git fetch --unshallow` gets them."
            )
        )
    if not graph.summary.tracker and graph.home.index.list_cards(PROJECT):
        notes.append(
            phrase(
                "This repository is paired with no tracker, so its issues and reviews are missing. "
                "To pair it, run `lore source add git FOLDER --project TRACKER`, then `lore run`."
            )
        )
    return replace(
        why,
        decisions=why.decisions[:limit],
        total=len(why.decisions),
        conventions=tuple(graph.find_decisions([f"suffix:{suffix}"])),
        notes=tuple(notes),
    )


def _find_passages(graph: IndexedGraph, text: str) -> tuple[Passage, ...]:
    # Only words need NumPy and the encoder, and a question about a line must not wait for them.
    from lore_pipelines.ask.queries import find_passages

    if not any(map(str.isalnum, text)):
        return ()
    return find_passages(graph.home, text, select_repository(graph.summary), _PASSAGES).passages


def _find_decisions(graph: IndexedGraph, target: Target, passages: Sequence[Passage]) -> list[Decision]:
    if target.kind == "decision":
        return [graph.get_decision(target.text)]
    if target.path is None:
        return _add_successors(graph, [*_list_told(graph, passages), *_search(graph, target.text)])
    path = target.path
    return _add_successors(graph, sorted(graph.find_governing(path), key=lambda d: _rank_for_path(d, path)))


def _rank_for_path(decision: Decision, path: str) -> tuple[object, ...]:
    is_named = path in (*decision.affects.files, *decision.affects.removed_files, *decision.documents)
    is_policy = bool(decision.documents or decision.review)
    # A change to one file says more about it than a change to five.
    focus = decision.confidence - 4 * min(len(decision.affects.files), 6)
    day = decision.date.toordinal() if decision.date else 0
    return not is_named, not is_policy, decision.kind.tier > 2, -focus, -day


def _add_successors(graph: IndexedGraph, decisions: Sequence[Decision]) -> list[Decision]:
    """Adds the successors of superseded decisions, and puts the decisions in force first."""
    found = {decision.id: decision for decision in decisions}
    while missing := {d.superseded_by for d in found.values() if d.superseded_by} - found.keys():
        found |= {decision.id: decision for decision in graph.find_decisions(missing)}
    return sorted(found.values(), key=lambda decision: not decision.is_in_force)


def _list_told(graph: IndexedGraph, passages: Sequence[Passage]) -> Iterator[Decision]:
    """Yields the decisions among the passages, and those that their commits made, unless they trail far."""
    for passage in (each for each in passages if each.score >= passages[0].score - _TRAILING):
        yield from graph.find_decisions(each.id for each in (passage, *passage.story))


def _search(graph: IndexedGraph, text: str) -> list[Decision]:
    """Returns the decisions that have all the words."""
    results = search_index(graph.home, text, Filters(kinds=["decision"], project=graph.name), _CANDIDATES)
    places = {result.id: place for place, result in enumerate(results)}
    return sorted(graph.find_decisions(places), key=lambda decision: places[decision.id])


def _follow_first(graph: IndexedGraph, decisions: Sequence[Decision]) -> tuple[Trail, ...]:
    """Returns the trail of the first decision, if it leads to an issue, a thread or a mail."""
    if not (decisions and graph.folder.exists()):
        return ()
    best = decisions[0]
    shas = [sha for sha in best.commits if f"commit:{sha}" in best.sources][:1] or best.commits[-1:]
    commits = look_up_commits(graph.repository, [sha for sha in shas if graph.repository.resolve(sha)])
    trails = (follow_commit(graph, commit, decisions) for commit in commits)
    return tuple(trail for trail in trails if trail.issues or trail.thread or trail.mail)


def _explain_commit(graph: IndexedGraph, target: Target, sha: str) -> Why:
    (commit,) = look_up_commits(graph.repository, [sha])
    own = sorted(graph.find_decisions([sha]), key=lambda d: (not d.documents, len(d.commits)))
    own.sort(key=lambda decision: not decision.is_in_force)
    later = [decision for decision in _add_successors(graph, own) if decision not in own]
    return Why(
        graph.name,
        target,
        (*own, *later),
        trails=(follow_commit(graph, commit, own),),
        successors=tuple(decision.id for decision in later),
    )


def _explain_lines(graph: IndexedGraph, target: Target, path: str, first: int, last: int) -> Why:
    text = read_lines(graph.repository, path)
    cache = locate_cache(graph.home, graph.name)
    history = trace_lines(graph.repository, cache, path, first, last, is_definition=target.kind == "function")
    about_file = sorted(graph.find_governing(path), key=lambda decision: _rank_for_path(decision, path))
    comments = [d for d in about_file if any(_is_near(s, path, text, first, last) for s in d.sources)]
    current, earlier = _find_carried_out(graph, history)
    direct = [*current, *_select_anchored(graph, about_file, path, first, last)]
    general = [d for d in about_file if d.documents or d.kind is SourceKind.PERSON]
    replaced = graph.find_decisions(f"before:{decision.id}" for decision in direct)
    decisions = _add_successors(graph, [*comments, *direct, *general, *earlier, *replaced])

    notes = list(history.notes)
    if not (comments or direct) and (others := len({d.id for d in about_file} - {d.id for d in decisions})):
        notes.append(
            phrase("`lore why {path}` has {count} more about the rest of the file.", path=path, count=others)
        )
    origins = [step for step in history.rank_steps() if step.explained][:_MOST_TRAILS]
    return Why(
        graph.name,
        target,
        tuple(decisions),
        trails=tuple(follow_commit(graph, step.commit, decisions, step.explained) for step in origins),
        code=text[first - 1].strip(),
        notes=tuple(notes),
        origin=summarise_step(graph, history.origin) if history.origin else None,
        history=tuple(summarise_step(graph, step) for step in history.steps),
        comment=find_comment(path, text, first, last),
    )


def _find_carried_out(graph: IndexedGraph, history: History) -> tuple[list[Decision], list[Decision]]:
    """Returns the decisions of the commits that made the lines what they are, and of those before them."""
    steps = [step for step in history.rank_steps() if step.is_current or step.change.matters]
    places = {step.commit.sha: place for place, step in enumerate(steps)}
    found = graph.find_decisions(places)
    best = {d.id: min(places[sha] for sha in d.commits if sha in places) for d in found}
    # Decisions with fewer commits come first, so a commit's own reason precedes that of its pull request.
    found.sort(key=lambda d: (best[d.id], not d.documents, len(d.commits)))
    current = [decision for decision in found if steps[best[decision.id]].is_current]
    return current, found[len(current) :]


def _select_anchored(
    graph: IndexedGraph, decisions: Sequence[Decision], path: str, first: int, last: int
) -> list[Decision]:
    """Returns the decisions that hold on to any of the lines. Anchors are lines of the graph's head."""
    spans = [(decision, span) for decision in decisions for span in decision.anchors if span.path == path]
    if not (spans and graph.summary.head):
        return []
    repository = graph.repository
    hunks = compare_versions(repository, graph.summary.head, path, choose_version(repository, path), path)
    lines = [find_old_line(hunks, number) for number in range(first, last + 1)]
    kept = [line for line in lines if line]
    return [d for d, span in spans if kept and span.first_line <= kept[-1] and kept[0] <= span.last_line]


def _is_near(source: str, path: str, text: Sequence[str], first: int, last: int) -> bool:
    """Tells whether the source is a comment among the lines, or above them with no blank line between."""
    if not source.startswith(f"comment:{path}:"):
        return False
    line = int(source.rpartition(":")[2])
    return first - _COMMENT_REACH <= line <= last and all(each.strip() for each in text[line : first - 1])
