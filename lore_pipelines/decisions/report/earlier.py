"""Reads the files that an earlier `extract` wrote, and saves those with corrections that this home lacks."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from lore_pipelines.decisions.corrections import list_corrected_repositories, list_reset_ids, read_corrections
from lore_pipelines.hashes import hash_bytes
from lore_pipelines.home import Home
from lore_pipelines.storage.reports import write_files

USUAL_FOLDER = Path(".planning", "decisions")
_GRAPH_FILE = "decision-graph.json"


@dataclass(frozen=True)
class _Summary:
    repository: str
    head: str | None


@dataclass(frozen=True)
class _Decision:
    id: str
    aliases: tuple[str, ...] = ()
    review: str | None = None


@dataclass(frozen=True)
class EarlierReport:
    """The fields of decision-graph.json that say where it came from."""

    summary: _Summary
    decisions: Sequence[_Decision]


@dataclass(frozen=True)
class ReplacedFiles:
    """Files that were written with corrections which the new ones lack."""

    repository: str
    """The source that they were written for, in this home or in another."""
    decisions: tuple[str, ...]
    """The IDs of the corrected decisions."""
    copy: Path
    """The folder in which they were saved."""


def read_earlier_report(folder: Path) -> EarlierReport | None:
    with suppress(OSError, msgspec.DecodeError):
        if (path := folder / _GRAPH_FILE).is_file():
            return msgspec.json.decode(path.read_bytes(), type=EarlierReport)
    return None


def save_foreign_corrections(home: Home, name: str, folder: Path) -> ReplacedFiles | None:
    """Copies the graph's two files into the home if they show corrections that the source `name` lacks."""
    if (report := read_earlier_report(folder)) is None:
        return None
    known = {id for each in read_corrections(home, name) for id in each.ids} | list_reset_ids(home)
    ids = [each.id for each in report.decisions if each.review and known.isdisjoint((each.id, *each.aliases))]
    # The files do not show a dismissal, but this home knows those of its own sources.
    if (other := report.summary.repository) in list_corrected_repositories(home):
        ids += [each.seen.id for each in read_corrections(home, other) if known.isdisjoint(each.ids)]
    if not ids:
        return None
    paths = [path for path in (folder / "DECISIONS.md", folder / _GRAPH_FILE) if path.is_file()]
    contents = {path.name: path.read_bytes().decode(errors="replace") for path in paths}
    copy = home.root / "replaced" / hash_bytes("".join(contents.values()).encode())[:12]
    write_files(contents, copy)
    return ReplacedFiles(other, tuple(dict.fromkeys(ids)), copy)
