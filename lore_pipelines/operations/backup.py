"""Writes a home's settings, lake, ledger and stored files to one ZIP file. Lore may be running meanwhile."""

import errno
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from pydantic import BaseModel

from lore_pipelines.catalog.stages import STAGES
from lore_pipelines.catalog.stored_files import list_original_hashes
from lore_pipelines.errors import ConflictError, StorageError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.matters.stages import REVIEW_QUEUE
from lore_pipelines.progress import track
from lore_pipelines.stages.build import lock_stage
from lore_pipelines.storage import files, lake
from lore_pipelines.storage.file_pieces import measure_intact, read_pieces
from lore_pipelines.storage.folder import Folder
from lore_pipelines.storage.ledger.database import Ledger

FORMAT = 1
MANIFEST, LEDGER = "lore-backup.json", "ledger.sqlite"


class Manifest(BaseModel):
    format: int
    lore_version: str
    taken_at: datetime


@dataclass(frozen=True)
class Backup:
    path: Path
    taken_at: datetime
    size: int
    files: int
    lost_files: tuple[str, ...]
    """The hashes of the stored files that were already missing or damaged in the home."""
    warnings: tuple[str, ...] = ()


def list_settings(home: Home) -> dict[str, Path]:
    """Returns the paths of the files that people edit, keyed by their names in a backup."""
    return {
        "config.json": home.config_path,
        "projects.csv": home.seed_path,
        "dagster/dagster.yaml": home.dagster_path / "dagster.yaml",
    }


def refuse_cluster(home: Home) -> None:
    if home.cluster:
        raise UsageError(
            f"{home.root} keeps its data on servers",
            "Use their own tools: pg_dump for the ledger, and after it a copy of the bucket's files/.",
        )


def back_up(home: Home, target: Path) -> Backup:
    """Writes a backup. `target` is a new file, or a folder in which the file is named after the time."""
    refuse_cluster(home)
    home.check_stores()
    now = datetime.now(UTC)
    path = (target / f"lore-{now:%Y%m%d-%H%M%S}.zip" if target.is_dir() else target).absolute()
    if path.exists():
        raise ConflictError(f"{path} exists already", "Give a new name, or a folder.")
    with _write_archive(path) as (archive, scratch):
        manifest = Manifest(format=FORMAT, lore_version=version("lore-pipelines"), taken_at=now)
        _add(archive, MANIFEST, manifest.model_dump_json(indent=2).encode())
        for name, file in list_settings(home).items():
            if file.exists():
                _add(archive, name, file.read_bytes())
        # The order is lake, ledger, files, so that each store refers only to stores copied after it. The
        # exception is the ledger's review queue, which is built from the lake, so it is locked meanwhile.
        with nullcontext() if home.is_read_only() else lock_stage(home, REVIEW_QUEUE.name):
            _add_lake(archive, home)
            home.ledger.copy_to(scratch / LEDGER)
        with closing(Ledger.at(scratch / LEDGER)) as ledger:
            ledger.verify()
            needed = list_original_hashes(ledger)
        archive.write(scratch / LEDGER, LEDGER)
        hashes = needed.union(home.files.list_hashes())
        lost = tuple(_add_files(archive, home, sorted(hashes)))
    doubt = f"There was no folder {path}, so the backup is a ZIP file of that name in {path.parent}."
    warnings = () if path.suffix.lower() == ".zip" else (doubt,)
    return Backup(path, now, path.stat().st_size, len(hashes) - len(lost), lost, warnings)


@contextmanager
def _write_archive(path: Path) -> Iterator[tuple[ZipFile, Path]]:
    """Yields a new archive and a private scratch folder. The archive moves to `path` once it is on disk."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent) as name:
            draft = Path(name, "draft.zip")
            draft.touch(0o600)
            with ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                yield archive, draft.parent
            Folder.at(draft.parent).flush(draft.name)
            draft.replace(path)
    except OSError as error:
        is_refused = error.errno in (errno.EACCES, errno.EROFS)
        raise StorageError(
            f"The backup {path} cannot be written: {error.strerror or error}",
            "Name a folder that you can write to."
            if is_refused
            else "Check the path, free space and permissions.",
        ) from error


def _add(archive: ZipFile, name: str, content: bytes) -> None:
    archive.writestr(ZipInfo(name, time.localtime()[:6]), content, ZIP_DEFLATED, 1)


def _add_lake(archive: ZipFile, home: Home) -> None:
    _add(archive, "lake/FORMAT", f"{lake.FORMAT}\n".encode())
    for stage in track(STAGES, "copying the lake"):
        for name, content in home.lake.read_files(stage.name):
            _add(archive, f"lake/{name}", content)


def _add_files(archive: ZipFile, home: Home, hashes: list[str]) -> Iterator[str]:
    """Adds the stored files to the archive, and yields the hash of each file that is missing or damaged."""
    _add(archive, "files/FORMAT", f"{files.FORMAT}\n".encode())
    for sha256 in track(hashes, "copying files"):
        try:
            size = measure_intact(home.files, sha256)
        except StorageError:
            yield sha256
            continue
        entry = ZipInfo(f"files/{sha256[:2]}/{sha256}", time.localtime()[:6])
        # `ZipFile.open` takes the level only from the entry, and before Python 3.13 only under this name.
        entry.file_size, entry.compress_type, entry._compresslevel = size, ZIP_DEFLATED, 1  # type: ignore[attr-defined]
        with archive.open(entry, "w") as target:
            target.writelines(read_pieces(home.files, sha256))
