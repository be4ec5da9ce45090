"""The file that holds one encoder's passage vectors for questions, and the search for the nearest of them.

A vector is stored once, as 384 bytes, under a hash of its text. Each month also lists its passages with the
*signs* of their vectors, one bit for each dimension. Comparing all the signs is quick enough to need no
index, and only the best few hundred vectors are then read in full.
"""

import hashlib
import json
import sqlite3
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lore_pipelines.errors import StorageError
from lore_pipelines.home import Home
from lore_pipelines.llm.encoder.embeddings import DIMENSIONS, Encoder
from lore_pipelines.storage import read_only
from lore_pipelines.storage.sqlite_errors import advise

Vectors = NDArray[np.float32]

LISTING = np.dtype([("digest", "<i8"), ("key", "<i8"), ("signs", "<u8", DIMENSIONS // 64)])
"""A passage in a month's list: its chunk's digest, the hash of its text, and its vector's signs."""

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS vectors (key INTEGER PRIMARY KEY, vector BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS months (month TEXT PRIMARY KEY, checksum TEXT, digests BLOB, listing BLOB);
"""
_SHORTLIST = 1000


def hash_text(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], signed=True)


def pack_vector(vector: Vectors) -> bytes:
    """Rounds a vector to a signed byte for each dimension. Its direction is kept, and its length is not."""
    return bytes(np.rint(vector * (127 / np.abs(vector).max())).astype(np.int8).tobytes())


def unpack_vectors(packed: Collection[bytes]) -> Vectors:
    rows = np.frombuffer(b"".join(packed), np.int8).reshape(-1, DIMENSIONS).astype(np.float32)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return rows


def to_signs(vectors: Vectors) -> NDArray[np.uint64]:
    return np.packbits(vectors > 0, axis=-1).view("<u8")


@contextmanager
def open_store(home: Home, encoder: Encoder, *, to_write: bool = False) -> Iterator["VectorStore"]:
    """Opens an encoder's store. To a reader, a store that does not exist yet is an empty one."""
    path = home.root / "vectors" / f"passages-{encoder.model.fingerprint}.sqlite"
    with open_store_at(path, to_write=to_write) as store:
        yield store


@contextmanager
def open_store_at(path: Path, *, to_write: bool = False) -> Iterator["VectorStore"]:
    if to_write:
        path.parent.mkdir(parents=True, exist_ok=True)
    try:
        is_stored = to_write or path.exists()
        with closing(
            read_only.connect(path, timeout=60) if is_stored else sqlite3.connect(":memory:")
        ) as connection:
            if not (is_stored and read_only.is_read_only(path)):
                connection.executescript(_SCHEMA)
            yield VectorStore(connection, path)
    except sqlite3.Error as error:
        advice = advise(error, "Delete it and run `lore enrich passages`.")
        raise StorageError(f"{path} cannot be used: {error}", advice) from error


@dataclass(frozen=True)
class _Listings:
    """All months' lists, by column. `months` has an index into `names` for each passage."""

    names: list[str]
    months: NDArray[np.int16]
    digests: NDArray[np.int64]
    keys: NDArray[np.int64]
    signs: NDArray[np.uint64]
    """A row for each 64 dimensions, as NumPy is slow to sum many short rows."""


@dataclass(frozen=True)
class VectorStore:
    connection: sqlite3.Connection
    path: Path

    def read_vectors(self, keys: Collection[int]) -> dict[int, bytes]:
        query = "SELECT key, vector FROM vectors WHERE key IN (SELECT value FROM json_each(?))"
        return dict(self.connection.execute(query, [json.dumps([*keys])]))

    def add_vectors(self, vectors: Mapping[int, bytes]) -> None:
        with self.connection:
            self.connection.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", vectors.items())

    def read_checksums(self) -> dict[str, str]:
        """Returns the checksum that each month had in the index when its passages were listed."""
        return dict(self.connection.execute("SELECT month, checksum FROM months ORDER BY month"))

    def read_digests(self, month: str) -> NDArray[np.int64]:
        """Returns the digests of the month's chunks that are done, including those that need no vector."""
        row = self.connection.execute("SELECT digests FROM months WHERE month = ?", [month]).fetchone()
        return np.frombuffer(row[0] if row else b"", "<i8")

    def write_month(self, month: str, checksum: str, digests: list[int], listing: NDArray[np.void]) -> None:
        row = (month, checksum, np.array(digests, "<i8").tobytes(), listing.tobytes())
        with self.connection:
            self.connection.execute("REPLACE INTO months VALUES (?, ?, ?, ?)", row)

    def delete_month(self, month: str) -> None:
        with self.connection:
            self.connection.execute("DELETE FROM months WHERE month = ?", [month])

    def prune(self, passages: Mapping[str, Collection[tuple[int, int]]]) -> None:
        """Deletes all but these passages, which are pairs of a digest and a key, by month."""
        live = {key for pairs in passages.values() for _, key in pairs}
        with self.connection:
            for month, checksum, packed in self.connection.execute(
                "SELECT month, checksum, listing FROM months"
            ).fetchall():
                listing, pairs = np.frombuffer(packed, LISTING), passages.get(month, ())
                kept = listing[[pair in pairs for pair in listing[["digest", "key"]].tolist()]]
                if len(kept) < len(listing):
                    # With another checksum, a server reads the list again.
                    row = (f"{checksum} less {len(listing) - len(kept)}", kept.tobytes(), month)
                    self.connection.execute(
                        "UPDATE months SET checksum = ?, listing = ? WHERE month = ?", row
                    )
            stored = self.connection.execute("SELECT key FROM vectors").fetchall()
            gone = [row for row in stored if row[0] not in live]
            self.connection.executemany("DELETE FROM vectors WHERE key = ?", gone)

    def find_nearest(self, question: Vectors, among: Collection[int] | None) -> list[tuple[str, int]]:
        """Returns the months and digests of the nearest chunks, nearest first. `among` lists digests."""
        if not (checksums := self.read_checksums()):
            return []
        listed = _load_listings(self.path, tuple(checksums.items()))
        distances = np.zeros(len(listed.keys), np.uint16)
        for row, signs in zip(listed.signs, to_signs(question), strict=True):
            distances += np.bitwise_count(row ^ signs)
        if among is not None:
            distances[~np.isin(listed.digests, [*among])] = DIMENSIONS + 1
        # Distances are small whole numbers, so counting them is three times as quick as partitioning.
        reach = min(int(np.bincount(distances).cumsum().searchsorted(_SHORTLIST)), DIMENSIONS)
        places = np.flatnonzero(distances <= reach)
        places = places[np.argsort(distances[places], kind="stable")[:_SHORTLIST]]
        keys = listed.keys[places].tolist()
        packed = self.read_vectors(keys)
        places = places[
            np.argsort(-(unpack_vectors([packed[key] for key in keys]) @ question), kind="stable")
        ]
        months = (listed.names[number] for number in listed.months[places])
        return list(dict.fromkeys(zip(months, listed.digests[places].tolist(), strict=True)))


@lru_cache(maxsize=2)
def _load_listings(path: Path, _checksums: object) -> _Listings:
    """A server keeps the lists in memory until a month's checksum changes."""
    with closing(read_only.connect(path, timeout=60)) as connection:
        rows = connection.execute("SELECT month, listing FROM months").fetchall()
    passages = np.frombuffer(b"".join(listing for _, listing in rows), LISTING)
    sizes = [len(listing) // LISTING.itemsize for _, listing in rows]
    months = np.repeat(np.arange(len(rows), dtype=np.int16), sizes)
    columns = (passages["digest"], passages["key"], passages["signs"].T)
    return _Listings([month for month, _ in rows], months, *map(np.ascontiguousarray, columns))
