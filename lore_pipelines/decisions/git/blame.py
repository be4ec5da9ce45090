"""Finds the commit that wrote each line, with `git blame`."""

import datetime
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lore_pipelines.decisions.git.history import parse_timestamp
from lore_pipelines.decisions.git.repository import Repository
from lore_pipelines.hashes import hash_bytes
from lore_pipelines.home import Home

_ENTRY = re.compile(r"^(\w+) \d+ (\d++).*\nauthor (.*)\n.*\nauthor-time (.*)\n(?:[^\t].*\n)*\t(.*)", re.M)
_GROUP = re.compile(r"^(\w+) (\d+) (\d+) (\d+)\n((?:.*\n)*?)filename (.*)", re.M)


@dataclass(frozen=True)
class Line:
    number: int
    text: str
    commit: str | None
    """None if the line is not committed yet."""
    author: str
    date: datetime.date


@dataclass(frozen=True)
class Touch:
    """Where a line was when a commit last touched it."""

    commit: str | None
    """None if the line is not committed yet."""
    committed_at: int
    path: str
    line: int
    old_path: str | None
    """The file's path before the commit. None if the commit added the file."""


def locate_cache(home: Home, repository: str) -> Path:
    return home.root / "cache" / "git" / hash_bytes(repository.encode())[:16]


def update_cache(repository: Repository, cache: Path, head: str) -> None:
    """Writes a commit graph with the paths that each commit changed, which speeds up blame and rev-list."""
    with suppress(OSError):
        cache.mkdir(parents=True, exist_ok=True)
    # The first layer must not build on the repository's own commit graph, which seldom lists the paths.
    has_layers = (cache / "info" / "commit-graphs" / "commit-graph-chain").exists()
    options = ["--stdin-commits", "--changed-paths", "--split" if has_layers else "--split=replace"]
    repository.ask("commit-graph", "write", *options, stdin=f"{head}\n".encode(), overlay=cache)


def blame_lines(
    repository: Repository,
    cache: Path,
    path: str,
    ranges: Sequence[tuple[int, int]],
    commit: str | None,
) -> list[Line]:
    """Blames the lines at a commit, or in the work tree. Returns no lines if git lacks the content."""
    output = _run_blame(repository, cache, path, ranges, commit, ["--line-porcelain", "-w"])
    return [
        Line(
            int(number),
            text.rstrip(),
            sha if sha.strip("0") else None,
            author,
            parse_timestamp(seconds).date(),
        )
        for sha, number, author, seconds, text in _ENTRY.findall(output)
    ]


def find_last_touches(
    repository: Repository, cache: Path, path: str, numbers: Iterable[int], commit: str | None
) -> dict[int, Touch]:
    """Returns the last commit that touched each line in any way, or nothing if git lacks the content."""
    output = _run_blame(repository, cache, path, [(n, n) for n in numbers], commit, ["--incremental"])
    touches, times = {}, {}
    for sha, then, now, count, facts, name in _GROUP.findall(output):
        if seconds := re.search(r"^committer-time (\d+)", facts, re.M):
            times[sha] = int(seconds[1])
        previous = re.search(r"^previous \w+ (.*)", facts, re.M)
        for step in range(int(count)):
            touches[int(now) + step] = Touch(
                sha if sha.strip("0") else None,
                times.get(sha, 0),
                _unquote(name),
                int(then) + step,
                _unquote(previous[1]) if previous else None,
            )
    return touches


def _run_blame(
    repository: Repository,
    cache: Path,
    path: str,
    ranges: Sequence[tuple[int, int]],
    commit: str | None,
    options: Sequence[str],
) -> str:
    arguments = [*options, "--no-textconv", "--no-ignore-revs-file"]
    arguments += [*(f"-L{first},{last}" for first, last in ranges), *([commit] if commit else [])]
    blame = partial(repository.ask, "blame", *arguments, "--", path, reads_work_tree=not commit)
    # The cache only saves time, so blame runs without it if it is missing or damaged.
    return blame(overlay=cache) or blame()


def _unquote(path: str) -> str:
    """git writes a path with a quote, a backslash or a control character as a C string."""
    if not path.startswith('"'):
        return path
    return path[1:-1].encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")
