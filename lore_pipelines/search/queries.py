"""Full-text search: BM25 over chunks, one result for each entry."""

import json
import re
import sqlite3
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from lore_pipelines.home import Home
from lore_pipelines.search.chunks import Role
from lore_pipelines.search.terms import mend_words, split_query, to_match, to_pattern
from lore_pipelines.text.sentences import shorten, squash

_SNIPPET = 200
_RANKED = 10_000
"""Scoring a hit takes 2 to 5 µs, and a word with more hits tells little: only the last indexed are scored."""


@dataclass(frozen=True)
class Filters:
    kinds: Collection[str] = ()
    author: str | None = None
    """Any part of a name or address."""
    since: date | None = None
    until: date | None = None
    """Inclusive, like `since`, and in UTC."""
    project: str | None = None
    """A tracker's or a repository's name."""
    ids: Collection[str] | None = None


@dataclass(frozen=True)
class Heading:
    kind: str
    id: str
    title: str
    author: str | None
    date: str | None
    project: str | None
    url: str | None


@dataclass(frozen=True)
class Result(Heading):
    snippet: str
    matched_in: str
    """`text`, `attachment` or `quoted`."""
    score: float


def search_index(
    home: Home, query: str, filters: Filters, limit: int, *, any_word: bool = False
) -> list[Result]:
    """Entries with every word and phrase of the query (or any of them), best first."""
    phrases = split_query(query)
    if not phrases:
        return []
    matches = [to_match(phrase) for phrase in phrases]
    # The plus keeps SQLite from running the full-text query once for each entry that passes a filter.
    conditions = [
        (f"+entry IN (SELECT number FROM entries WHERE {condition})", value)
        for condition, value in _make_conditions(filters)
    ]
    with home.index.connect() as connection:
        connection.execute("BEGIN")
        hits = _rank(connection, (" OR " if any_word else " AND ").join(matches), conditions, limit)
        if len(hits) < limit and len(matches) > 1 and not any_word:
            # The words may lie in different chunks, such as one in the text and one in an attachment.
            having = "entry IN (SELECT entry FROM terms(?) JOIN chunks ON number = terms.rowid)"
            conditions += [(f"+{having}", match) for match in matches]
            conditions.append(
                ("entry NOT IN (SELECT value FROM json_each(?))", json.dumps([h[0] for h in hits]))
            )
            hits += _rank(connection, " OR ".join(matches), conditions, limit - len(hits))
        pattern = re.compile("|".join(map(to_pattern, phrases)), re.IGNORECASE)
        return [_describe(connection, chunk, score, pattern) for _, chunk, score in hits]


def list_entries(home: Home, filters: Filters, limit: int, offset: int = 0) -> tuple[list[Heading], int]:
    """One page of the entries that pass the filters, newest first, and how many pass in all."""
    conditions = _make_conditions(filters)
    where = " AND ".join(["true", *(condition for condition, _ in conditions)])
    values = [value for _, value in conditions]
    with home.index.connect() as connection:
        (total,) = connection.execute(f"SELECT count(*) FROM entries WHERE {where}", values).fetchone()
        rows = connection.execute(
            f"SELECT kind, id, title, author, date, project, url FROM entries WHERE {where}"
            " ORDER BY date DESC, id LIMIT ? OFFSET ?",
            [*values, min(limit, total), min(offset, total)],
        )
        return [Heading(*row) for row in rows], total


def list_projects(home: Home) -> list[str]:
    """The trackers and repositories that have entries."""
    with home.index.connect() as connection:
        return [
            name for (name,) in connection.execute("SELECT DISTINCT project FROM entries WHERE project > ''")
        ]


def _make_conditions(filters: Filters) -> list[tuple[str, str]]:
    """Conditions on `entries`, each with its one parameter."""
    until = filters.until if filters.until != date.max else None
    given = {
        "kind IN (SELECT value FROM json_each(?))": json.dumps(list(filters.kinds))
        if filters.kinds
        else None,
        "instr(lower(author), lower(?))": filters.author,
        "date >= ?": filters.since and filters.since.isoformat(),
        "date < ?": until and (until + timedelta(days=1)).isoformat(),
        "project = ?": filters.project,
        "id IN (SELECT value FROM json_each(?))": None
        if filters.ids is None
        else json.dumps(sorted(filters.ids)),
    }
    return [(condition, value) for condition, value in given.items() if value]


def _rank(
    connection: sqlite3.Connection, match: str, conditions: Sequence[tuple[str, str]], limit: int
) -> list[tuple[int, int, float]]:
    """Each entry's number, its best chunk and that chunk's score. Quoted history comes after all else."""
    where = " AND ".join(["terms MATCH ?", *(condition for condition, _ in conditions)])
    rows = connection.execute(
        f"""
        WITH hits AS MATERIALIZED (
            SELECT entry, number AS chunk, role, bm25(terms, 3.0, 1.0) AS cost
            FROM terms CROSS JOIN chunks ON number = terms.rowid WHERE {where}
            ORDER BY terms.rowid DESC LIMIT ?
        )
        SELECT entry, chunk, -cost, min(cost + 1e6 * (role = {Role.QUOTED:d})) AS place
        FROM hits GROUP BY entry ORDER BY place, entry DESC LIMIT ?
        """,
        [
            match,
            *(value for _, value in conditions),
            min(max(_RANKED, limit * 100), 2**62),
            min(limit, 2**62),
        ],
    )
    return [row[:3] for row in rows]


def _describe(connection: sqlite3.Connection, chunk: int, score: float, pattern: re.Pattern[str]) -> Result:
    kind, id, title, author, day, project, url, role, heading, text = connection.execute(
        "SELECT kind, id, title, author, date, project, url, role, heading, text"
        " FROM chunks JOIN chunk_texts ON chunk = chunks.number JOIN entries ON entries.number = entry"
        " WHERE chunk = ?",
        (chunk,),
    ).fetchone()
    snippet = _cut_snippet(squash(mend_words(text)), pattern)
    if role == Role.ATTACHMENT:
        snippet = f"[{heading}] {snippet}".strip()
    return Result(
        kind, id, title, author, day, project, url, snippet, Role(role).name.lower(), round(score, 3)
    )


def _cut_snippet(text: str, pattern: re.Pattern[str]) -> str:
    """The stretch with the most different matches."""
    if not pattern.search(text) and pattern.search(folded := unicodedata.normalize("NFKC", text)):
        text = folded
    found = [(match.start(), match[0].lower()) for match in pattern.finditer(text)][:50]
    lead = _SNIPPET // 4

    def count_words(position: int) -> int:
        return len({word for start, word in found if position <= start < position + _SNIPPET - 2 * lead})

    best = max((start for start, _ in found), key=count_words, default=0)
    if best <= lead:
        return shorten(text, _SNIPPET)
    start = text.find(" ", best - lead, best - lead // 2) + 1 or best - lead
    return "…" + shorten(text[start:], _SNIPPET)
