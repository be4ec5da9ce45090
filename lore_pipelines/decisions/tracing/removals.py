"""Finds the commit that removed the lines that a later commit brings back."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lore_pipelines.decisions.git.history import Commit, list_file_commits, look_up_commits
from lore_pipelines.decisions.git.repository import Repository
from lore_pipelines.decisions.tracing.alignment import Match, Needle
from lore_pipelines.decisions.tracing.reverts import list_named_commits, says_it_undoes
from lore_pipelines.decisions.tracing.sources import Comparison
from lore_pipelines.decisions.tracing.versions import Version

_RECENT = 30
"""How many commits of a file are searched for a revert that removed what a later commit adds."""


@dataclass(frozen=True)
class Removals:
    """The commits whose removal of lines `commit` may undo: those that it names, and recent reverts."""

    repository: Repository
    cache: Path
    commit: Commit | None
    version: Version
    old_path: str | None

    def find_removal(self, needle: Needle) -> tuple[Commit, Match, Comparison] | None:
        for commit, comparison in self._comparisons:
            match = comparison.find_removed(needle)
            if match and match.likeness >= 0.9 and (match.context >= 0.4 or match.version.path == self._path):
                return commit, match, comparison
        return None

    @property
    def _path(self) -> str:
        return self.old_path or self.version.path

    @cached_property
    def _comparisons(self) -> list[tuple[Commit, Comparison]]:
        repository, commit = self.repository, self.commit
        if not (commit and commit.parents):
            return []
        parent = commit.parents[0]
        named = [sha for sha in map(repository.resolve, list_named_commits(commit)[:3]) if sha]
        named = [sha for sha in named if repository.ask("merge-base", sha, parent) == sha]
        recent = list_file_commits(repository, self.cache, parent, self._path, _RECENT)
        candidates = [
            each
            for place, each in enumerate(look_up_commits(repository, list(dict.fromkeys([*named, *recent]))))
            if each.parents
            and (each.sha in named or says_it_undoes(each) or (place < 3 and says_it_undoes(commit)))
        ]
        return [
            (each, Comparison(repository, each.parents[0], each.sha, self.version, None))
            for each in candidates[:4]
        ]
