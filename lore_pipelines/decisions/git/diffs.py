"""Reads which lines a change added and removed."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lore_pipelines.decisions.git.repository import Repository, decode_output

_OPTIONS = ("-r", "--root", "--no-commit-id", "-M", "-l1000", "--no-textconv", "--no-ext-diff")
_HEADER = re.compile(rb"^index (\w+)\.\.(\w+)|^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.M)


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
    hunks = _parse_hunks(patch)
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


def _parse_hunks(patch: bytes) -> dict[tuple[str, str], tuple[Hunk, ...]]:
    """Returns the hunks by the two blobs that they compare, as a patch quotes its paths."""
    files: list[tuple[tuple[str, str], list[Hunk]]] = []
    for header in _HEADER.finditer(patch):
        if header[1]:
            files.append(((header[1].decode(), header[2].decode()), []))
        else:
            files[-1][1].append(Hunk(_to_range(header[3], header[4]), _to_range(header[5], header[6])))
    return defaultdict(tuple, {blobs: tuple(hunks) for blobs, hunks in files})


def _to_range(first: bytes, count: bytes | None) -> range:
    return range(int(first), int(first) + int(count or 1))
