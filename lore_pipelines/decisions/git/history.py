"""Reads commits and the files that they changed."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Annotated

from lore_pipelines.decisions.git.repository import Repository, decode_output
from lore_pipelines.errors import InputError
from lore_pipelines.text.decoder import decode_text

_COMMITS_AT_ONCE = 1000
_FORMAT = "--format=%x00%H%x00%P%x00%at%x00%an%x00%B"
_STATUS = re.compile(rb"\n?([A-Z])\d*")


@dataclass(frozen=True)
class FileChange:
    status: Annotated[str, "git's letter: A, M, D, R or T."]
    path: str
    old_path: str | None = None


@dataclass(frozen=True)
class Commit:
    sha: Annotated[str, "The commit's hash."]
    parents: Annotated[tuple[str, ...], "The hashes of its parents. A merge has several."]
    author: Annotated[str, "The author's name."]
    authored_at: Annotated[datetime, "When it was written."]
    message: Annotated[str, "Its whole message."]
    changes: Annotated[tuple[FileChange, ...], "The files that it changed. Empty for a merge."]

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0].strip()


def list_history(repository: Repository, head: str, cache: Path) -> list[str]:
    """Returns a line for each commit, with its hash and then those of its parents. Parents come first."""
    command = ["rev-list", "--date-order", "--reverse", "--parents", head, "--"]
    # The cache only saves time, so git runs without it if it is missing or damaged.
    return (repository.ask(*command, overlay=cache) or repository.run(*command).decode()).splitlines()


def list_file_commits(
    repository: Repository, cache: Path, head: str, path: str, count: int, *, is_mainline: bool = False
) -> list[str]:
    """Returns the last commits that changed the path, newest first: first parents, or else all but merges."""
    walk = "--first-parent" if is_mainline else "--no-merges"
    return _list_commits(repository, cache, f"--max-count={count}", walk, head, "--", path)


def sort_commits(repository: Repository, cache: Path, shas: Sequence[str]) -> list[str]:
    """Returns the commits newest first. A commit precedes its ancestors, whatever their dates say."""
    wanted = dict.fromkeys(shas)
    if len(wanted) < 2:
        return list(wanted)
    oldest = min(map(int, repository.ask("rev-list", "--no-walk", "--timestamp", *wanted, "--").split()[::2]))
    # Stopping at the oldest date keeps the cost from growing with the history before it.
    listed = _list_commits(repository, cache, "--date-order", f"--max-age={oldest}", *wanted, "--")
    return list(dict.fromkeys([*(sha for sha in listed if sha in wanted), *wanted]))


def _list_commits(repository: Repository, cache: Path, *options: str) -> list[str]:
    return (
        repository.ask("rev-list", *options, overlay=cache) or repository.ask("rev-list", *options)
    ).split()


def read_commits(repository: Repository, shas: Sequence[str], *, changes: bool = True) -> Iterator[Commit]:
    """Yields the commits, guessing the charset of a message that is neither labelled nor UTF-8."""
    # Detecting a rename with edits needs the file's old content, which a partial clone lacks.
    renames = "-M100%" if changes and repository.is_partial() else "-M"
    for first in range(0, len(shas), _COMMITS_AT_ONCE):
        batch = shas[first : first + _COMMITS_AT_ONCE]
        if not changes:
            yield from _read_messages(repository, batch, decode_text)
        elif repository.missing_trees:
            yield from _read_treeless(repository, batch)
        else:
            yield from _read_changes(repository, batch, renames)


def look_up_commits(repository: Repository, shas: Sequence[str]) -> Iterator[Commit]:
    """Returns a few commits without their changes. It guesses no charset, since that library loads slowly."""
    return _read_messages(repository, shas, decode_output) if shas else iter(())


def _to_lines(shas: Iterable[str]) -> bytes:
    return "".join(f"{sha}\n" for sha in shas).encode()


def _read_messages(
    repository: Repository, shas: Sequence[str], decode: Callable[[bytes], str]
) -> Iterator[Commit]:
    output = repository.run(
        "rev-list", "--no-walk=unsorted", f"{_FORMAT}%x00", "--stdin", stdin=_to_lines(shas)
    )
    return _parse(output.split(b"\0"), decode)


def _read_treeless(repository: Repository, shas: Sequence[str]) -> Iterator[Commit]:
    """Yields every commit, with its changes only if the clone has its tree and those of its parents."""
    commits = list(_read_messages(repository, shas, decode_text))
    related = _to_lines({sha for commit in commits for sha in (commit.sha, *commit.parents)})
    words = repository.run("rev-list", "--no-walk", "--format=%T", "--stdin", stdin=related).decode().split()
    whole = {
        sha
        for sha, tree in zip(words[1::3], words[2::3], strict=True)
        if tree not in repository.missing_trees
    }
    readable = [commit.sha for commit in commits if whole.issuperset((commit.sha, *commit.parents))]
    read = {commit.sha: commit for commit in _read_changes(repository, readable, "-M100%")}
    return (read.get(commit.sha, commit) for commit in commits)


def _read_changes(repository: Repository, shas: Sequence[str], renames: str) -> Iterator[Commit]:
    command = ["diff-tree", "--stdin", "--always", "--root", "-z", _FORMAT, "-r", "--name-status", "-l1000"]
    try:
        return _parse(repository.run(*command, renames, stdin=_to_lines(shas)).split(b"\0"), decode_text)
    except InputError:
        if renames != "-M" and not repository.missing_trees:
            raise
    # An object is missing, as in a copy stripped of large files. Halving the batch finds the commit that
    # needs it, and only that commit is limited to exact renames, or in a treeless clone to its message.
    if len(shas) > 1:
        halves = shas[: len(shas) // 2], shas[len(shas) // 2 :]
        return chain.from_iterable(_read_changes(repository, half, renames) for half in halves)
    if renames == "-M":
        return _read_changes(repository, shas, "-M100%")
    return _read_messages(repository, shas, decode_text)


def _parse(fields: Sequence[bytes], decode: Callable[[bytes], str]) -> Iterator[Commit]:
    position = 1
    while position + 4 < len(fields):
        sha, parents, seconds = map(decode_output, fields[position : position + 3])
        author, message = map(decode, fields[position + 3 : position + 5])
        position += 5
        changes = []
        while status := _STATUS.fullmatch(fields[position]):
            count = 2 if status[1] == b"R" else 1
            *old, path = map(decode_output, fields[position + 1 : position + 1 + count])
            changes.append(FileChange(status[1].decode(), path, *old))
            position += 1 + count
        position += 1
        text = message.replace("\r\n", "\n").strip()
        yield Commit(sha, tuple(parents.split()), author, parse_timestamp(seconds), text, tuple(changes))


def parse_timestamp(seconds: str) -> datetime:
    """Converts git's timestamp, or gives the start of 1970 if it is not a valid one."""
    try:
        return datetime.fromtimestamp(int(seconds), UTC)
    except (ValueError, OverflowError, OSError):
        return datetime.fromtimestamp(0, UTC)
