"""Full-text search: BM25 over chunks, one result for each entry."""

import json
import re
import sqlite3
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from lore_pipelines.home import Home
from lore_pipelines.search.section import Role
from lore_pipelines.search.terms import join_split_words, split_query, to_match, to_pattern
from lore_pipelines.text.sentences import shorten, squash

_SNIPPET_LENGTH = 200
_MAX_SQLITE_LIMIT = 2**62
_MAX_RANKED = 10_000
"""The most hits to score, last indexed first. A hit takes 2 to 5 µs, and a very common word says little."""


@dataclass(frozen=True)
class Filters:
    kinds: Collection[str] = ()
    author: str | None = None
    """Matches any part of the author's name or address."""
    since: date | None = None
    until: date | None = None
    """The last day to include, in UTC. `since` is inclusive too."""
    project: str | None = None
    """The name of a tracker or a repository."""
    ids: Collection[str] | None = None


@dataclass(frozen=True)
class Heading:
    """A search entry without its text."""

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
    """Where the match is: `text`, `attachment` or `quoted`."""
    score: float


def search_index(
    home: Home, query: str, filters: Filters, limit: int, *, any_word: bool = False
) -> list[Result]:
    """Returns the entries that have all the query's words and phrases (or any of them), best first."""
    phrases = split_query(query)
    if not phrases:
        return []
    matches = [to_match(phrase) for phrase in phrases]
    # The unary plus keeps SQLite from running the full-text query once per entry that passes a filter.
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
            found = json.dumps([entry for entry, _, _ in hits])
            conditions.append(("entry NOT IN (SELECT value FROM json_each(?))", found))
            hits += _rank(connection, " OR ".join(matches), conditions, limit - len(hits))
        pattern = re.compile("|".join(map(to_pattern, phrases)), re.IGNORECASE)
        return [_make_result(connection, chunk, score, pattern) for _, chunk, score in hits]


def list_entries(home: Home, filters: Filters, limit: int, offset: int = 0) -> tuple[list[Heading], int]:
    """Returns one page of the entries that pass the filters, newest first, and their total number."""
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
    """Returns the names of the trackers and repositories that have entries."""
    with home.index.connect() as connection:
        rows = connection.execute("SELECT DISTINCT project FROM entries WHERE project > ''")
        return [name for (name,) in rows]


def _make_conditions(filters: Filters) -> list[tuple[str, str]]:
    """Returns SQL conditions on the `entries` table, each with its one parameter."""
    until = filters.until if filters.until != date.max else None
    kinds = json.dumps(list(filters.kinds)) if filters.kinds else None
    ids = None if filters.ids is None else json.dumps(sorted(filters.ids))
    given = {
        "kind IN (SELECT value FROM json_each(?))": kinds,
        "instr(lower(author), lower(?))": filters.author,
        "date >= ?": filters.since and filters.since.isoformat(),
        "date < ?": until and (until + timedelta(days=1)).isoformat(),
        "project = ?": filters.project,
        "id IN (SELECT value FROM json_each(?))": ids,
    }
    return [(condition, value) for condition, value in given.items() if value]


def _rank(
    connection: sqlite3.Connection, match: str, conditions: Sequence[tuple[str, str]], limit: int
) -> list[tuple[int, int, float]]:
    """Returns each matching entry's number, best chunk and score. Matches in quoted text rank last."""
    where = " AND ".join(["terms MATCH ?", *(condition for condition, _ in conditions)])
    values = [value for _, value in conditions]
    limits = [max(_MAX_RANKED, limit * 100), limit]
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
        [match, *values, *(min(each, _MAX_SQLITE_LIMIT) for each in limits)],
    )
    return [row[:3] for row in rows]


def _make_result(
    connection: sqlite3.Connection, chunk: int, score: float, pattern: re.Pattern[str]
) -> Result:
    kind, id, title, author, day, project, url, role, heading, text = connection.execute(
        "SELECT kind, id, title, author, date, project, url, role, heading, text"
        " FROM chunks JOIN chunk_texts ON chunk = chunks.number JOIN entries ON entries.number = entry"
        " WHERE chunk = ?",
        (chunk,),
    ).fetchone()
    snippet = _cut_snippet(squash(join_split_words(text)), pattern)
    if role == Role.ATTACHMENT:
        snippet = f"[{heading}] {snippet}".strip()
    matched_in = Role(role).name.lower()
    return Result(kind, id, title, author, day, project, url, snippet, matched_in, round(score, 3))


def _cut_snippet(text: str, pattern: re.Pattern[str]) -> str:
    """Returns the part of the text that has the most distinct matches."""
    if not pattern.search(text) and pattern.search(folded := unicodedata.normalize("NFKC", text)):
        text = folded
    found = [(match.start(), match[0].lower()) for match in pattern.finditer(text)][:50]
    lead = _SNIPPET_LENGTH // 4

    def count_words(position: int) -> int:
        end = position + _SNIPPET_LENGTH - 2 * lead
        return len({word for start, word in found if position <= start < end})

    best = max((start for start, _ in found), key=count_words, default=0)
    if best <= lead:
        return shorten(text, _SNIPPET_LENGTH)
    start = text.find(" ", best - lead, best - lead // 2) + 1 or best - lead
    return "…" + shorten(text[start:], _SNIPPET_LENGTH)
