"""Classifies paths, and finds the files that a text or a change is about."""

import re
from collections import defaultdict
from collections.abc import Sequence
from enum import StrEnum
from functools import cache

from lore_pipelines.decisions.git.history import Commit
from lore_pipelines.decisions.git.lineage import FileHistory, Lineage
from lore_pipelines.decisions.graph import list_folders
from lore_pipelines.decisions.parsers.keywords import compile_group

FOCUSED_CHANGE_FILES = 5
"""A change to more files than this is seldom about each of them."""

_PATH = re.compile(r"(?<![\w.@-])[\w.@-]*\w[./][\w./@-]*|(?<=`)[\w-]+(?=`)|\b[A-Z][a-z]+file\b", re.ASCII)


@cache
def matches_kind(kind: str, name: str) -> bool:
    """Tells whether a file or folder name is of a kind that keywords.toml lists under `paths`."""
    return bool(compile_group("paths")[kind].fullmatch(name))


def lies_in(kind: str, path: str) -> bool:
    return any(matches_kind(kind, folder) for folder in path.split("/")[:-1])


class PathResolver:
    """Resolves the paths in a text or a commit to the files' latest paths."""

    def __init__(self, lineage: Lineage) -> None:
        self.lineage = lineage
        self._by_name: dict[str, set[FileHistory]] = defaultdict(set)
        self._folders = {folder for path in lineage.list_paths() for folder in list_folders(path)}
        for path in lineage.list_paths():
            self._by_name[path.rpartition("/")[2]].add(lineage[path])

    def find_named(self, text: str) -> list[str]:
        """Returns the files and folders that a text names, by a path or by the unique end of one."""
        without_hosts = re.sub(r"://\S{1,200}?/blob/[^/]+/", " ", text)
        found = map(self._resolve, _PATH.findall(without_hosts))
        return sorted({path for path in found if path})

    def _resolve(self, word: str) -> str | None:
        path = re.sub(r"^(?:\.*/)+", "", word).rstrip("./")
        if file := self.lineage.find(path):
            return file.path
        if "/" in word and f"{path}/" in self._folders:
            return f"{path}/"
        files = self._by_name.get(path.rpartition("/")[2], ()) if "." in path else ()
        fitting = [file for file in files if any(name.endswith(f"/{path}") for name in file.paths)]
        return fitting[0].path if len(fitting) == 1 else None

    def find_governed(self, commits: Sequence[Commit], text: str) -> tuple[str, ...]:
        """Returns all files of a small change. Of a large one, returns those that it names or creates."""
        shas = {commit.sha for commit in commits}
        files = {file for commit in commits for file in self.lineage.list_touched(commit)}
        files = {file for file in files if not matches_kind("incidental", file.name)}
        if len(files) > FOCUSED_CHANGE_FILES:
            words = set(re.findall(r"[\w-]+", text.partition("\n")[0].lower()))
            named = {file for file in files if file.name in text}
            titled = {file for file in files if file.name.partition(".")[0].lower() in words}
            created = {file for file in files if file.first_commit.sha in shas and file.first_commit.parents}
            files = named.union(*(group for group in (titled, created) if len(group) <= FOCUSED_CHANGE_FILES))
        # A file that the change itself deleted is not code that went missing afterwards.
        return tuple(sorted({file.path for file in files if file.deleted_by.isdisjoint(shas)}))


class Role(StrEnum):
    """What a file is for."""

    PRODUCT = "product"
    MANIFEST = "manifest"
    TEST = "test"
    AUTOMATION = "automation"
    MANUAL = "manual"
    INCIDENTAL = "incidental"


def classify_path(path: str) -> Role:
    """Tells a file's role from its path. A specification or a decision record is a product, not a manual."""
    name = path.rpartition("/")[2]
    if matches_kind("incidental", name):
        return Role.INCIDENTAL
    for role in (Role.TEST, Role.AUTOMATION, Role.MANUAL):
        if matches_kind(f"{role}_files", name) or lies_in(f"{role}_folders", path):
            is_normative = any(
                matches_kind(kind, part) for part in path.split("/") for kind in ("specifications", "records")
            )
            return Role.PRODUCT if role is Role.MANUAL and is_normative else role
    is_manifest = matches_kind("manifests", name) or matches_kind("build_scripts", name)
    return Role.MANIFEST if is_manifest else Role.PRODUCT


def changes_dependencies(commit: Commit) -> bool:
    paths = (change.path for change in commit.changes if classify_path(change.path) is Role.MANIFEST)
    return any(matches_kind("manifests", path.rpartition("/")[2]) for path in paths)
