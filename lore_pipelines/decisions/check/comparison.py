"""Compares the files before and after a change as tokens, so that comments and layout do not count."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from lore_pipelines.decisions.anchors.listing import LARGEST_FILE, Excerpt, Listing
from lore_pipelines.decisions.anchors.versions import drop_versions, is_release_line, list_versions
from lore_pipelines.decisions.git.repository import Repository


class Version:
    """A repository's files at a commit or a tree, or in the work tree. Each is read when it is needed."""

    def __init__(self, repository: Repository, revision: str | None) -> None:
        self._repository, self._revision = repository, revision
        self.read, self.list = cache(self._read), cache(self._list)

    @cached_property
    def _blobs(self) -> dict[str, bytes]:
        return self._repository.map_blobs(self._revision or "HEAD")

    def has(self, path: str) -> bool:
        if self._revision:
            return path in self._blobs
        file = self._repository.root / path
        return file.is_file() and not file.is_symlink()

    def _read(self, path: str) -> bytes:
        """Returns the file's content, or nothing if there is no such file."""
        if not self.has(path):
            return b""
        if self._revision:
            return next(self._repository.read_blobs([self._blobs[path].decode()]))
        with (self._repository.root / path).open("rb") as file:
            return file.read(LARGEST_FILE + 1)

    def _list(self, path: str) -> Listing:
        return Listing(path, self.read(path))


class Comparison:
    def __init__(self, old: Version, new: Version, paths: Sequence[str]) -> None:
        self.old, self.new, self.paths = old, new, paths

    def is_altered(self, path: str, position: int, words: str) -> bool:
        """Tells whether a line of the old version was changed or deleted, and not merely moved or wrapped.

        A new version number counts only if `words`, the text of the decision, has the old one.
        """
        excerpt = self.old.list(path).quote(position)
        if path not in self.paths or not self._has_fewer(excerpt, [path]):
            return False
        return self._has_fewer(excerpt, self.paths) and not self._is_bumped(path, excerpt.text, words)

    def _has_fewer(self, excerpt: Excerpt, paths: Sequence[str]) -> bool:
        """Tells whether the files lost a copy of the line, and it was one with these neighbours."""
        old, new = (
            [m.context for p in paths for m in side.list(p).find(excerpt)] for side in (self.old, self.new)
        )
        return len(new) < len(old) and new.count(2) < old.count(2)

    def _is_bumped(self, path: str, line: str, words: str) -> bool:
        versions = list_versions(path, line)
        if not versions or any(_shorten(version) in words for version in versions):
            return False
        old, new = (f" {drop_versions(path, side.list(path).text)} " for side in (self.old, self.new))
        rest = f" {drop_versions(path, line)} "
        return is_release_line(line) or new.count(rest) >= old.count(rest)

    def list_altered(self, path: str, words: str) -> Iterator[int]:
        """Yields the positions of a file's old lines that were changed or deleted."""
        lines, kept = self.old.list(path).lines, set(self.new.list(path).lines)
        return (
            place
            for place, line in enumerate(lines)
            if line not in kept and self.is_altered(path, place, words)
        )

    def changes_behaviour(self, path: str, words: str) -> bool:
        """Tells whether more changed in a file than its comments, layout, name or a version number."""
        old, new = self.old.list(path), self.new.list(path)
        if not (old.is_text and new.is_text):
            return True
        if old.text == new.text:
            return False
        if not (self.old.has(path) and self.new.has(path)):
            other = self.new if old.lines else self.old
            return all(other.list(each).text != max(old.text, new.text, key=len) for each in self.paths)
        before, after = ([drop_versions(path, line) for line in side.lines] for side in (old, new))
        return before != after or next(self.list_altered(path, words), None) is not None

    def find_new_number(self, path: str, position: int) -> int:
        """Returns an old line's place in the new file, counted from the nearest line above that is left."""
        old, new = self.old.list(path), self.new.list(path)
        for above in range(position - 1, max(position - 50, -1), -1):
            if old.lines.count(old.lines[above]) == new.lines.count(old.lines[above]) == 1:
                place = new.lines.index(old.lines[above]) + position - above
                return new.numbers[min(place, len(new.numbers) - 1)]
        return new.numbers[min(position, len(new.numbers) - 1)] if new.numbers else 1

    def find_first_difference(self, path: str) -> int:
        """Returns the position of the first line at which the two versions differ."""
        old, new = self.old.list(path).lines, self.new.list(path).lines
        pairs = enumerate(zip(old, new, strict=False))
        return next((place for place, (one, other) in pairs if one != other), min(len(old), len(new)))


def _shorten(version: str) -> str:
    """Returns a version as a message would write it: `v1.26.*` is 1.26."""
    return ".".join(version.lstrip("v").split(".")[:2]).rstrip(".*")
