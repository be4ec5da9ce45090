"""Finds, reads and archives the files of a tracker export, which is one file or a folder of them."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from lore_pipelines.errors import InputError
from lore_pipelines.home import Home
from lore_pipelines.progress import track
from lore_pipelines.sources import Source
from lore_pipelines.storage.receipt import Failure
from lore_pipelines.text.files import read_bytes
from lore_pipelines.tracker.archive import Payload, archive_payloads, find_lost, list_archived
from lore_pipelines.tracker.drafts import Contents, NotAnExportError

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".xlsx")
# python-github-backup stores a clone, the wiki and attachments beside the items. These are not read.
_SKIPPED_FOLDERS = ("repository", "wiki", "attachments", "__MACOSX")
_BATCH_BYTES = 16 * 2**20
_ITEMS_TO_INFER_NAME = 50


@dataclass
class ImportResult:
    contents: dict[str, Contents] = field(default_factory=dict)
    """The parsed files that this import archived, by location, so that they are not parsed twice."""
    failures: list[Failure] = field(default_factory=list)
    hashes: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each current payload after the import, if the import knows them."""


def list_export(root: Path) -> dict[str, str]:
    """Maps each file's path within the export to a stamp, which changes whenever the file does."""
    try:
        if not root.is_dir():
            return {root.name: make_stamp(root.stat())}
        return dict(sorted(_walk(str(root), "")))
    except OSError as error:
        raise InputError(
            f"The export {error.filename or root} cannot be read: {error.strerror}",
            "Put it back or connect its drive. What was read before is kept.",
        ) from error


def _walk(folder: str, prefix: str) -> Iterator[tuple[str, str]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith((".", "~$")):
                continue
            if entry.is_dir(follow_symlinks=False):
                if entry.name not in _SKIPPED_FOLDERS or Path(entry.path, "issues").is_dir():
                    yield from _walk(entry.path, f"{prefix}{entry.name}/")
            elif entry.name.lower().endswith(_SUFFIXES) and entry.is_file():
                yield prefix + entry.name, make_stamp(entry.stat())


def make_stamp(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def infer_source_name(root: Path) -> str:
    """Returns the project path that most items give, or else the name of the file or folder."""
    projects: Counter[str] = Counter()
    is_export = False
    for location in list_export(root):
        with suppress(*[InputError] if root.is_dir() else []):
            projects.update(draft.item.project for draft in _read_file(root, location)[1].drafts)
            is_export = True
        if projects.total() >= _ITEMS_TO_INFER_NAME:
            break
    if not is_export:
        raise NotAnExportError(str(root))
    del projects[""]
    return max(sorted(projects), key=projects.__getitem__, default=root.name if root.is_dir() else root.stem)


def _read_file(root: Path, location: str) -> tuple[bytes, Contents]:
    from lore_pipelines.tracker.payloads.formats import read_payload

    if (shown := _make_printable(location)) != location:
        raise InputError(f"The name of {shown} is not UTF-8", "Rename the file.")
    content = read_bytes(root / location if root.is_dir() else root, "Check its permissions.")
    return content, read_payload(content, location)


def _make_printable(name: str) -> str:
    return name.encode(errors="backslashreplace").decode()


def import_export(
    home: Home, source: Source, stamps: Mapping[str, str], *, is_thorough: bool
) -> ImportResult:
    """Archives the files that changed. A file that has become unreadable keeps its last good version.

    `stamps` is from `list_export`. If `is_thorough`, a file whose archived copy is lost is archived again.
    """
    root = Path(source.location)
    hashes, archived = list_archived(home, source)
    archived |= dict.fromkeys(find_lost(home, hashes) if is_thorough else (), "")
    changed = [location for location, stamp in stamps.items() if archived.get(location) != stamp]
    imported, errors, size = ImportResult(), [], 0
    batch: list[Payload] = []
    for location in track(changed, f"reading {source.name}"):
        try:
            content, imported.contents[location] = _read_file(root, location)
        except InputError as error:
            # Files that never held items, such as a list of labels, are skipped without a report.
            if location in archived or not isinstance(error, NotAnExportError):
                errors.append(error)
                imported.failures.append(Failure(_make_printable(location), error.message, transient=True))
            continue
        batch.append(Payload(location, stamps[location], content))
        if (size := size + len(content)) > _BATCH_BYTES:
            hashes |= archive_payloads(home, source, batch)
            batch, size = [], 0
    if not imported.contents and len(changed) == len(stamps):
        raise errors[0] if errors else NotAnExportError(str(root))
    hashes |= archive_payloads(home, source, batch, gone=archived.keys() - stamps.keys())
    imported.hashes = {location: hashes[location] for location in stamps if location in hashes}
    return imported
