"""Finds the best chunks for a query with BM25, shard by shard, newest first."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from typing import NamedTuple

from lore_pipelines.search.section import Role
from lore_pipelines.search.shards import Shard, list_shards

_MAX_RANKED = 10_000
"""The most hits to score in a shard, last indexed first. A hit takes 2 to 5 µs."""
_MANY = 2_000
"""Once this many chunks have matched and there are enough results, older shards are left out."""
_SAMPLE = 2_000
"""The number of a shard's chunks from which a word's frequency is judged."""
_MAX_SQLITE_LIMIT = 2**62
_IN_SHARD = """entries.number
    BETWEEN (SELECT entry FROM chunks WHERE number >= ? ORDER BY number LIMIT 1)
    AND (SELECT entry FROM chunks WHERE number <= ? ORDER BY number DESC LIMIT 1)"""


class Condition(NamedTuple):
    sql: str
    values: list[object]


class Hit(NamedTuple):
    """An entry and its best chunk."""

    place: float
    entry: int
    chunk: int
    score: float


def join_conditions(conditions: Iterable[Condition]) -> Condition:
    parts = list(conditions)
    sql = " AND ".join(part.sql for part in parts)
    return Condition(sql or "true", [value for part in parts for value in part.values])


def to_chunk_condition(filter: Condition | None) -> Condition:
    """Turns a condition on `entries` into one on `chunks`."""
    if not filter:
        return Condition("true", [])
    return Condition(
        f"EXISTS (SELECT * FROM entries WHERE entries.number = entry AND {filter.sql})", filter.values
    )


def find_shards(connection: sqlite3.Connection, filter: Condition | None) -> list[Shard]:
    """Returns the shards that have an entry that passes a condition on `entries`, newest first."""
    shards = list_shards(connection)
    if not filter:
        return shards
    query = f"SELECT 1 FROM entries WHERE {filter.sql} AND {_IN_SHARD} LIMIT 1"
    return [each for each in shards if connection.execute(query, [*filter.values, *astuple(each)]).fetchone()]


def find_hits(
    connection: sqlite3.Connection,
    shards: Iterable[Shard],
    matches: Sequence[str],
    filter: Condition | None,
    limit: int,
    *,
    any_word: bool = False,
) -> list[Hit]:
    """Returns the best entries that have all the FTS5 phrases (or any) and pass a condition on `entries`."""
    searches = [_ShardSearch(connection, shard, filter, limit) for shard in shards]
    required = [" OR ".join(matches)] if any_word else matches
    hits: list[Hit] = []
    matched = 0
    for shard in searches:
        if matched >= _MANY and len(hits) >= limit:
            break
        count, found = shard.search(required)
        matched, hits = matched + count, hits + found
    spread: list[Hit] = []
    for shard in searches if len(required) > 1 else ():
        if len(hits) + len(spread) >= limit:
            break
        spread += shard.search_across_chunks(matches, [hit.entry for hit in hits])
    return [*_sort(hits), *_sort(spread)][:limit]


def _sort(hits: Iterable[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: (hit.place, -hit.entry))


@dataclass(frozen=True)
class _ShardSearch:
    connection: sqlite3.Connection
    shard: Shard
    filter: Condition | None
    limit: int

    def search(self, matches: Sequence[str]) -> tuple[int, list[Hit]]:
        """Returns how many chunks have all the phrases, counted up to `_MANY`, and the best hits."""
        whole = " AND ".join(matches)
        if not (count := self._count(whole, _MANY)):
            return 0, []
        conditions = self._plan_filter(count)
        # BM25 gives no weight to a word that most chunks have, but would read all its matches to learn that.
        scored = [match for match in matches if len(matches) == 1 or not self._is_in_most_chunks(match)]
        if scored and len(scored) < len(matches):
            conditions.append(Condition(f"+hit.rowid IN (SELECT rowid FROM {self.shard.table}(?))", [whole]))
        return count, self._rank(" AND ".join(scored or matches), conditions)

    def search_across_chunks(self, matches: Sequence[str], besides: Sequence[int]) -> list[Hit]:
        """Finds the entries whose words lie in different chunks, and ranks them by the rarest word."""
        counts = {match: self._count(match, _MAX_RANKED) for match in matches}
        rarest, *others = sorted(matches, key=counts.__getitem__)
        if not counts[rarest]:
            return []
        conditions = self._plan_filter(counts[rarest])
        conditions.append(Condition("entry NOT IN (SELECT value FROM json_each(?))", [json.dumps(besides)]))
        table = self.shard.table
        # The unary plus keeps SQLite from running the outer full-text query once for each listed entry.
        listing = f"+entry IN (SELECT entry FROM {table}(?) AS other JOIN chunks ON number = other.rowid)"
        looking_up = (
            f"EXISTS (SELECT * FROM chunks AS sibling CROSS JOIN {table}(?) AS other"
            " ON other.rowid = sibling.number WHERE sibling.entry = chunks.entry)"
        )
        for match in others:
            is_common = counts[match] == _MAX_RANKED and counts[rarest] < _MANY
            conditions.append(Condition(looking_up if is_common else listing, [match]))
        return self._rank(rarest, conditions)

    def _count(self, match: str, most: int) -> int:
        query = f"SELECT count(*) FROM (SELECT 1 FROM {self.shard.table}(?) LIMIT ?)"
        return int(self.connection.execute(query, (match, most)).fetchone()[0])

    def _is_in_most_chunks(self, match: str) -> bool:
        query = f"SELECT count(*) FROM {self.shard.table}(?) WHERE rowid < ?"
        (count,) = self.connection.execute(query, (match, self.shard.first + _SAMPLE)).fetchone()
        return bool(count > _SAMPLE / 2)

    def _plan_filter(self, count: int) -> list[Condition]:
        """Lists the chunks that pass if they are few and the hits are many, or else tests each hit."""
        if not self.filter:
            return []
        if count < _MANY or (chunks := self._list_passing_chunks(self.filter)) is None:
            return [to_chunk_condition(self.filter)]
        listed = "hit.rowid BETWEEN ? AND ? AND +hit.rowid IN (SELECT value FROM json_each(?))"
        return [Condition(listed, [min(chunks, default=0), max(chunks, default=0), json.dumps(chunks)])]

    def _list_passing_chunks(self, filter: Condition) -> list[int] | None:
        """Returns the shard's chunks that pass the filter, or None if they are many."""
        rows = self.connection.execute(
            "SELECT chunks.number FROM entries CROSS JOIN chunks ON entry = entries.number"
            f" WHERE {filter.sql} AND {_IN_SHARD} LIMIT ?",
            [*filter.values, *astuple(self.shard), _MAX_RANKED],
        ).fetchall()
        return [chunk for (chunk,) in rows] if len(rows) < _MAX_RANKED else None

    def _rank(self, match: str, conditions: Iterable[Condition]) -> list[Hit]:
        """Returns the best hits. Matches in quoted text rank last."""
        where, table = join_conditions(conditions), self.shard.table
        limits = [max(_MAX_RANKED, self.limit * 100), self.limit]
        rows = self.connection.execute(
            f"""
            WITH hits AS MATERIALIZED (
                SELECT entry, number AS chunk, role, bm25({table}, 3.0, 1.0) AS cost
                FROM {table}(?) AS hit CROSS JOIN chunks ON number = hit.rowid WHERE {where.sql}
                ORDER BY hit.rowid DESC LIMIT ?
            )
            SELECT min(cost + 1e6 * (role = {Role.QUOTED:d})) AS place, entry, chunk, -cost
            FROM hits GROUP BY entry ORDER BY place, entry DESC LIMIT ?
            """,
            [match, *where.values, *(min(each, _MAX_SQLITE_LIMIT) for each in limits)],
        )
        return [Hit(*row) for row in rows]
