"""Full-text search: BM25 over chunks, one result for each entry."""

import json
import re
import sqlite3
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date

from lore_pipelines.home import Home
from lore_pipelines.search.authors import select_author
from lore_pipelines.search.dates import select_days
from lore_pipelines.search.ranking import Condition, find_hits, find_shards, join_conditions
from lore_pipelines.search.section import Role
from lore_pipelines.search.terms import join_split_words, parse_query, split_query, to_match, to_pattern
from lore_pipelines.text.limits import check_fields
from lore_pipelines.text.sentences import shorten, squash

_SNIPPET_LENGTH = 200
_OPENING = "SELECT text FROM chunk_texts WHERE chunk = (SELECT min(number) FROM chunks WHERE entry = ?)"


@dataclass(frozen=True)
class Filters:
    kinds: Collection[str] = ()
    author: str | None = None
    """Matches any part of the author's name or address, whatever its case and accents."""
    since: date | None = None
    until: date | None = None
    """The last day to include, in the user's time zone. `since` is inclusive too."""
    project: str | None = None
    """The name of a tracker or a repository."""
    ids: Collection[str] | None = None
    label: str | None = None
    """Lets the entries with this label pass the filter by `ids` as well."""
    counterparts: Collection[str] = ()
    """Other names that pass the filter by `project`: a repository's tracker, or a tracker's repositories."""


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
    note_url: str | None = None
    """The address of the note that matched, if the match is in a later note of a thread."""


def search_index(
    home: Home, query: str, filters: Filters, limit: int, *, any_word: bool = False
) -> list[Result]:
    """Returns the entries that have all the query's words and phrases (or any of them), best first."""
    phrases = split_query(query) if any_word else parse_query(query)
    if not phrases:
        return []
    matches = [to_match(phrase) for phrase in phrases]
    with home.index.connect() as connection:
        connection.execute("BEGIN")
        # An index tells at once whether a shard has anything that passes, except by author or date.
        indexed = replace(filters, author=None, since=None, until=None)
        shards = find_shards(connection, make_condition(connection, indexed))
        condition = make_condition(connection, filters)
        hits = find_hits(connection, shards, matches, condition, limit, any_word=any_word)
        pattern = re.compile("|".join(map(to_pattern, phrases)), re.IGNORECASE)
        return [_make_result(connection, hit.chunk, hit.score, pattern) for hit in hits]


def list_entries(home: Home, filters: Filters, limit: int, offset: int = 0) -> tuple[list[Heading], int]:
    """Returns one page of the entries that pass the filters, newest first, and their total number."""
    with home.index.connect() as connection:
        page, total = _list_page(connection, filters, limit, offset)
        return list(page.values()), total


def list_results(home: Home, filters: Filters, limit: int, offset: int = 0) -> tuple[list[Result], int]:
    """Does what `list_entries` does, and adds each entry's first words as its snippet."""
    with home.index.connect() as connection:
        page, total = _list_page(connection, filters, limit, offset)
        results = []
        for number, heading in page.items():
            (text,) = connection.execute(_OPENING, (number,)).fetchone() or ("",)
            snippet = shorten(squash(join_split_words(text)), _SNIPPET_LENGTH)
            results.append(Result(**vars(heading), snippet=snippet, matched_in="text", score=0))
        return results, total


def _list_page(
    connection: sqlite3.Connection, filters: Filters, limit: int, offset: int
) -> tuple[dict[int, Heading], int]:
    where, values = make_condition(connection, filters) or ("true", [])
    (total,) = connection.execute(f"SELECT count(*) FROM entries WHERE {where}", values).fetchone()
    rows = connection.execute(
        f"SELECT number, kind, id, title, author, date, project, url FROM entries WHERE {where}"
        " ORDER BY date DESC, id LIMIT ? OFFSET ?",
        [*values, min(limit, total), min(offset, total)],
    )
    return {number: Heading(*row) for number, *row in rows}, total


def list_projects(home: Home) -> list[str]:
    """Returns the names of the trackers and repositories that have entries."""
    with home.index.connect() as connection:
        rows = connection.execute("SELECT DISTINCT project FROM entries WHERE project > ''")
        return [name for (name,) in rows]


def list_kinds(home: Home) -> set[str]:
    """Returns the kinds that have entries."""
    with home.index.connect() as connection:
        return {kind for (kind,) in connection.execute("SELECT kind FROM totals WHERE total > 0")}


def make_condition(connection: sqlite3.Connection, filters: Filters) -> Condition | None:
    """Returns the filters as a condition on the `entries` table, or None if there are none."""
    conditions = select_days(filters.since, filters.until)
    if filters.kinds:
        kinds = json.dumps(list(filters.kinds))
        conditions.append(Condition("kind IN (SELECT value FROM json_each(?))", [kinds]))
    if filters.project:
        names: list[object] = [filters.project, *filters.counterparts]
        conditions.append(Condition(f"project IN ({', '.join('?' * len(names))})", names))
    if filters.ids is not None or filters.label:
        conditions.append(_select_entries(connection, filters.ids or (), filters.label))
    if filters.author:
        check_fields({"author": filters.author})
        conditions.append(select_author(connection, filters.author))
    return join_conditions(conditions) if conditions else None


def _select_entries(connection: sqlite3.Connection, ids: Collection[str], label: str | None) -> Condition:
    if label and not ids:
        return Condition("label = ?", [label])
    (numbers,) = connection.execute(
        "SELECT json_group_array(number) FROM entries WHERE id IN (SELECT value FROM json_each(?))",
        (json.dumps(list(ids)),),
    ).fetchone()
    listed = "entries.number IN (SELECT value FROM json_each(?))"
    return Condition(f"(label = ? OR {listed})", [label, numbers]) if label else Condition(listed, [numbers])


def filter_by_label(home: Home, ids: Collection[str], label: str) -> set[str]:
    """Returns those of the IDs whose entry has the label."""
    with home.index.connect() as connection:
        rows = connection.execute(
            "SELECT id FROM entries WHERE +label = ? AND id IN (SELECT value FROM json_each(?))",
            (label, json.dumps(list(ids))),
        )
        return {id for (id,) in rows}


def _make_result(
    connection: sqlite3.Connection, chunk: int, score: float, pattern: re.Pattern[str]
) -> Result:
    kind, id, title, author, day, project, url, entry, role, heading, text = connection.execute(
        "SELECT kind, id, title, author, date, project, url, entry, role, heading, text"
        " FROM chunks JOIN chunk_texts ON chunk = chunks.number JOIN entries ON entries.number = entry"
        " WHERE chunk = ?",
        (chunk,),
    ).fetchone()
    post = connection.execute("SELECT url FROM chunk_posts WHERE chunk = ?", (chunk,)).fetchone()
    if post and pattern.search(heading) and not pattern.search(join_split_words(text)):
        # Every note is indexed under the item's title, and the shortest one wins when only that matches.
        post, (text,) = None, connection.execute(_OPENING, (entry,)).fetchone()
    snippet = _cut_snippet(squash(join_split_words(text)), pattern)
    if role == Role.ATTACHMENT:
        snippet = f"[{heading}] {snippet}".strip()
    matched_in, note_url = Role(role).name.lower(), post[0] if post else None
    return Result(kind, id, title, author, day, project, url, snippet, matched_in, round(score, 3), note_url)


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
