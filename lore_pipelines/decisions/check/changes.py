"""Reads the change that is checked: some commits, what is not committed yet, or a plan."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lore_pipelines.decisions.git.repository import Repository, decode_output
from lore_pipelines.decisions.queries.cards import IndexedGraph
from lore_pipelines.errors import NotFoundError
from lore_pipelines.text.decoder import decode_text
from lore_pipelines.text.files import read_bytes


@dataclass(frozen=True)
class Change:
    description: str
    paths: tuple[str, ...]
    commits: frozenset[str] = frozenset()
    base: str | None = None
    """The commit before the change. None for a plan, which has no lines to compare."""
    tip: str | None = None
    """The commit or tree after the change, or None for the work tree."""
    messages: str = ""
    """The messages of its commits."""


def read_diff(repository: Repository, revision: str | None) -> Change:
    """Returns the uncommitted changes, those of a range, or those between a revision and the work tree."""
    head = _resolve(repository, "HEAD")
    if revision and ".." in revision:
        ends = re.split(r"\.\.\.?", revision, maxsplit=1)
        base, tip = (_resolve(repository, end or "HEAD") for end in ends)
        return _compare(repository, revision, _find_fork(repository, base, tip), tip)
    other = _resolve(repository, revision or "HEAD")
    fork, uncommitted = _find_fork(repository, other, head), _list_uncommitted(repository)
    if not revision or (other == head and uncommitted):
        why = f", as there is no commit since {revision}" if revision else ""
        return Change(f"uncommitted changes{why}", uncommitted, base=head)
    if other == head:
        parent = repository.resolve(f"{head}^")
        return _compare(repository, f"commit {head[:7]}", parent, head)
    if fork == head:
        return _compare(repository, f"HEAD..{revision}", head, other)
    since = _compare(repository, f"changes since {revision}", fork, head)
    return replace(
        since, paths=tuple(sorted({*since.paths, *uncommitted})), tip=None if uncommitted else head
    )


def _resolve(repository: Repository, revision: str) -> str:
    if commit := repository.resolve(revision):
        return commit
    if not repository.resolve():
        raise NotFoundError(
            f"{repository.root} has no commits yet", "There is nothing to compare a change with."
        )
    raise NotFoundError(
        f'{repository.root} has no commit "{revision}"',
        "Give a revision or a range, fetched deeply enough. Name files with --path, and a plan with --plan.",
    )


def _find_fork(repository: Repository, base: str, tip: str) -> str:
    return repository.ask("merge-base", base, tip) or base


def _split_paths(output: bytes) -> tuple[str, ...]:
    return tuple(map(decode_output, output.split(b"\0")[:-1]))


def _compare(repository: Repository, description: str, base: str | None, tip: str) -> Change:
    commits = [tip, *([f"^{base}"] if base else []), "--"]
    base = base or repository.ask("hash-object", "-t", "tree", "--stdin")
    shas, messages = repository.ask("rev-list", *commits), repository.ask("rev-list", "--format=%B", *commits)
    return Change(
        description, _list_paths(repository, base, tip), frozenset(shas.split()), base, tip, messages
    )


def _list_paths(repository: Repository, base: str, tip: str) -> tuple[str, ...]:
    return _split_paths(
        repository.run("diff-tree", "-r", "-z", "--name-only", "--no-renames", base, tip, "--")
    )


def read_tree(repository: Repository, given: str) -> Change:
    """Returns the change from HEAD to a tree, such as `git write-tree` makes of the staged files."""
    head = _resolve(repository, "HEAD")
    if not (tree := repository.ask("rev-parse", "-q", "--verify", "--end-of-options", f"{given}^{{tree}}")):
        raise NotFoundError(f'{repository.root} has no tree "{given}"', "Give what `git write-tree` prints.")
    return Change("the staged changes", _list_paths(repository, head, tree), base=head, tip=tree)


def _list_uncommitted(repository: Repository) -> tuple[str, ...]:
    if repository.is_bare:
        return ()
    options = ["--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all"]
    rows = _split_paths(repository.run("status", *options, reads_work_tree=True))
    return tuple(sorted({row[3:] for row in rows if not row[3:].startswith(".planning/decisions/")}))


def read_plan(graph: IndexedGraph, plans: Sequence[Path], paths: Sequence[str]) -> Change:
    """Returns the given paths and those that the plans name. A plan is any text, including a patch."""
    found = {graph.to_path(path) for path in paths}
    files = _split_paths(graph.repository.run("ls-tree", "-r", "-z", "--name-only", "HEAD")) if plans else ()
    for plan in plans:
        text = decode_text(read_bytes(plan, "Give a text file.")).replace("\\", "/")
        for word in set(re.findall(r"(?<![\w.@-])[\w.@-]*\w[./][\w./@-]*", text, re.ASCII)):
            found.update(_match_path(re.sub(r"^(?:\./|[ab]/(?=.*\.))", "", word).rstrip("."), files))
        unusual = (file for file in files if not re.fullmatch(r"[\w./@-]*", file, re.ASCII))
        found.update(file for file in unusual if file in text)
    return Change("the plan" if plans else "the given paths", tuple(sorted(found)))


def _match_path(word: str, files: Sequence[str]) -> list[str]:
    if word in files:
        return [word]
    folder = word.rstrip("/") if word.endswith("/") or "." not in word else word.rpartition("/")[0]
    if "/" in word and any(file.startswith(f"{folder}/") for file in files):
        return [word.rstrip("/")]
    ending = [file for file in files if file.endswith(f"/{word}")]
    return ending if len(ending) == 1 else []
