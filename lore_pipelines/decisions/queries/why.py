"""Answers `lore why`: which decisions explain this code?"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from lore_pipelines.ask.findings import Passage
from lore_pipelines.decisions.git.blame import Line, blame_lines, locate_cache
from lore_pipelines.decisions.git.history import look_up_commits
from lore_pipelines.decisions.graph import Decision, SourceKind
from lore_pipelines.decisions.queries.cards import IndexedGraph
from lore_pipelines.decisions.queries.scope import select_repository
from lore_pipelines.decisions.queries.targets import Target, read_lines, resolve_target
from lore_pipelines.decisions.queries.trail import LineCommit, Trail, follow_commit
from lore_pipelines.search.queries import Filters, search_index
from lore_pipelines.text.reasons import Reason, phrase

_MOST_TRAILS = 3
_MOST_COSMETIC_CANDIDATES = 50
_COMMENT_REACH = 12
_CANDIDATES = 200
_PASSAGES = 5
_TRAILING = 5
_COSMETIC = re.compile(
    r"(?i)\b(?:typos?|spelling|whitespace|reformat|formatting|lint|prettier|gofmt|rustfmt|clang-format)\b|^style\b|错别字|格式化"
)


@dataclass(frozen=True)
class Why:
    repository: str
    target: Target
    decisions: tuple[Decision, ...]
    """The decisions in force come first, ordered by how closely they concern the target."""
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


def ask_why(graph: IndexedGraph, text: str, limit: int = 10) -> Why:
    target = resolve_target(graph, text)
    if target.path is not None and target.first_line and target.last_line:
        why = _explain_lines(graph, target, target.path, target.first_line, target.last_line)
    else:
        passages = _find_passages(graph, text) if target.kind == "words" else ()
        decisions = _find_decisions(graph, target, passages)
        trails = _follow_first(graph, decisions)
        why = Why(graph.name, target, tuple(decisions), trails=trails, passages=passages)
    suffix = posixpath.splitext(target.path or "")[1]
    notes = list(why.notes)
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


def _explain_lines(graph: IndexedGraph, target: Target, path: str, first: int, last: int) -> Why:
    repository = graph.repository
    lines = _blame(graph, path, first, last)
    written = _group_by_commit(lines)
    direct = graph.find_decisions(written)
    explained = {sha for decision in direct for sha in decision.commits}
    shas = sorted(written, key=lambda sha: (sha not in explained, -len(written[sha])))

    text = read_lines(repository, path)
    about_file = sorted(graph.find_governing(path), key=lambda decision: _rank_for_path(decision, path))
    comments = [d for d in about_file if any(_is_near(s, path, text, first, last) for s in d.sources)]
    # Decisions with fewer commits come first, so a commit's own reason precedes that of its pull request.
    best_commit = {d.id: min(shas.index(sha) for sha in d.commits if sha in written) for d in direct}
    direct.sort(key=lambda d: (best_commit[d.id], not d.documents, len(d.commits)))
    general = [d for d in about_file if d.documents or d.kind is SourceKind.PERSON]
    replaced = graph.find_decisions(f"before:{decision.id}" for decision in direct)
    decisions = _add_successors(graph, [*comments, *direct, *general, *replaced])

    notes = []
    if not lines or any(line.commit is None for line in lines):
        notes.append(phrase("git has no commit for some of these lines yet."))
    if not (comments or direct) and (others := len(about_file) - len(general)):
        notes.append(
            phrase("`lore why {path}` has {count} more about the rest of the file.", path=path, count=others)
        )
    commits = look_up_commits(repository, shas[:_MOST_TRAILS])
    trails = tuple(follow_commit(graph, commit, decisions, written[commit.sha]) for commit in commits)
    code = text[first - 1].strip()
    return Why(graph.name, target, tuple(decisions), trails=trails, code=code, notes=tuple(notes))


def _blame(graph: IndexedGraph, path: str, first: int, last: int) -> list[Line]:
    """Blames the lines, skipping commits that only tidied them and would hide the real reason."""
    repository = graph.repository
    commit = "HEAD" if repository.is_bare or not (repository.root / path).is_file() else None
    blame = partial(blame_lines, repository, locate_cache(graph.home, graph.name), path, [(first, last)])
    lines = blame(commit)
    commits = look_up_commits(repository, list(_group_by_commit(lines))[:_MOST_COSMETIC_CANDIDATES])
    cosmetic = [each.sha for each in commits if _COSMETIC.search(each.subject)]
    return blame(commit, cosmetic) if cosmetic else lines


def _group_by_commit(lines: Sequence[Line]) -> dict[str, list[int]]:
    """Groups line numbers by commit. Lines without a word count only if there are no others."""
    written = defaultdict(list)
    for line in [line for line in lines if re.search(r"\w", line.text)] or lines:
        if line.commit:
            written[line.commit].append(line.number)
    return dict(written)


def _is_near(source: str, path: str, text: Sequence[str], first: int, last: int) -> bool:
    """Tells whether the source is a comment among the lines, or above them with no blank line between."""
    if not source.startswith(f"comment:{path}:"):
        return False
    line = int(source.rpartition(":")[2])
    return first - _COMMENT_REACH <= line <= last and all(each.strip() for each in text[line : first - 1])
