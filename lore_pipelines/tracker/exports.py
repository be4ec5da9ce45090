"""Finds, reads and archives the files of a tracker export, which is one file or a folder of them."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from lore_pipelines.config.tracker import TrackerConfig
from lore_pipelines.errors import InputError
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.progress import track
from lore_pipelines.sources import Source
from lore_pipelines.storage.receipt import Failure
from lore_pipelines.text.clutter import is_clutter, is_placeholder
from lore_pipelines.text.files import read_bytes
from lore_pipelines.tracker.archive import Payload, archive_payloads, find_lost, list_archived
from lore_pipelines.tracker.drafts import Contents
from lore_pipelines.tracker.payloads.strangers import StrangeFileError

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods")
_DATA_SUFFIXES = (*_JSON_SUFFIXES, *_TABLE_SUFFIXES)
_ARCHIVE_SUFFIXES = (".zip", ".gz", ".tgz", ".tar", ".7z", ".rar", ".bz2", ".xz", ".zst")
# python-github-backup stores a clone, the wiki and attachments beside the items. These are not read.
_SIDE_FOLDERS = ("repository", "wiki", "attachments")
_ITEM_FOLDERS = ("issues", "pulls", "discussions")
# The folders and files in which backup tools keep what is no item. They are not reported for lacking items.
_BESIDE_ITEMS = frozenset(
    {"account", "gists", "hooks", "labels", "last_update", "milestones", "releases", "starred", "state"}
)
_BATCH_BYTES = 16 * 2**20
_ITEMS_TO_INFER_NAME = 50
_FILES_NAMED = 5


@dataclass
class ImportResult:
    contents: dict[str, Contents] = field(default_factory=dict)
    """The parsed files that this import archived, by location, so that they are not parsed twice."""
    failures: list[Failure] = field(default_factory=list)
    hashes: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each current payload after the import, if the import knows them.

    A file that holds no items is not archived. It has its stamp here, and its failure in `contents`.
    """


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
            if is_clutter(entry.name) or (entry.name.startswith(".") and not is_placeholder(entry.name)):
                continue
            if entry.is_dir(follow_symlinks=False):
                inner = _walk(entry.path, f"{prefix}{entry.name}/")
                if entry.name not in _SIDE_FOLDERS or Path(entry.path, "issues").is_dir():
                    yield from inner
                elif not _is_of_backup(Path(entry.path)):
                    yield from (each for each in inner if each[0].lower().endswith(_DATA_SUFFIXES))
            else:
                yield prefix + entry.name, make_stamp(entry.stat(follow_symlinks=entry.is_file()))


def _is_of_backup(folder: Path) -> bool:
    signs = (folder / ".git", folder / "HEAD", *(folder.parent / name for name in _ITEM_FOLDERS))
    return folder.parent.name in _ITEM_FOLDERS or any(sign.exists() for sign in signs)


def make_stamp(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def infer_source_name(root: Path) -> str:
    """Returns the project path that most items give, or else the name of the file or folder."""
    projects: Counter[str] = Counter()
    is_export, errors = False, []
    for location in list_export(root):
        try:
            projects.update(draft.item.project for draft in _read_file(root, location)[1].drafts)
            is_export = True
        except InputError as error:
            errors.append(error)
        if projects.total() >= _ITEMS_TO_INFER_NAME:
            break
    if not is_export:
        raise _explain_no_items(root, errors)
    del projects[""]
    return max(sorted(projects), key=projects.__getitem__, default=root.name if root.is_dir() else root.stem)


def _explain_no_items(root: Path, errors: Sequence[InputError]) -> InputError:
    """Returns the error of a damaged export, or else one that names the first files of the folder."""
    strange = [error for error in errors if isinstance(error, StrangeFileError)]
    if errors and (len(strange) < len(errors) or not root.is_dir()):
        return next((error for error in errors if error not in strange), errors[0])
    reasons = ". ".join(f"{error.name}: {error.reason}" for error in strange[:_FILES_NAMED])
    more = f". {len(strange) - _FILES_NAMED:,} more files have none" if strange[_FILES_NAMED:] else ""
    return StrangeFileError(str(root), reasons + more or "The folder is empty")


def _read_file(root: Path, location: str, settings: TrackerConfig | None = None) -> tuple[bytes, Contents]:
    from lore_pipelines.tracker.payloads.formats import read_payload

    if (shown := _make_printable(location)) != location:
        raise InputError(f"The name of {shown} is not UTF-8", "Rename the file.")
    path = root / location if root.is_dir() else root
    if root.is_dir() and (reason := _explain_unopened(path)):
        raise StrangeFileError(location, reason)
    content = read_bytes(path, "Check its permissions.")
    return content, read_payload(content, location, settings)


def _explain_unopened(path: Path) -> str | None:
    """Returns the reason if a folder's entry is not even opened. It may be large, or an old `.bak` copy."""
    name = path.name.lower()
    if is_placeholder(name):
        return "It is in iCloud, and not on this computer. Download it"
    if path.is_dir():
        return "It is a link to a folder, which Lore does not follow. Add that folder as a source"
    if not path.is_file():
        return "It is a broken link, or not an ordinary file"
    if name.endswith(_ARCHIVE_SUFFIXES):
        return "It is an archive. If it holds issues, unpack it"
    if name.endswith((".html", ".htm")):
        return "It is a web page. If it should hold issues, export them as CSV"
    if not name.endswith((*_DATA_SUFFIXES, ".txt")):
        return (
            "It is not named as JSON, CSV or a workbook. If it is one, end its name in .json, .csv or .xlsx"
        )
    return None


def _is_beside_items(location: str) -> bool:
    path = PurePosixPath(location)
    return (
        not _BESIDE_ITEMS.isdisjoint((*path.parent.parts, path.stem)) and path.suffix not in _TABLE_SUFFIXES
    )


def report_empty(source: Source, location: str, contents: Contents) -> Contents:
    """Names a folder's file that is an empty list or only a header, as its export may have failed."""
    if contents != Contents() or source.kind != "tracker" or _is_beside_items(location):
        return contents
    if location == Path(source.location).name:
        return contents
    return Contents(failures=[Failure(location, "It lists no issues. Export it again, or delete it")])


def mark_tables(home: Home, source: Source, hashes: Mapping[str, str]) -> Mapping[str, str]:
    """Mixes the settings into the hash of each table, so that it is parsed again when they change."""
    if source.kind != "tracker" or (settings := home.config.tracker) == TrackerConfig():
        return hashes
    return {
        location: sha256 if location.endswith(_JSON_SUFFIXES) else hash_values(sha256, settings)
        for location, sha256 in hashes.items()
    }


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
    strangers: dict[str, Contents] = {}
    for location in track(changed, f"reading {source.name}"):
        try:
            content, imported.contents[location] = _read_file(root, location, home.config.tracker)
        except InputError as error:
            errors.append(error)
            if location in archived or not isinstance(error, StrangeFileError):
                imported.failures.append(Failure(_make_printable(location), error.message, transient=True))
            elif not _is_beside_items(location):
                strangers[location] = Contents(failures=[Failure(location, error.reason)])
            continue
        batch.append(Payload(location, stamps[location], content))
        if (size := size + len(content)) > _BATCH_BYTES:
            hashes |= archive_payloads(home, source, batch)
            batch, size = [], 0
    if not imported.contents and len(changed) == len(stamps):
        raise _explain_no_items(root, errors)
    hashes |= archive_payloads(home, source, batch, gone=archived.keys() - stamps.keys())
    hashes |= {location: stamps[location] for location in strangers}
    imported.contents |= strangers
    imported.hashes = {location: hashes[location] for location in stamps if location in hashes}
    return imported
