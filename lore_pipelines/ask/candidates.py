"""Gathers the chunks that may answer a question: the best by its words, and the nearest in meaning."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from lore_pipelines.ask.terms import Term
from lore_pipelines.search.ranking import Condition, to_chunk_condition
from lore_pipelines.search.section import REVERT_CARD, Role, Standing
from lore_pipelines.search.shards import Shard

_MAX_SCORED = 12_000
"""The most matches that BM25 scores for a question. A match takes 2 to 4 µs."""
_CHUNKS_PER_ENTRY = 2
_MAX_STORY = 4
_FEW_ENTRIES = 5000
_LISTED = "IN (SELECT value FROM json_each(?))"
_READ = f"""
SELECT entry, entries.kind, entries.id, title, project, coalesce(story, '[]'),
    iif(revert.body IS NULL, standing, '{Standing.REVERTED}'),
    coalesce(json_extract(revert.body, '$'), replaced_by), role, heading, text, overlap,
    iif(posts.chunk, posts.author, entries.author), coalesce(posts.date, entries.date),
    coalesce(posts.url, entries.url), place, coalesce(settles, 0), posts.chunk IS NOT NULL
FROM chunks JOIN entries ON entries.number = entry JOIN chunk_texts ON chunk_texts.chunk = chunks.number
    LEFT JOIN chunk_posts AS posts ON posts.chunk = chunks.number
    LEFT JOIN cards AS revert ON revert.kind = '{REVERT_CARD}' AND revert.id = entries.id
WHERE chunks.number {_LISTED} GROUP BY chunks.number ORDER BY chunks.number
"""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A chunk, with what the index knows of its entry. A note's chunk has the note's author, date and URL."""

    entry: int
    kind: str
    id: str
    title: str
    project: str | None
    story: tuple[str, ...]
    standing: Standing | None
    replaced_by: str | None
    role: Role
    heading: str
    text: str
    overlap: int | None
    author: str | None
    date: str | None
    url: str | None
    place: str | None
    settles: bool
    is_post: bool


def find_by_words(
    connection: sqlite3.Connection,
    shards: Sequence[Shard],
    terms: Sequence[Term],
    filter: Condition | None,
    count: int,
) -> list[int]:
    """Returns the chunks with the best BM25 over any of the terms.

    In a large index, a chunk must have one of the rarer terms, and the common ones only add to its score.
    """
    known = sorted((term for term in terms if term.chunks), key=lambda term: term.chunks)
    if not known:
        return []
    budget = _MAX_SCORED * (4 if filter else 1)
    rare = [term for place, term in enumerate(known) if sum(t.chunks for t in known[: place + 1]) <= budget]
    match = " OR ".join(term.match for term in known)
    if len(rare) < len(known):
        match = f"({' OR '.join(term.match for term in rare or known[:1])}) AND ({match})"
    test, values = to_chunk_condition(filter)
    hits: list[tuple[float, int, int]] = []
    for shard in shards:
        hits += connection.execute(
            f"""
            WITH hits AS MATERIALIZED (
                SELECT bm25({shard.table}) * iif(role = {Role.QUOTED:d}, 0.8, 1) AS cost, entry, number
                FROM {shard.table}(?) AS hit CROSS JOIN chunks ON number = hit.rowid WHERE {test}
                ORDER BY hit.rowid DESC LIMIT ?
            )
            SELECT * FROM hits ORDER BY cost LIMIT ?
            """,
            [match, *values, _MAX_SCORED, 10 * count],
        )
    return _take(((entry, chunk) for _, entry, chunk in sorted(hits)), count)


def list_passing_digests(connection: sqlite3.Connection, filter: Condition) -> list[int] | None:
    """Returns the digests of the chunks that pass a filter, or None if any shortlist will have some."""
    passing = f"SELECT number FROM entries WHERE {filter.sql} LIMIT ?"
    query = f"SELECT json_group_array(number), count(*) FROM ({passing})"
    entries, count = connection.execute(query, [*filter.values, _FEW_ENTRIES]).fetchone()
    if count == _FEW_ENTRIES:
        return None
    query = f"SELECT digest FROM chunks JOIN chunk_digests ON chunk = number WHERE entry {_LISTED}"
    return [digest for (digest,) in connection.execute(query, [entries])]


def find_by_digest(
    connection: sqlite3.Connection, nearest: Sequence[tuple[str, int]], filter: Condition | None, count: int
) -> list[int]:
    """Returns the first chunks among these months and digests that are still indexed, and pass the filter."""
    test, values = to_chunk_condition(filter)
    query = f"""
        SELECT entry, chunk FROM chunk_digests CROSS JOIN chunks ON chunks.number = chunk
        WHERE month = ? AND chunk_digests.digest = ? AND {test} LIMIT 3
    """
    return _take((row for each in nearest for row in connection.execute(query, [*each, *values])), count)


def find_by_story(
    connection: sqlite3.Connection, found: Sequence[Candidate], filter: Condition | None
) -> list[int]:
    """Returns these entries' closing notes and attachments, and what carried them out or replaced them.

    These often have none of the question's words, and yet are what settles it.
    """
    where, values = filter or ("true", [])
    ids = {id for each in found for id in (*each.story[:_MAX_STORY], each.replaced_by) if id}
    entries = json.dumps([each.entry for each in found])
    rows = connection.execute(
        f"""
        SELECT min(number) FROM chunks
        WHERE entry IN (SELECT number FROM entries WHERE id {_LISTED} AND {where}) GROUP BY entry
        UNION SELECT min(number) FROM chunks JOIN chunk_posts ON chunk = number
        WHERE entry {_LISTED} AND settles GROUP BY entry
        UNION SELECT min(number) FROM chunks
        WHERE entry {_LISTED} AND role = {Role.ATTACHMENT:d} GROUP BY entry
        """,
        [json.dumps([*ids]), *values, entries, entries],
    )
    return [chunk for (chunk,) in rows]


def _take(hits: Iterable[tuple[int, int]], count: int) -> list[int]:
    """Takes the first chunks, but so few of each entry that one long thread does not crowd out the rest."""
    taken: Counter[int] = Counter()
    chunks = []
    for entry, chunk in hits:
        taken[entry] += 1
        if taken[entry] <= _CHUNKS_PER_ENTRY:
            chunks.append(chunk)
        if len(chunks) == count:
            break
    return chunks


def read_candidates(connection: sqlite3.Connection, chunks: Iterable[int]) -> list[Candidate]:
    candidates = []
    for row in map(list, connection.execute(_READ, [json.dumps([*chunks])])):
        row[5], row[6], row[8] = tuple(json.loads(row[5])), row[6] and Standing(row[6]), Role(row[8])
        candidates.append(Candidate(*row))
    return candidates
