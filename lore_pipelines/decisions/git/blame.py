"""Finds the commit that wrote each line, with `git blame`."""

import datetime
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lore_pipelines.decisions.git.history import parse_timestamp
from lore_pipelines.decisions.git.repository import Repository
from lore_pipelines.hashes import hash_bytes
from lore_pipelines.home import Home

_ENTRY = re.compile(r"^(\w+) \d+ (\d+).*\nauthor (.*)\n.*\nauthor-time (.*)\n(?:[^\t].*\n)*\t(.*)", re.M)


@dataclass(frozen=True)
class Line:
    number: int
    text: str
    commit: str | None
    """None if the line is not committed yet."""
    author: str
    date: datetime.date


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
    ignored: Sequence[str] = (),
) -> list[Line]:
    """Blames the lines at a commit, or in the work tree. Returns no lines if git lacks the content."""
    options = ["--line-porcelain", "--no-textconv", "--no-ignore-revs-file", "-w"]
    options += [f"--ignore-rev={sha}" for sha in ignored]
    options += [f"-L{first},{last}" for first, last in ranges]
    revision = [commit] if commit else []
    blame = partial(repository.ask, "blame", *options, *revision, "--", path, reads_work_tree=not commit)
    # The cache only saves time, so blame runs without it if it is missing or damaged.
    output = blame(overlay=cache) or blame()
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
