"""Restores a backup. The home is not changed until the whole backup has been unpacked and verified."""

import os
import re
import shutil
import sqlite3
import tempfile
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import sqlalchemy as sa
from pydantic import ValidationError

from lore_pipelines.catalog.stages import SEARCH_INDEX
from lore_pipelines.catalog.stored_files import find_lost_files, list_needed_hashes
from lore_pipelines.config.file import write_atomically
from lore_pipelines.errors import ConfigError, ConflictError, InputError, StorageError, make_format_error
from lore_pipelines.home import Home
from lore_pipelines.operations.backup import FORMAT, LEDGER, MANIFEST, Manifest, list_settings, refuse_cluster
from lore_pipelines.progress import track
from lore_pipelines.sources import list_sources
from lore_pipelines.stages.build import build_stage
from lore_pipelines.storage.file_pieces import measure_intact
from lore_pipelines.storage.folder import Folder
from lore_pipelines.storage.ledger.tables.events import events

_SUGGESTION = "Nothing was changed. Give another file that `lore backup` wrote."
_STORED_FILE = re.compile(r"files/[0-9a-f]{2}/([0-9a-f]{64})")
_LAKE_FILE = re.compile(r"lake/(?:\w+/)+[\w.%-]+\.(?:parquet|json)")
_REQUIRED = (LEDGER, "files/FORMAT", "lake/FORMAT")
# The ledger is moved out first and moved in last, so that a half-restored home refuses to open.
_STORES = (LEDGER, f"{LEDGER}-wal", f"{LEDGER}-shm", "files", "lake")


@dataclass(frozen=True)
class Restored:
    taken_at: datetime
    files: int
    lost_files: tuple[str, ...]
    """The hashes of the stored files that the home needs and still lacks."""
    replaced: Path | None = None
    """The folder that holds the home's previous data. It can be opened as a home."""


def restore(home: Home, path: Path, *, replace: bool = False) -> Restored:
    """Replaces the home's contents with a backup. Open the home again afterwards, as its stores are new."""
    with _read_archive(path) as (archive, manifest):
        # A broken configuration must not block the restore that would replace it.
        with suppress(ConfigError):
            refuse_cluster(home)
        has_data = _has_data(home)
        if has_data and not replace:
            raise ConflictError(
                f"{home.root} has data of its own",
                "Give a new folder with --home, or add --replace, which keeps that data in backups/.",
            )
        _refuse_if_in_use(home)
        with tempfile.TemporaryDirectory(prefix=".restoring-", dir=home.root) as name:
            staged = Home.open(name)
            _unpack(archive, staged)
            files, lost = _verify(staged, path)
            _refuse_if_in_use(home)
            replaced = _swap_stores(home, staged)
    home = Home(home.root, home.config_path)
    with closing(home.ledger):
        if not lost:
            deque(build_stage(home, SEARCH_INDEX), maxlen=0)
    return Restored(manifest.taken_at, files, lost, replaced if has_data else None)


def restore_files(home: Home, path: Path) -> Restored:
    """Restores only the stored files that the home has lost, and leaves its other data as it is."""
    lost = set(find_lost_files(home))
    with _read_archive(path) as (archive, manifest):
        found = {match[1]: match[0] for match in map(_STORED_FILE.fullmatch, archive.namelist()) if match}
        restored = set()
        for sha256 in lost & found.keys():
            content = archive.read(found[sha256])
            home.files.quarantine(sha256)
            restored.update(home.files.put_originals([content]))
    return Restored(manifest.taken_at, len(lost & restored), tuple(sorted(lost - restored)))


@contextmanager
def _read_archive(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    if not path.is_file():
        raise InputError(f"{path} {'is a folder' if path.is_dir() else 'does not exist'}", _SUGGESTION)
    try:
        with ZipFile(path) as archive:
            if missing := {MANIFEST, *_REQUIRED}.difference(archive.namelist()):
                raise InputError(f"{path} is not a whole backup: it has no {min(missing)}", _SUGGESTION)
            manifest = Manifest.model_validate_json(archive.read(MANIFEST))
            if manifest.format > FORMAT:
                raise make_format_error(str(path), manifest.format, FORMAT)
            yield archive, manifest
    except (BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError, ValidationError) as error:
        raise InputError(f"{path} is damaged, or not a backup: {error}", _SUGGESTION) from error


def _has_data(home: Home) -> bool:
    try:
        with closing(home.ledger) as ledger, ledger.read() as connection:
            any_event = connection.scalar(sa.select(events.c.id))
            return bool(list_sources(home) or any_event or home.files.list_hashes())
    except (StorageError, ConfigError):
        return True


def _refuse_if_in_use(home: Home) -> None:
    """Raises if another process has the ledger open, which makes an exclusive SQLite lock fail."""
    if not home.ledger_path.exists():
        return
    try:
        with closing(sqlite3.connect(home.ledger_path, timeout=0, isolation_level=None)) as connection:
            connection.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN IMMEDIATE; ROLLBACK;")
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
            raise ConflictError(
                f"{home.root} is in use",
                "Stop `lore ui`, `lore serve`, `lore mcp` and any run, then try again.",
            ) from error


def _unpack(archive: ZipFile, staged: Home) -> None:
    """Extracts only the members whose names belong in a backup. Reading a member verifies its CRC."""
    fixed_names = {*_REQUIRED, *list_settings(staged)}
    for name in track(archive.namelist(), "unpacking"):
        if name in fixed_names or _STORED_FILE.fullmatch(name) or _LAKE_FILE.fullmatch(name):
            path = staged.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            with archive.open(name) as member, path.open("wb") as file:
                shutil.copyfileobj(member, file)
            if name.endswith(".parquet"):
                # A file that is newer than its receipt would be read again by every sync.
                os.utime(path, (0, 0))


def _verify(staged: Home, path: Path) -> tuple[int, tuple[str, ...]]:
    """Verifies the unpacked home, and returns its number of stored files and the hashes of the lost files.

    Opening the home also upgrades it, if an older Lore wrote the backup.
    """
    try:
        with closing(staged.ledger):
            staged.ledger.verify()
            hashes = staged.files.list_hashes()
            for sha256 in track(hashes, "checking files"):
                measure_intact(staged.files, sha256)
            lost = list_needed_hashes(staged).difference(hashes)
    except StorageError as error:
        message = error.message.replace(str(staged.root), str(path))
        raise InputError(f"The backup is damaged, or not for this Lore: {message}", _SUGGESTION) from error
    Folder.at(staged.root).flush(LEDGER)
    return len(hashes), tuple(sorted(lost))


def _swap_stores(home: Home, staged: Home) -> Path:
    """Moves the home's data to a new folder in `backups/` and the staged data in. Returns that folder."""
    (home.root / "backups").mkdir(exist_ok=True)
    prefix = f"replaced-{datetime.now(UTC):%Y%m%d-%H%M%S}-"
    old = Home(Path(tempfile.mkdtemp(prefix=prefix, dir=home.root / "backups")))
    old.dagster_path.mkdir()
    for name in _STORES:
        with suppress(FileNotFoundError):
            (home.root / name).rename(old.root / name)
    home.index.delete()
    for name, path in list_settings(home).items():
        if path.exists():
            shutil.copyfile(path, old.root / name)
        if (staged.root / name).exists():
            write_atomically(path, (staged.root / name).read_bytes())
    for name in reversed(_STORES):
        with suppress(FileNotFoundError):
            (staged.root / name).rename(home.root / name)
    return old.root
