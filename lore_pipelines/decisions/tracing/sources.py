"""Finds where the tokens that one commit touched were before it."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from lore_pipelines.decisions.git.diffs import FileDiff, Hunk, read_diffs
from lore_pipelines.decisions.git.repository import Repository
from lore_pipelines.decisions.git.versions import (
    compare_versions,
    find_copied_file,
    read_changed_lines,
    read_text,
)
from lore_pipelines.decisions.tracing.alignment import Match, Needle, choose_best
from lore_pipelines.decisions.tracing.versions import Version
from lore_pipelines.errors import InputError

MOST_FILES = 200
"""How many files of one commit are searched for moved lines. Those that lost the most lines come first."""
_LARGEST_FILE = 2_000_000


@dataclass(frozen=True)
class Comparison:
    """A commit, or the work tree if `commit` is None, and one of its parents."""

    repository: Repository
    parent: str
    commit: str | None
    version: Version
    """The file in question, as the commit left it."""
    old_path: str | None

    def find_source(self, needle: Needle, *, is_sweep: bool) -> Match | None:
        """Looks in place, then among the lines that the file lost, then among those that any file lost."""
        best = None
        if self._own:
            old, hunks = self._own
            best = needle.find_in_place(old, hunks, is_sweep=is_sweep)
            if not (best and best.is_sure):
                best = choose_best(best, needle.find_among(old, _list_removed(hunks)))
        if not (best and (best.is_sure or is_sweep)):
            best = choose_best(best, self.find_removed(needle, skipping=self.old_path))
        if not (best and best.is_sure) and self._copied:
            old, hunks = self._copied
            best = choose_best(best, needle.find_in_place(old, hunks))
        if not best and self._own and self.version.is_prose:
            # A passage that a document repeats, as in an appendix, is explained by its first statement.
            old = self._own[0]
            copy = needle.find_among(old, range(1, len(old.lines) + 1))
            best = copy if copy and copy.likeness == 1 and copy.context >= 0.3 else None
        return best

    def find_removed(self, needle: Needle, skipping: str | None = None) -> Match | None:
        others = ((old, lines) for old, lines in self._losses if old.path != skipping)
        return choose_best(*(needle.find_among(old, lines) for old, lines in others))

    @cached_property
    def changed_lines(self) -> tuple[str, str]:
        if self.commit:
            return read_changed_lines(self.repository, self.parent, self.commit)
        old, hunks = self._own or (self.version, [])
        removed = (old.lines[number - 1] for number in _list_removed(hunks))
        added = (self.version.lines[number - 1] for hunk in hunks for number in hunk.added)
        return "\n".join(removed), "\n".join(added)

    @cached_property
    def _own(self) -> tuple[Version, list[Hunk]] | None:
        return self._compare(self.old_path) if self.old_path else None

    @cached_property
    def _copied(self) -> tuple[Version, list[Hunk]] | None:
        if self.old_path or not self.commit:
            return None
        path = find_copied_file(self.repository, self.parent, self.commit, self.version.path)
        return self._compare(path) if path else None

    def _compare(self, path: str) -> tuple[Version, list[Hunk]]:
        old = Version(path, read_text(self.repository, self.parent, path), is_prose=self.version.is_prose)
        return old, compare_versions(self.repository, self.parent, path, self.commit, self.version.path)

    @cached_property
    def _losses(self) -> list[tuple[Version, Collection[int]]]:
        """The files from which the commit removed lines, with those lines. A partial clone may lack them."""
        with suppress(InputError):
            diffs = read_diffs(self.repository, self.parent, self.commit) if self.commit else []
            return list(self._read_losses(diffs))
        return []

    def _read_losses(self, diffs: Sequence[FileDiff]) -> Iterator[tuple[Version, Collection[int]]]:
        losses = [(diff, lines) for diff in diffs if (lines := _list_removed(diff.hunks))]
        losses = sorted(losses, key=lambda loss: -len(loss[1]))[:MOST_FILES]
        blobs = self.repository.read_blobs([diff.old_blob or "" for diff, _ in losses])
        for (diff, lines), blob in zip(losses, blobs, strict=True):
            if len(blob) <= _LARGEST_FILE:
                text = blob.decode(errors="replace")
                yield Version(diff.old_path, text, is_prose=self.version.is_prose), lines


def _list_removed(hunks: Sequence[Hunk]) -> Collection[int]:
    return dict.fromkeys(number for hunk in hunks for number in hunk.removed)
