"""Asks git which files a commit changed."""

from contextlib import suppress
from pathlib import Path

from lore_pipelines.decisions.git.repository import Repository, decode_output
from lore_pipelines.decisions.queries.cards import list_repository_cards
from lore_pipelines.errors import ConfigError, InputError
from lore_pipelines.home import Home

# Only exact renames are looked for, as a partial clone lacks the contents that others are told by.
_COMMAND = ("diff-tree", "-r", "--root", "--no-commit-id", "--name-status", "--diff-merges=first-parent")
_CHANGES = {"A": "added", "D": "deleted", "R": "renamed"}


def list_changed_files(home: Home, repository: str | None, sha: str) -> list[str] | None:
    """Returns lines such as `added src/cart.py`, or None if no clone that has the commit can be read."""
    for card in sorted(list_repository_cards(home), key=lambda card: card.summary.repository != repository):
        with suppress(ConfigError, InputError):
            output = Repository.open(Path(card.location)).run(*_COMMAND, "-M100%", "-z", sha, "--")
            return _parse(decode_output(output))
    return None


def _parse(output: str) -> list[str]:
    fields, lines = iter(output.split("\0")[:-1]), []
    for status in fields:
        paths = [next(fields) for _ in range(2 if status.startswith("R") else 1)]
        lines.append(f"{_CHANGES.get(status[0], 'changed')} {' → '.join(paths)}")
    return lines
