"""What kind of file a path is, and which files a text or a change is about."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from lore_pipelines.decisions.git.lineage import Life, Lineage
from lore_pipelines.decisions.parsers.keywords import compile_group

FOCUSED = 5
"""A change to more files than this is seldom about each of them."""

_PATH = re.compile(r"(?<![\w.@-])[\w.@-]*\w[./][\w./@-]*|(?<=`)[\w-]+(?=`)|\b[A-Z][a-z]+file\b", re.ASCII)


@cache
def is_named(kind: str, name: str) -> bool:
    return bool(compile_group("paths")[kind].fullmatch(name))


def lies_in(kind: str, path: str) -> bool:
    return any(is_named(kind, folder) for folder in path.split("/")[:-1])


class Paths:
    def __init__(self, lineage: Lineage) -> None:
        self.lineage = lineage
        self._by_name: dict[str, set[Life]] = defaultdict(set)
        self._folders: set[str] = set()
        for path in lineage.list_paths():
            *folders, name = path.split("/")
            self._by_name[name].add(lineage[path])
            self._folders.update("/".join(folders[: end + 1]) for end in range(len(folders)))

    def find_named(self, text: str) -> list[str]:
        """The files and folders that a text names: by a path, or by the end of just one file's."""
        found = (
            self._resolve(word) for word in _PATH.findall(re.sub(r"://\S{1,200}?/blob/[^/]+/", " ", text))
        )
        return sorted({path for path in found if path})

    def _resolve(self, word: str) -> str | None:
        path = re.sub(r"^(?:\.*/)+", "", word).rstrip("./")
        if life := self.lineage.find(path):
            return life.path
        if "/" in word and path in self._folders:
            return f"{path}/"
        lives = self._by_name.get(path.rpartition("/")[2], ()) if "." in path else ()
        fitting = [life for life in lives if any(name.endswith(f"/{path}") for name in life.paths)]
        return fitting[0].path if len(fitting) == 1 else None

    def find_governed(self, shas: Sequence[str], text: str) -> tuple[str, ...]:
        """The files that a change is about: all of a focused one; else those that it names or creates."""
        lives = {life for sha in shas for life in self.lineage.list_touched(sha)}
        lives = {life for life in lives if not is_named("incidental", life.name)}
        if len(lives) > FOCUSED:
            words = set(re.findall(r"[\w-]+", text.partition("\n")[0].lower()))
            named = {life for life in lives if life.name in text}
            titled = {life for life in lives if life.name.partition(".")[0].lower() in words}
            created = {life for life in lives if life.born.sha in shas and life.born.parents}
            lives = named.union(*(group for group in (titled, created) if len(group) <= FOCUSED))
        # A file that the change itself deleted is not code that went missing afterwards.
        return _sort(life for life in lives if life.deleted_by.isdisjoint(shas))


def _sort(lives: Iterable[Life]) -> tuple[str, ...]:
    return tuple(sorted({life.path for life in lives}))
