"""Rewrites a database, so that deleted rows are left neither in its free pages nor in its log."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import sqlalchemy as sa

from lore_pipelines.errors import StorageError

_WAIT_SECONDS = 60
_ADVICE = "Make room on the disk, close any program that has the file open, and run `lore forget` to finish."


@contextmanager
def open_and_compact(path: Path) -> Iterator[sqlite3.Connection]:
    """Opens an SQLite file in autocommit mode, and compacts it after the block."""
    try:
        with closing(sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None)) as connection:
            yield connection
            compact(connection, path)
    except sqlite3.Error as error:
        raise StorageError(f"{path} cannot be rewritten: {error}", _ADVICE) from error


def compact(connection: sqlite3.Connection, path: Path) -> None:
    connection.execute("VACUUM")
    is_busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if is_busy:
        raise StorageError(f"{path} keeps its old pages while another program is reading it", _ADVICE)


def compact_on_server(engine: sa.Engine, tables: Iterable[str]) -> None:
    with engine.connect() as connection:
        driver = connection.connection.driver_connection
        assert driver
        # VACUUM cannot run in a transaction, and the ledger's engine would begin one.
        connection.detach()
        driver.autocommit = True
        with driver.cursor() as cursor:
            for name in tables:
                cursor.execute(f'VACUUM FULL "{name}"')
