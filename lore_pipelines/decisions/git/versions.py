"""Reads one file at a commit, and compares it with another version of itself."""

from collections.abc import Sequence

from lore_pipelines.decisions.git.diffs import Hunk, parse_hunks
from lore_pipelines.decisions.git.repository import Repository

_PLAIN = ("--no-textconv", "--no-ext-diff", "--no-color", "--text")


def choose_version(repository: Repository, path: str) -> str | None:
    """Returns None if the work tree has the file, and otherwise HEAD."""
    return "HEAD" if repository.is_bare or not (repository.root / path).is_file() else None


def read_text(repository: Repository, commit: str | None, path: str) -> str:
    """Returns a file at a commit or in the work tree. It is empty if there is none, or if git lacks it."""
    if commit is None:
        return (repository.root / path).read_bytes().decode("utf-8-sig", errors="replace")
    return repository.ask("cat-file", "blob", f"{commit}:{path}")


def compare_versions(
    repository: Repository, old_commit: str, old_path: str, commit: str | None, path: str
) -> list[Hunk]:
    """Returns the lines that differ in more than white space. No `commit` means the work tree."""
    newer = [f"{commit}:{path}", "--"] if commit else ["--", path]
    options = [*_PLAIN, "-U0", "--inter-hunk-context=0", "-w", "--diff-algorithm=histogram"]
    patch = repository.ask("diff", *options, f"{old_commit}:{old_path}", *newer, reads_work_tree=not commit)
    return parse_hunks(patch)


def find_old_line(hunks: Sequence[Hunk], number: int) -> int | None:
    """Returns the number that a line had before the hunks, or None if one of them added it."""
    if any(number in hunk.added for hunk in hunks):
        return None
    # git gives an empty range the number of the line before it.
    return number - sum(len(h.added) - len(h.removed) for h in hunks if h.added.start < number)


def read_changed_lines(repository: Repository, parent: str, commit: str) -> tuple[str, str]:
    """Returns the text of the lines that a commit removed from any file, and of those that it added."""
    options = [*_PLAIN[:-1], "-r", "-U0", "-M", "-l1000"]
    lines = repository.ask("diff-tree", *options, parent, commit, "--").split("\n")
    removed, added = (
        "\n".join(line[1:] for line in lines if line.startswith(sign) and not line.startswith(sign * 3))
        for sign in "-+"
    )
    return removed, added


def find_copied_file(repository: Repository, parent: str, commit: str, path: str) -> str | None:
    """Returns the file of which a new file is largely a copy, even if the commit left that file alone."""
    options = ["-r", "-z", "--name-status", "-C", "--find-copies-harder", "-l300", "--diff-filter=C"]
    fields: Sequence[str] = repository.ask("diff-tree", *options, parent, commit, "--").split("\0")
    return next((old for old, new in zip(fields[1::3], fields[2::3], strict=False) if new == path), None)
