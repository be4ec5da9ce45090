"""Follows files through renames."""

from collections.abc import Collection, Sequence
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
    edits: int = 0
    deleted_by: set[str] = field(default_factory=set)

    @property
    def path(self) -> str:
        return self.paths[-1]

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


class Lineage:
    """The history of every file. `present` holds the paths that exist at HEAD."""

    def __init__(self, commits: Sequence[Commit], present: Collection[str]) -> None:
        self.present = present
        self._by_path: dict[str, FileHistory] = {}
        self._touched = {commit.sha: self._replay(commit) for commit in commits}
        for path in present:
            # A merge can add or move a file, and a branch can keep one that another branch moved.
            if path not in self._by_path or self._by_path[path].path != path:
                self._add_file(
                    path, commits[-1] if path not in self._by_path else self._by_path[path].first_commit
                )

    def _replay(self, commit: Commit) -> list[FileHistory]:
        """Applies a commit's changes to the histories, and returns the files that it touched."""
        files = []
        for change in commit.changes:
            file = self._by_path.get(change.old_path or change.path)
            if file is None or (change.status == "A" and file.path != change.path):
                file = self._add_file(change.old_path or change.path, commit)
            file.edits += 1
            if change.status == "D":
                file.deleted_by.add(commit.sha)
            files.append(file)
        # Renames are applied last, because a commit can move a file to the path that another file leaves.
        for change, file in zip(commit.changes, files, strict=True):
            if change.old_path:
                file.paths.append(change.path)
                self._by_path[change.path] = file
        return files

    def _add_file(self, path: str, commit: Commit) -> FileHistory:
        origin = f"{path}@{commit.sha}" if path in self._by_path else path
        self._by_path[path] = FileHistory(origin, commit, [path])
        return self._by_path[path]

    def find(self, path: str) -> FileHistory | None:
        """Returns the file that has the path, or that had it last."""
        return self._by_path.get(path)

    def __getitem__(self, path: str) -> FileHistory:
        return self._by_path[path]

    def list_paths(self) -> list[str]:
        """Returns every path that any file has ever had."""
        return list(self._by_path)

    def list_moves(self) -> list[tuple[str, str, str]]:
        """Returns each path of every renamed file, with the file's origin and its latest path."""
        return [(path, file.origin, file.path) for path, file in self._by_path.items() if len(file.paths) > 1]

    def list_touched(self, sha: str) -> list[FileHistory]:
        return self._touched[sha]
