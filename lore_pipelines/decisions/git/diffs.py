"""Reads which lines a change added and removed."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lore_pipelines.decisions.git.repository import Repository, decode_output

_OPTIONS = ("-r", "--root", "--no-commit-id", "-M", "-l1000", "--no-textconv", "--no-ext-diff")
_BLOBS = re.compile(r"^index (\w+)\.\.(\w+)", re.M)
_HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.M)


@dataclass(frozen=True)
class Hunk:
    """The numbers of the lines that were removed, and of those that were added in their place."""

    removed: range
    added: range


@dataclass(frozen=True)
class FileDiff:
    old_path: str
    path: str
    old_blob: str | None
    """None if the change adds the file."""
    blob: str | None
    """None if the change deletes the file."""
    hunks: tuple[Hunk, ...]


def read_diffs(repository: Repository, base: str | None, tip: str, *paths: str) -> list[FileDiff]:
    """Returns the changes to regular files between two commits. Without `base`, `tip` has no parent."""
    ends = [base, tip] if base else [tip]
    output = repository.run("diff-tree", *_OPTIONS, "-z", "--raw", "-U0", "--full-index", *ends, "--", *paths)
    listing, _, patch = output.partition(b"\0\0")
    hunks = _map_hunks(decode_output(patch))
    return [
        FileDiff(paths[0], paths[-1], _to_blob(old), _to_blob(new), hunks[old, new])
        for paths, (old, new) in _parse_listing(listing.split(b"\0") if listing else [])
    ]


def _to_blob(name: str) -> str | None:
    return name if name.strip("0") else None


def _parse_listing(fields: Sequence[bytes]) -> Iterator[tuple[list[str], tuple[str, str]]]:
    texts = map(decode_output, fields)
    for facts in filter(None, texts):
        old_mode, mode, old_blob, blob, status = facts[1:].split()
        paths = [next(texts) for _ in range(2 if status.startswith("R") else 1)]
        if {old_mode[:3], mode[:3]} <= {"100", "000"}:
            yield paths, (old_blob, blob)


def _map_hunks(patch: str) -> dict[tuple[str, str], tuple[Hunk, ...]]:
    """Returns the hunks by the two blobs that they compare, as a patch quotes its paths."""
    _, *parts = _BLOBS.split(patch)
    files = zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    return defaultdict(tuple, {(old, new): tuple(parse_hunks(text)) for old, new, text in files})


def parse_hunks(patch: str) -> list[Hunk]:
    """Returns the hunks of one file's patch, which has no lines of context."""
    return [Hunk(_to_range(*found[:2]), _to_range(*found[2:])) for found in _HUNK.findall(patch)]


def _to_range(first: str, count: str) -> range:
    return range(int(first), int(first) + int(count or 1))
