"""Keeps the chunks' terms in FTS5 tables of bounded size, the *shards*.

BM25 reads every match of a word in its table, even to score one of them. With shards, a search for a common
word reads the newest table and can leave out the others.
"""

import json
import sqlite3
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from lore_pipelines.search.terms import to_terms

TOKENIZER = "porter unicode61 remove_diacritics 2"

_SIZE = 100_000
"""The number of chunks in a full shard."""
_LEAST = 5_000
"""A new shard starts with this many chunks, as BM25 cannot tell rare words from common ones among a few."""
_NO_END = 2**62
_COMMANDS = (
    # With FTS5's own buffer of 1 MB, an import would write many small segments and then merge them.
    ("hashsize", 16 << 20),
    ("automerge", 12),
    ("usermerge", 12),
    # Each write merges 2 MB at most. Left to itself, FTS5 would now and then merge a whole shard at once.
    ("crisismerge", 200),
    ("merge", 500),
)


@dataclass(frozen=True)
class Shard:
    """A range of chunk numbers. All chunks of an entry are in one shard."""

    first: int
    last: int

    @property
    def table(self) -> str:
        return f"terms_{self.first}"


def list_shards(connection: sqlite3.Connection) -> list[Shard]:
    """Returns the shards, newest first."""
    rows = connection.execute(
        "SELECT first_chunk, lead(first_chunk - 1, 1, ?) OVER (ORDER BY first_chunk)"
        " FROM shards ORDER BY first_chunk DESC",
        (_NO_END,),
    )
    return [Shard(*row) for row in rows]


def find_next_chunk(connection: sqlite3.Connection) -> int:
    """Returns the first chunk number that is free and belongs to the newest shard."""
    (last,) = connection.execute("SELECT coalesce(max(number), 0) FROM chunks").fetchone()
    return max(int(last) + 1, list_shards(connection)[0].first)


def add_terms(connection: sqlite3.Connection, first: int, last: int) -> None:
    """Indexes the newest chunks, which have these numbers, and starts a new shard whenever one is full."""
    shard = list_shards(connection)[0]
    while start := _find_next_start(connection, shard, first, last):
        _insert_terms(connection, shard, first, start - 1)
        _delete_terms(connection, shard, range(start, first))
        shard, first = _create_shard(connection, start), start
    _insert_terms(connection, shard, first, last)


def delete_terms(connection: sqlite3.Connection, entries: Collection[int]) -> None:
    """Takes the chunks of these entries out of their shards."""
    rows = connection.execute(
        "SELECT number FROM chunks WHERE entry IN (SELECT value FROM json_each(?))", (json.dumps([*entries]),)
    )
    chunks = [chunk for (chunk,) in rows]
    for shard in list_shards(connection):
        if own := [chunk for chunk in chunks if shard.first <= chunk <= shard.last]:
            _delete_terms(connection, shard, own)


def rewrite_terms(connection: sqlite3.Connection) -> None:
    """Fills every shard again from the chunks. FTS5 keeps a deleted row's terms until it happens to merge."""
    connection.create_function("to_terms", 1, to_terms, deterministic=True)
    for shard in list_shards(connection):
        connection.execute(f"INSERT INTO {shard.table} ({shard.table}) VALUES ('delete-all')")
        _insert_terms(connection, shard, shard.first, shard.last)


def _find_next_start(connection: sqlite3.Connection, shard: Shard, first: int, last: int) -> int | None:
    """Returns the chunk with which the next shard starts, or None if it is too early for one."""
    if last - shard.first < _SIZE + _LEAST:
        return None
    # The first shard of an upgraded index may hold far more than its share. It keeps those chunks.
    (start,) = connection.execute(
        "SELECT min(number) FROM chunks"
        " WHERE entry = (SELECT entry FROM chunks WHERE number >= ? ORDER BY number LIMIT 1)",
        (max(shard.first + _SIZE, first - _LEAST),),
    ).fetchone()
    return int(start) if start and start > shard.first else None


def _create_shard(connection: sqlite3.Connection, first: int) -> Shard:
    shard = Shard(first, _NO_END)
    connection.execute("INSERT INTO shards VALUES (?)", (first,))
    connection.execute(
        f"CREATE VIRTUAL TABLE {shard.table} USING fts5"
        f" (heading, text, content = '', tokenize = '{TOKENIZER}')"
    )
    return shard


def _prepare(connection: sqlite3.Connection, shard: Shard) -> None:
    connection.executemany(f"INSERT INTO {shard.table} ({shard.table}, rank) VALUES (?, ?)", _COMMANDS)


def _insert_terms(connection: sqlite3.Connection, shard: Shard, first: int, last: int) -> None:
    _prepare(connection, shard)
    connection.execute(
        f"INSERT INTO {shard.table} (rowid, heading, text)"
        " SELECT chunk, to_terms(heading), to_terms(text) FROM chunk_texts WHERE chunk BETWEEN ? AND ?",
        (first, last),
    )


def _delete_terms(connection: sqlite3.Connection, shard: Shard, chunks: Iterable[int]) -> None:
    _prepare(connection, shard)
    # A contentless FTS5 table can delete a row only if it is given the row's terms again.
    connection.execute(
        f"INSERT INTO {shard.table} ({shard.table}, rowid, heading, text)"
        " SELECT 'delete', chunk, to_terms(heading), to_terms(text) FROM chunk_texts"
        " WHERE chunk IN (SELECT value FROM json_each(?))",
        (json.dumps([*chunks]),),
    )
