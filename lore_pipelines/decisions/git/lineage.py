"""Follows files through renames."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from lore_pipelines.decisions.git.history import Commit


@dataclass(eq=False)
class FileHistory:
    """One file, with all the paths that it has had."""

    origin: str
    """The first path, plus the first commit if an earlier file had that path. IDs are made from it."""
    first_commit: Commit
    paths: list[str]
    """The paths in the order in which the file had them."""
    deleted_by: set[str] = field(default_factory=set)

    @property
    def path(self) -> str:
        return self.paths[-1]

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


class Lineage:
    """The history of every file. `present` holds the paths that exist at HEAD.

    `commits` ends with HEAD, and may leave out a commit that only edits files that an earlier one changed.
    `positions` gives the order of all commits.
    """

    def __init__(
        self, commits: Sequence[Commit], present: Collection[str], positions: Mapping[str, int]
    ) -> None:
        self.present, self._positions = present, positions
        self._by_path: dict[str, FileHistory] = {}
        # For each path, the files that have had it, by the position of the first commit that sees them there.
        self._holders: dict[str, dict[int, FileHistory]] = defaultdict(dict)
        for commit in commits:
            self._replay(commit)
        for path in present:
            # A merge can add or move a file, and a branch can keep one that another branch moved.
            if path not in self._by_path or self._by_path[path].path != path:
                first = self._by_path[path].first_commit if path in self._by_path else commits[-1]
                self._add_file(path, first, len(positions))

    def _replay(self, commit: Commit) -> None:
        position, files = self._positions[commit.sha], []
        for change in commit.changes:
            file = self._by_path.get(change.old_path or change.path)
            if file is None or (change.status == "A" and file.path != change.path):
                file = self._add_file(change.old_path or change.path, commit, position)
            if change.status == "D":
                file.deleted_by.add(commit.sha)
            files.append(file)
        # Renames are applied last, because a commit can move a file to the path that another file leaves.
        for change, file in zip(commit.changes, files, strict=True):
            if change.old_path:
                file.paths.append(change.path)
                self._by_path[change.path] = self._holders[change.path][position + 1] = file

    def _add_file(self, path: str, commit: Commit, since: int) -> FileHistory:
        origin = f"{path}@{commit.sha}" if path in self._by_path else path
        self._by_path[path] = self._holders[path][since] = FileHistory(origin, commit, [path])
        return self._by_path[path]

    def find(self, path: str) -> FileHistory | None:
        """Returns the file that has the path, or that had it last."""
        return self._by_path.get(path)

    def __getitem__(self, path: str) -> FileHistory:
        return self._by_path[path]

    def list_paths(self) -> list[str]:
        """Returns every path that any file has ever had."""
        return list(self._by_path)

    def list_holders(self) -> list[tuple[str, int, FileHistory]]:
        """Returns each path with each file that has had it, and the position from which the file had it."""
        return [(path, *holder) for path, holders in self._holders.items() for holder in holders.items()]

    def list_touched(self, commit: Commit) -> list[FileHistory]:
        """Returns the file of each of the commit's changes."""
        position = self._positions[commit.sha]
        holders = (self._holders[change.old_path or change.path] for change in commit.changes)
        return [files[max(since for since in files if since <= position)] for files in holders]

    def map_moves(self, commits: Sequence[Commit]) -> dict[str, str]:
        """Maps each path from which one of the commits moved a file to that file's latest path."""
        return {
            change.old_path: file.path
            for commit in reversed(commits)
            for change, file in zip(commit.changes, self.list_touched(commit), strict=True)
            if change.old_path
        }
