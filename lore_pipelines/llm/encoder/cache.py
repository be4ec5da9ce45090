"""A SQLite cache of the encoder's vectors, keyed by the text's hash. Its file can be deleted at any time."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from lore_pipelines.errors import StorageError

_WAIT_SECONDS = 60


class VectorCache:
    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        with self._connect() as connection:
            query = "SELECT key, vector FROM vectors WHERE key = ?"
            return dict(row for key in keys for row in connection.execute(query, [key]))

    def write(self, vectors: Mapping[bytes, bytes]) -> None:
        with self._connect() as connection, connection:
            connection.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", vectors.items())

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path, timeout=_WAIT_SECONDS)) as connection:
                connection.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
                yield connection
        except sqlite3.Error as error:
            raise StorageError(
                f"{self.path} cannot be used: {error}", "Check free space, or delete it: it is only a cache."
            ) from error
