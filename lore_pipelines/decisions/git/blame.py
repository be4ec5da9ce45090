"""Which commit wrote a line."""

import datetime
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lore_pipelines.decisions.git.history import to_moment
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
    """Has git note which paths each new commit changed, so that blame can pass over most commits."""
    with suppress(OSError):
        cache.mkdir(parents=True, exist_ok=True)
    # The first layer must not rest on the repository's own commit graph, which seldom has the paths.
    is_begun = (cache / "info" / "commit-graphs" / "commit-graph-chain").exists()
    options = ["--stdin-commits", "--changed-paths", "--split" if is_begun else "--split=replace"]
    repository.ask("commit-graph", "write", *options, given=f"{head}\n".encode(), overlay=cache)


def blame_lines(
    repository: Repository,
    cache: Path,
    path: str,
    ranges: Sequence[tuple[int, int]],
    commit: str | None,
    ignored: Sequence[str] = (),
) -> list[Line]:
    """Of the work tree if no commit is given. Empty if git cannot tell, as in a partial clone."""
    ask = partial(
        repository.ask,
        "blame",
        "--line-porcelain",
        "--no-textconv",
        "--no-ignore-revs-file",
        "-w",
        *(f"--ignore-rev={sha}" for sha in ignored),
        *(f"-L{first},{last}" for first, last in ranges),
        *([commit] if commit else []),
        "--",
        path,
        reads_work_tree=not commit,
    )
    # The cache only saves time, so it may be missing or damaged.
    output = ask(overlay=cache) or ask()
    return [
        Line(int(number), text.rstrip(), sha if sha.strip("0") else None, author, to_moment(seconds).date())
        for sha, number, author, seconds, text in _ENTRY.findall(output)
    ]
