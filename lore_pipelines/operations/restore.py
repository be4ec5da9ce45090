"""Brings a backup back. Nothing in the home is touched until all of the backup has been read and checked."""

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
from lore_pipelines.config.file import write_whole
from lore_pipelines.errors import ConfigError, ConflictError, InputError, StorageError
from lore_pipelines.home import Home
from lore_pipelines.operations.backup import FORMAT, LEDGER, MANIFEST, Manifest, list_settings, refuse_cluster
from lore_pipelines.progress import track
from lore_pipelines.sources import list_sources
from lore_pipelines.stages.build import build_stage
from lore_pipelines.storage.folder import Folder
from lore_pipelines.storage.formats import refuse_format
from lore_pipelines.storage.ledger.tables.events import events

_ADVICE = "Nothing was changed. Give another file that `lore backup` wrote."
_STORED_FILE = re.compile(r"files/[0-9a-f]{2}/([0-9a-f]{64})")
_LAKE_FILE = re.compile(r"lake/(?:\w+/)+[\w.%-]+\.(?:parquet|json)")
_SINGLES = (LEDGER, "files/FORMAT", "lake/FORMAT")
# The ledger is the first to go and the last to come, so a home that is half restored refuses to open.
_STORES = (LEDGER, f"{LEDGER}-wal", f"{LEDGER}-shm", "files", "lake")


@dataclass(frozen=True)
class Restored:
    taken_at: datetime
    files: int
    lost_files: tuple[str, ...]
    """The hashes of those that the home needs and still lacks."""
    replaced: Path | None = None
    """What the home held before, as a home of its own."""


def restore(home: Home, path: Path, *, replace: bool = False) -> Restored:
    """`home` must not be used afterwards: its stores are other files now."""
    with _read_archive(path) as (archive, manifest):
        # A home whose settings are damaged is what a backup is for.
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
            files, lost = _check(staged, path)
            _refuse_if_in_use(home)
            replaced = _swap(home, staged)
    home = Home(home.root, home.config_path)
    with closing(home.ledger):
        if not lost:
            deque(build_stage(home, SEARCH_INDEX), maxlen=0)
    return Restored(manifest.taken_at, files, lost, replaced if has_data else None)


def restore_files(home: Home, path: Path) -> Restored:
    """Takes only the stored files that the home has lost. Nothing is undone."""
    lost = set(find_lost_files(home))
    with _read_archive(path) as (archive, manifest):
        found = {match[1]: match[0] for match in map(_STORED_FILE.fullmatch, archive.namelist()) if match}
        mended = set()
        for sha256 in lost & found.keys():
            content = archive.read(found[sha256])
            home.files.set_aside(sha256)
            mended.update(home.files.put_originals([content]))
    return Restored(manifest.taken_at, len(lost & mended), tuple(sorted(lost - mended)))


@contextmanager
def _read_archive(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    if not path.is_file():
        raise InputError(f"{path} {'is a folder' if path.is_dir() else 'does not exist'}", _ADVICE)
    try:
        with ZipFile(path) as archive:
            if missing := {MANIFEST, *_SINGLES}.difference(archive.namelist()):
                raise InputError(f"{path} is not a whole backup: it has no {min(missing)}", _ADVICE)
            manifest = Manifest.model_validate_json(archive.read(MANIFEST))
            if manifest.format > FORMAT:
                raise refuse_format(str(path), manifest.format, FORMAT)
            yield archive, manifest
    except (BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError, ValidationError) as error:
        raise InputError(f"{path} is damaged, or not a backup: {error}", _ADVICE) from error


def _has_data(home: Home) -> bool:
    try:
        with closing(home.ledger) as ledger, ledger.read() as connection:
            return bool(
                list_sources(home) or connection.scalar(sa.select(events.c.id)) or home.files.list_hashes()
            )
    except (StorageError, ConfigError):
        return True


def _refuse_if_in_use(home: Home) -> None:
    """Every process that has used the ledger keeps it open, and SQLite can tell."""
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
    """Takes only names that a backup has. Reading a member checks its CRC."""
    singles = {*_SINGLES, *list_settings(staged)}
    for name in track(archive.namelist(), "unpacking"):
        if name in singles or _STORED_FILE.fullmatch(name) or _LAKE_FILE.fullmatch(name):
            path = staged.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            with archive.open(name) as member, path.open("wb") as file:
                shutil.copyfileobj(member, file)
            if name.startswith("lake/"):
                # A file that is newer than its receipt would be read again by every sync.
                os.utime(path, (0, 0))


def _check(staged: Home, path: Path) -> tuple[int, tuple[str, ...]]:
    """Opens the unpacked home, which upgrades an older one. Gives the number of files, and the lost ones."""
    try:
        with closing(staged.ledger):
            staged.ledger.verify()
            hashes = staged.files.list_hashes()
            for sha256 in track(hashes, "checking files"):
                staged.files.get(sha256)
            lost = list_needed_hashes(staged).difference(hashes)
    except StorageError as error:
        message = error.message.replace(str(staged.root), str(path))
        raise InputError(f"The backup is damaged, or not for this Lore: {message}", _ADVICE) from error
    Folder.at(staged.root).flush(LEDGER)
    return len(hashes), tuple(sorted(lost))


def _swap(home: Home, staged: Home) -> Path:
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
            write_whole(path, (staged.root / name).read_bytes())
    for name in reversed(_STORES):
        with suppress(FileNotFoundError):
            (staged.root / name).rename(home.root / name)
    return old.root
