"""Tells whether a home cannot be written, as on a read-only disk, and reads its SQLite files anyway."""

import os
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

from lore_pipelines.errors import StorageError
from lore_pipelines.text.reasons import phrase

_WITHOUT_LOCKS = "win32-none" if os.name == "nt" else "unix-none"


class ReadOnlyError(StorageError):
    def __init__(self, home: Path) -> None:
        super().__init__(
            phrase("The home {path} is read-only, so nothing was changed", path=str(home)),
            phrase("To make changes, get permission to write to that folder, or work on a copy of it."),
        )


def is_read_only(path: Path) -> bool:
    """Tells whether a file or folder in a home cannot be changed, or created if it is missing."""
    return any(os.access(each, os.F_OK) and not os.access(each, os.W_OK) for each in (path, path.parent))


def connect(path: Path, **options: Any) -> sqlite3.Connection:
    """Works like `sqlite3.connect`, but also opens a read-only database that is in WAL mode."""
    if not is_read_only(path):
        return sqlite3.connect(path, **options)  # type: ignore[no-any-return]
    # SQLite would create the files -wal and -shm even to read, so the way to open depends on which are there.
    has_log, has_shared_memory = (Path(f"{path}-{suffix}").exists() for suffix in ("wal", "shm"))
    way = "&immutable=1" if not has_log else "" if has_shared_memory else f"&vfs={_WITHOUT_LOCKS}"
    connection: sqlite3.Connection = sqlite3.connect(
        f"{path.absolute().as_uri()}?mode=ro{way}", uri=True, **options
    )
    if has_log and not has_shared_memory:
        # In this mode, SQLite indexes the log in the process's own memory.
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    return connection


def upgrade_copy(path: Path, upgrade: Callable[[Path], None]) -> Path:
    """Returns an upgraded copy of a read-only database that is old or missing. It lasts until Lore exits."""
    return Path(_make_copy(path, upgrade, path.exists() and path.stat().st_mtime_ns).name, path.name)


@cache
def _make_copy(
    path: Path, upgrade: Callable[[Path], None], _version: int
) -> "tempfile.TemporaryDirectory[str]":
    try:
        folder = tempfile.TemporaryDirectory(prefix="lore-", ignore_cleanup_errors=True)
        copy = Path(folder.name, path.name)
        if path.exists():
            with closing(connect(path)) as original, closing(sqlite3.connect(copy)) as target:
                original.backup(target)
    except (OSError, sqlite3.Error) as error:
        raise StorageError(
            f"{path} is read-only and from an older Lore, and cannot be copied to be upgraded: {error}",
            "Set TMPDIR to a folder with room for it, or copy the home to a folder that you can write to.",
        ) from error
    upgrade(copy)
    return folder
