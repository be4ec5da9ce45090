"""Walks back from some lines to the commits that wrote them.

`git blame` finds the last commit that touched a line. The line's tokens are then found in that commit's
parent, and blamed again there. Tokens are followed rather than lines, so that re-wrapping mixes nothing in.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path

from lore_pipelines.decisions.git.blame import Touch, find_last_touches
from lore_pipelines.decisions.git.history import Commit, look_up_commits
from lore_pipelines.decisions.git.repository import Repository
from lore_pipelines.decisions.git.versions import read_text
from lore_pipelines.decisions.tracing.alignment import Match, Needle
from lore_pipelines.decisions.tracing.changes import Change
from lore_pipelines.decisions.tracing.code_edits import judge_code
from lore_pipelines.decisions.tracing.evidence import Evidence
from lore_pipelines.decisions.tracing.layout_edits import judge_layout, name_harmless_change
from lore_pipelines.decisions.tracing.prose_edits import judge_prose
from lore_pipelines.decisions.tracing.removals import Removals
from lore_pipelines.decisions.tracing.shortcuts import skip_unchanged
from lore_pipelines.decisions.tracing.sources import Comparison
from lore_pipelines.decisions.tracing.verdicts import Verdict
from lore_pipelines.decisions.tracing.versions import Token, Version, list_texts

MOST_STEPS = 60
"""How many commits are examined for one question, each counted once for each file."""
_IGNORE_FILE = ".git-blame-ignore-revs"


@dataclass(frozen=True)
class Piece:
    """Some consecutive tokens of one line, which later became all or part of the line `asked`."""

    asked: int
    line: int
    start: int
    stop: int


@dataclass(frozen=True)
class Event:
    """What one commit did to one piece."""

    commit: Commit
    asked: int
    path: str
    line: int
    code: str
    verdict: Verdict
    before: tuple[str, ...]
    after: tuple[str, ...]


@dataclass
class Trace:
    events: list[Event] = field(default_factory=list)
    uncommitted: set[int] = field(default_factory=set)
    """The lines in question that are new or edited in the work tree."""
    is_cut_short: bool = False
    lacks_content: bool = False
    """Whether git could not read an older version, as in a shallow or partial clone."""


class Tracer:
    """Traces lines of `version`, which is the file at `commit`, or in the work tree if that is None."""

    def __init__(self, repository: Repository, cache: Path, version: Version, commit: str | None) -> None:
        self._repository, self._cache, self._version, self._start = repository, cache, version, commit
        self._trace = Trace()
        self._waiting: dict[Touch, list[Piece]] = defaultdict(list)

    def trace(self, numbers: Sequence[int]) -> Trace:
        pieces = [Piece(number, number, 0, len(self._version.split_line(number))) for number in numbers]
        self._blame(self._start, self._version, pieces)
        for _ in range(MOST_STEPS):
            if self._waiting:
                # The newest goes first, so that pieces that meet in an older commit take one step.
                touch = max(self._waiting, key=lambda each: (each.commit is None, each.committed_at))
                self._examine(touch, list(dict.fromkeys(self._waiting.pop(touch))))
        self._trace.is_cut_short = bool(self._waiting)
        return self._trace

    def _blame(self, commit: str | None, version: Version, pieces: Sequence[Piece]) -> None:
        path, numbers = version.path, sorted({piece.line for piece in pieces})
        start, places = skip_unchanged(self._repository, self._cache, commit, version, numbers)
        touches = find_last_touches(self._repository, self._cache, path, places.values(), start)
        for piece in pieces:
            if touch := touches.get(places[piece.line]):
                self._waiting[replace(touch, line=0)].append(replace(piece, line=touch.line))
            elif commit or read_text(self._repository, "HEAD", path):
                self._trace.lacks_content = True
            else:
                self._trace.uncommitted.add(piece.asked)

    def _examine(self, touch: Touch, pieces: Sequence[Piece]) -> None:
        repository = self._repository
        commit = next(look_up_commits(repository, [touch.commit])) if touch.commit else None
        new = self._version
        if commit:
            new = Version(touch.path, read_text(repository, commit.sha, touch.path), is_prose=new.is_prose)
        parents = commit.parents if commit else ("HEAD",)
        self._trace.lacks_content |= repository.is_shallow and not parents
        comparisons = [Comparison(repository, each, touch.commit, new, touch.old_path) for each in parents]
        is_sweep = bool(commit and commit.sha.startswith(self._ignored))
        removals = Removals(repository, self._cache, commit, new, touch.old_path)
        older: dict[tuple[str, str], list[Piece]] = defaultdict(list)
        versions: dict[tuple[str, str], Version] = {}
        for piece in pieces:
            tokens = new.split_line(piece.line)[piece.start : piece.stop]
            if not tokens:
                # An edit elsewhere, such as one that closes a comment, changed how the line reads.
                if commit:
                    self._record(commit, piece, new, Verdict(Change.WROTE), (), ())
                continue
            needle = Needle(new, tokens)
            found = [(m, each) for each in comparisons if (m := each.find_source(needle, is_sweep=is_sweep))]
            match, comparison = max(found, key=lambda each: each[0].score, default=(None, None))
            verdict = self._judge(piece, new, tokens, match, comparison, is_sweep)
            if not commit:
                self._trace.uncommitted.add(piece.asked)
            # A commit that edited only the rest of the line did nothing to this piece.
            elif verdict.change is not Change.FORMATTED or tokens == new.split_line(piece.line):
                self._record(commit, piece, new, verdict, match.tokens if match else (), tokens)
            if not match and (removal := removals.find_removal(needle)):
                remover, match, comparison = removal
                self._record(remover, piece, new, Verdict(Change.CHANGED), match.tokens, ())
            if match and comparison:
                versions[comparison.parent, match.version.path] = match.version
                older[comparison.parent, match.version.path] += _cut_pieces(piece.asked, match.tokens)
        for (parent, path), each in older.items():
            self._blame(parent, versions[parent, path], each)

    def _record(
        self,
        commit: Commit,
        piece: Piece,
        version: Version,
        verdict: Verdict,
        before: Sequence[Token],
        after: Sequence[Token],
    ) -> None:
        code = "".join(version.lines[piece.line - 1 : piece.line]).strip()
        texts = tuple(list_texts(before)), tuple(list_texts(after))
        self._trace.events.append(Event(commit, piece.asked, version.path, piece.line, code, verdict, *texts))

    def _judge(
        self,
        piece: Piece,
        new: Version,
        tokens: Sequence[Token],
        match: Match | None,
        comparison: Comparison | None,
        is_sweep: bool,
    ) -> Verdict:
        before, after = list_texts(match.tokens if match else ()), list_texts(tokens)
        if match and is_sweep:
            return Verdict(name_harmless_change(new, piece.line, match))
        if match and before == after:
            return judge_layout(new, piece.line, match)
        evidence = Evidence(
            match.version.text if match else "",
            new.text,
            lambda: comparison.changed_lines if comparison else ("", ""),
        )
        if new.is_prose:
            verdict = judge_prose(before, after, evidence, list_texts(self._version.split_line(piece.asked)))
        else:
            verdict = judge_code(before, after, evidence)
        return verdict if match else replace(verdict, change=Change.WROTE)

    @cached_property
    def _ignored(self) -> tuple[str, ...]:
        """The commits that the project itself lists as changing nothing."""
        repository = self._repository
        configured = repository.ask("config", "--get-all", "blame.ignoreRevsFile").splitlines()
        texts = []
        for path in dict.fromkeys([_IGNORE_FILE, *configured]):
            file = repository.root / path
            is_here = file.is_file() and file.resolve().is_relative_to(repository.root)
            texts.append(read_text(repository, None if is_here else "HEAD", path))
        return tuple(sha.lower() for sha in re.findall(r"(?im)^[ \t]*([0-9a-f]{7,64})\b", "\n".join(texts)))


def _cut_pieces(asked: int, tokens: Sequence[Token]) -> Iterator[Piece]:
    for line, group in groupby(tokens, key=lambda token: token.line):
        places = [token.place for token in group]
        yield Piece(asked, line, places[0], places[-1] + 1)
