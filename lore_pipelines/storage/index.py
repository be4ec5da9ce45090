"""The index: an SQLite file that answers searches and questions. It can be rebuilt in full from the lake."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from lore_pipelines.errors import DamageError, StorageError, make_format_error
from lore_pipelines.storage import read_only
from lore_pipelines.storage.file_retry import wait_for_readers
from lore_pipelines.storage.sqlite_errors import advise

_SCRIPTS = ("index.sql", "index_2.sql", "index_3.sql")
"""The script that makes each format from the one before it."""
FORMAT = len(_SCRIPTS)
_DAMAGED = b"damaged"
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class Index:
    """The index file and its *seal*, a small file that lets a sync notice damage without reading the index.

    The seal holds the inode, size and modification time that the index had when Lore last wrote it.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._seal = path.with_name(f"{path.name}-seal")

    @contextmanager
    def connect(self) -> Iterator[sqlite3.Connection]:
        """Opens a connection in autocommit mode. Before the first sync, this creates an empty index."""
        try:
            with closing(self._open()) as connection:
                self._check_format(connection)
                yield connection
        except sqlite3.DatabaseError as error:
            # Text that is not UTF-8 is the one error that comes without a code.
            if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF in _DAMAGE_CODES:
                raise self._mark_damaged(f"is damaged: {error}") from error
            advice = advise(error, "`lore doctor` checks it. If that finds nothing, please report this.")
            raise StorageError(f"The index {self.path} cannot be used: {error}", advice) from error

    def _open(self) -> sqlite3.Connection:
        path = self.path
        if read_only.is_read_only(path) and self._needs_upgrade():
            path = read_only.upgrade_copy(path, _upgrade_file)
        return read_only.connect(path, timeout=60, isolation_level=None)

    def _needs_upgrade(self) -> bool:
        if not self.path.exists():
            if self._seal.exists():
                raise self._mark_damaged("is missing")
            return True
        with closing(read_only.connect(self.path)) as connection:
            return bool(0 < connection.execute("PRAGMA user_version").fetchone()[0] < FORMAT)

    @contextmanager
    def update(self) -> Iterator[sqlite3.Connection]:
        """Opens the index for its single writer, first emptying it if it is damaged or too old."""
        if read_only.is_read_only(self.path):
            raise read_only.ReadOnlyError(self.path.parent)
        try:
            if not self.is_sealed():
                self.verify()
        except DamageError:
            self.delete()
        self._seal.unlink(missing_ok=True)
        with self.connect() as connection:
            yield connection
            # Otherwise the last reader to leave would write to the file, and so break the seal.
            is_busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if not is_busy:
            self._seal.write_bytes(self._make_seal())

    def is_sealed(self) -> bool:
        with suppress(FileNotFoundError):
            return self._seal.read_bytes() == self._make_seal()
        return False

    def verify(self) -> None:
        """Reads the whole file, and raises if it is damaged."""
        with self.connect() as connection:
            (finding,) = connection.execute("PRAGMA quick_check").fetchone()
        with suppress(FileNotFoundError):
            seal, current = self._seal.read_bytes(), self._make_seal()
            # A copy has another inode, and an upgrade another format. Otherwise something else wrote to it.
            is_same_file = seal.partition(b"|")[0] == current.partition(b"|")[0]
            if finding == "ok" and (seal == _DAMAGED or (is_same_file and seal != current)):
                finding = "it is not as Lore left it"
        if finding != "ok":
            raise self._mark_damaged(f"is damaged: {finding}")

    def _make_seal(self) -> bytes:
        status = self.path.stat()
        return f"{FORMAT} {status.st_ino}|{status.st_size} {status.st_mtime_ns}".encode()

    def _mark_damaged(self, finding: str) -> DamageError:
        with suppress(OSError):
            self._seal.write_bytes(_DAMAGED)
        return DamageError(f"The index {self.path} {finding}")

    def _check_format(self, connection: sqlite3.Connection) -> None:
        (found,) = connection.execute("PRAGMA user_version").fetchone()
        if found > FORMAT:
            raise make_format_error(str(self.path), found, FORMAT)
        if 0 <= found < len(_SCRIPTS) and (found or not self._seal.exists()):
            _upgrade(connection, found)
        elif found < FORMAT:
            raise self._mark_damaged("was made by an older Lore" if found else "is missing")

    def delete(self) -> None:
        for suffix in ("", "-wal", "-shm", "-seal"):
            wait_for_readers(partial(Path(f"{self.path}{suffix}").unlink, missing_ok=True))

    def read_card(self, kind: str, id: str) -> Any:
        """Returns a card's body, or None if there is no such card."""
        return next(iter(self._read_bodies("kind = ? AND id = ?", kind, id)), None)

    def list_cards(self, kind: str) -> list[Any]:
        return self._read_bodies("kind = ?", kind)

    def find_cards(self, kind: str, *keys: str) -> list[Any]:
        """Returns the bodies of the cards that have any of the keys."""
        having_key = "SELECT card FROM card_keys WHERE key IN (SELECT value FROM json_each(?))"
        return self._read_bodies(f"+kind = ? AND number IN ({having_key})", kind, json.dumps(keys))

    def _read_bodies(self, condition: str, *values: str) -> list[Any]:
        with self.connect() as connection:
            rows = connection.execute(f"SELECT body FROM cards WHERE {condition} ORDER BY id", values)
            try:
                return [json.loads(body) for (body,) in rows]
            except json.JSONDecodeError as error:
                raise self._mark_damaged(f"is damaged: {error}") from error


def _upgrade_file(path: Path) -> None:
    with Index(path).connect():
        pass


def _upgrade(connection: sqlite3.Connection, found: int) -> None:
    script = "".join(Path(__file__).with_name(name).read_text(encoding="utf-8") for name in _SCRIPTS[found:])
    try:
        connection.executescript(
            "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL;"
            f"BEGIN IMMEDIATE; {script} PRAGMA user_version = {FORMAT}; COMMIT;"
        )
    except sqlite3.OperationalError:
        connection.rollback()
        # The script fails if another process has just run it.
        if connection.execute("PRAGMA user_version").fetchone() != (FORMAT,):
            raise
