"""Finds the commit that a lost commit was rewritten as. A subject alone never makes a match."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from lore_pipelines.decisions.git.history import Commit
from lore_pipelines.decisions.git.repository import Repository
from lore_pipelines.decisions.rewrites.sketches import Sketch, Trace, hash_lines, list_paths
from lore_pipelines.decisions.rewrites.squashes import NAMED_COMMIT, Piece, measure_overlap, split_message

_MOST_PER_CLUE = 30
_MOST_COMPARED = 10
# A person may correct a graph that was built before the rewrite.
_STALE_SECONDS = 3600


class _Candidate:
    """A commit of the present history. What is slow to learn of it is worked out once, if it is needed."""

    def __init__(self, repository: Repository, commit: Commit) -> None:
        self.repository, self.commit = repository, commit
        self.second = int(commit.authored_at.timestamp())
        self.pieces = split_message(commit.message)
        self.named = NAMED_COMMIT.findall(commit.message)

    @cached_property
    def words(self) -> set[str]:
        return set().union(*(piece.words for piece in self.pieces))

    @cached_property
    def files(self) -> set[str]:
        return {change.path for change in self.commit.changes}

    @cached_property
    def lines(self) -> set[int]:
        return hash_lines(self.repository, self.commit)

    @cached_property
    def committed(self) -> int:
        header = self.repository.ask("rev-list", "--timestamp", "--no-walk", self.commit.sha, "--")
        return int(header.partition(" ")[0] or 0)


@dataclass(frozen=True)
class _Likeness:
    """What a candidate has of a lost commit. The shares are from 0 to 1."""

    old: Sketch
    new: _Candidate
    has_time: bool
    """Whether it has the same author and time of writing, or the same day if no more is known."""
    has_subject: bool
    has_file: bool
    body: float
    words: float
    lines: float = 0
    is_alone: bool = False
    """Whether no other candidate has both its time and one of its files."""

    @property
    def is_named(self) -> bool:
        return self.old.sha in self.new.named

    @property
    def is_quoted(self) -> bool:
        return self.has_subject and self.body >= 0.9

    @property
    def score(self) -> float:
        facts = 4 * self.is_named + self.has_time + self.has_file + 2 * self.lines
        return facts + self.has_subject + self.body + self.words

    @property
    def is_contained(self) -> bool:
        """Whether the candidate holds this commit, whichever others it also holds."""
        is_listed = self.is_quoted and len(self.new.pieces) > 1
        return self.is_named or is_listed or (self.has_file and self.lines >= 0.5)

    @property
    def is_match(self) -> bool:
        if self.is_named:
            return True
        if self.old.second is None:
            return self._is_copy_match()
        # A rewrite is committed after its original was written.
        if self.new.committed < self.old.second and not self.has_time:
            return False
        if not self.has_file:
            return self.is_quoted and (self.has_time or self.lines >= 0.5)
        is_alike = self.has_subject or self.words >= 0.5
        return self.has_time or self.is_quoted or self.lines >= (0.5 if is_alike else 0.8)

    def _is_copy_match(self) -> bool:
        """Judges by a correction's copy of the decision, which has only a day, some words and the files."""
        if self.is_quoted and (self.has_time or self.has_file):
            return True
        if not (self.has_time and self.has_file):
            return False
        if self.body >= (0.6 if self.has_subject else 0.95):
            return True
        # Other words may be another commit of that day, unless it is the only one and was rewritten since.
        is_rewritten = self.new.committed > max(self.new.second, self.old.seen_at - _STALE_SECONDS)
        return self.is_alone and is_rewritten and self.words >= 0.25 and self.new.files >= set(self.old.files)

    def to_trace(self) -> Trace:
        is_whole = self.has_time or (self.is_quoted and len(self.new.pieces) == 1)
        share = 1 if is_whole else self.lines * self.old.size / max(len(self.new.lines), 1)
        return Trace(self.old, self.new.commit.sha, min(share, 1))


def find_successors(
    repository: Repository, lost: Collection[Sketch], commits: Sequence[Commit]
) -> dict[str, Trace]:
    """Returns the trace of each lost commit that one of `commits` is a rewrite of, by its hash."""
    by_clue: dict[object, list[_Candidate]] = defaultdict(list)
    for candidate in (_Candidate(repository, commit) for commit in commits):
        commit = candidate.commit
        times = (commit.author, candidate.second), (commit.author, commit.authored_at.date())
        subjects = (piece.subject for piece in candidate.pieces)
        for clue in {*times, *subjects, *candidate.named, *candidate.files}:
            by_clue[clue].append(candidate)
    matches = [best for sketch in lost if (best := _find_best(sketch, by_clue))]
    highest: dict[_Candidate, float] = defaultdict(float)
    for match in matches:
        highest[match.new] = max(highest[match.new], match.score)
    # Several commits become one only by a squash. Otherwise the likest of them is the original.
    return {m.old.sha: m.to_trace() for m in matches if m.is_contained or m.score == highest[m.new]}


def find_copies(lost: Collection[Commit], commits: Sequence[Commit]) -> dict[str, str]:
    """Pairs the commits that a rebase left as they were, which needs no look at their lines."""

    def identify(each: Collection[Commit]) -> dict[object, str]:
        shas = defaultdict(list)
        for commit in each:
            shas[commit.author, commit.authored_at, commit.message, list_paths(commit)].append(commit.sha)
        return {key: found[0] for key, found in shas.items() if len(found) == 1}

    new = identify(commits)
    return {sha: new[key] for key, sha in identify(lost).items() if key in new}


def _find_best(old: Sketch, by_clue: dict[object, list[_Candidate]]) -> _Likeness | None:
    pieces = split_message(old.message)
    clues = [old.sha, (old.author, old.day if old.second is None else old.second), pieces[0].subject]
    near = (each for clue in (*clues, *old.files) for each in by_clue.get(clue, [])[-_MOST_PER_CLUE:])
    others = (each for each in dict.fromkeys(near) if each.commit.sha not in old.twins)
    likest = sorted(_compare(old, pieces, others), key=lambda each: -each.score)[:_MOST_COMPARED]
    is_alone = sum(each.has_time and each.has_file for each in likest) == 1
    likest = [replace(each, is_alone=is_alone) for each in likest]
    if old.lines:
        likest = [replace(e, lines=len(e.new.lines.intersection(old.lines)) / len(old.lines)) for e in likest]
    return next((each for each in sorted(likest, key=lambda each: -each.score) if each.is_match), None)


def _compare(old: Sketch, pieces: Sequence[Piece], candidates: Iterator[_Candidate]) -> Iterator[_Likeness]:
    subject, words = pieces[0].subject, set[str]().union(*(piece.words for piece in pieces))
    body = pieces[0].body_words.union(*(piece.words for piece in pieces[1:]))
    for new in candidates:
        has_time = new.commit.author == old.author and (
            new.commit.authored_at.date() == old.day if old.second is None else new.second == old.second
        )
        has_subject = any(piece.subject == subject for piece in new.pieces)
        # A subject is all that a message without a body can be known by, in a list or with its time.
        is_enough = has_subject and (has_time or len(new.pieces) > 1)
        yield _Likeness(
            old,
            new,
            has_time,
            has_subject,
            has_file=not new.files.isdisjoint(old.files) or (old.second is None and not old.files),
            body=measure_overlap(body, new.words) if body else float(is_enough),
            words=measure_overlap(words, new.words),
        )
