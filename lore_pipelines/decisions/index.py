"""The decisions' part of the search index. It holds all that a question needs, so none opens the lake."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, time
from typing import TypeVar

from lore_pipelines.decisions import records
from lore_pipelines.decisions.graph import Decision, SourceKind, list_folders
from lore_pipelines.decisions.queries.cards import CardKind, RepositoryCard, ReviewCard, qualify
from lore_pipelines.decisions.queries.drift import find_drift
from lore_pipelines.decisions.records import Span
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.search.section import Card, Entry
from lore_pipelines.storage.json_records import encode_record
from lore_pipelines.storage.lake import Lake
from lore_pipelines.storage.lake_table import Table

R = TypeVar("R")

_SHORTEST_SPAN = 256
_MOST_SPANS = 16


def split_into_spans(table: Table[R], rows: Sequence[R]) -> Iterator[Span]:
    """Splits rows into spans. Their length is a power of two, so a new last row seldom changes the others."""
    length = max(_SHORTEST_SPAN, 2 ** (len(rows) // _MOST_SPANS).bit_length())
    for start in range(0, len(rows), length):
        yield Span(table.name, start, length, hash_values(encode_record(rows[start : start + length])))


def fingerprint_section(home: Home) -> dict[str, str]:
    sources = home.lake.read_versions("decision_sources")
    fingerprints = {}
    for name, version in home.lake.read_versions("decision_graph").items():
        # A graph does not change when its repository moves, but the card that locates it must.
        fingerprints[name] = hash_values(version, sources.get(name))
        for span in home.lake.read(records.SPANS, name):
            fingerprints[qualify(name, f"{span.table}|{span.start}|{span.length}")] = span.digest
    return fingerprints


def read_section(home: Home, partition: str) -> Iterator[Entry | Card]:
    name, *span = partition.split("|")
    if not span:
        yield from _read_repository_cards(home.lake, name)
    elif span[0] == records.ITEMS.name:
        for item in _read_span(home.lake, records.ITEMS, name, *map(int, span[1:])):
            yield _make_card(name, CardKind.ITEM, item.ref, item, item.ref, *item.commits)
    else:
        for row in _read_span(home.lake, records.DECISIONS, name, *map(int, span[1:])):
            decision = row.decision
            yield _make_card(name, CardKind.DECISION, decision.id, decision, *_list_keys(decision))
            yield _make_entry(name, decision, row.text)


def _read_span(lake: Lake, table: Table[R], name: str, start: int, length: int) -> list[R]:
    return table.to_records(lake.read_arrow(table, name).slice(start, length))


def _make_card(name: str, kind: CardKind, id: str, body: object, *keys: str) -> Card:
    return Card(kind, qualify(name, id), encode_record(body), tuple(qualify(name, key) for key in keys))


def _read_repository_cards(lake: Lake, name: str) -> Iterator[Card]:
    snapshots, summaries = lake.read(records.SNAPSHOTS, name), lake.read(records.SUMMARIES, name)
    for snapshot, summary in zip(snapshots, summaries, strict=False):
        yield Card(CardKind.REPOSITORY, name, RepositoryCard(snapshot.location, summary))
    drift = find_drift(row.decision for row in lake.read(records.DECISIONS, name))
    yield Card(
        CardKind.REVIEW, name, encode_record(ReviewCard(tuple(lake.read(records.CONFLICTS, name)), drift))
    )
    for decision in lake.read(records.DISMISSED, name):
        yield _make_card(name, CardKind.DISMISSED, decision.id, decision, decision.id, *decision.aliases)
    for file in lake.read(records.PATHS, name):
        if file.former_paths:
            yield _make_card(name, CardKind.RENAME, file.path, file.path, *file.former_paths)


def _list_keys(decision: Decision) -> Iterator[str]:
    """Yields the keys by which the queries look up a decision's card."""
    yield from (decision.id, *decision.aliases, *decision.commits)
    if decision.superseded_by:
        yield f"before:{decision.superseded_by}"
    if decision.kind is SourceKind.PATTERN:
        yield from (f"suffix:{glob.removeprefix('**/*')}" for glob in decision.affects.files)
        return
    for path in (*decision.affects.files, *decision.affects.removed_files, *decision.documents):
        yield f"file:{path}"
        yield from (f"below:{folder}" for folder in ("", *list_folders(path)))


def _make_entry(name: str, decision: Decision, document: str) -> Entry:
    options = (f"{each.option} {each.rejected_because or ''}" for each in decision.alternatives)
    parts = dict.fromkeys([decision.choice, decision.context, *options, " ".join(decision.tags)])
    new_parts = (part for part in parts if part != decision.title and part not in document)
    text = "\n".join([*new_parts, document, decision.id]).strip()
    moment = datetime.combine(decision.date, time(), UTC) if decision.date else None
    return Entry("decision", decision.id, decision.title, text, decision.author, moment, name, decision.url)
