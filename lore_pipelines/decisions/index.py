"""What the index holds about a repository: all that a question needs, so that none has to open the lake."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, time
from typing import TypeVar

from lore_pipelines.decisions import records
from lore_pipelines.decisions.graph import Decision, SourceKind
from lore_pipelines.decisions.queries.cards import CardKind, Known, Review, list_folders, qualify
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


def cut_spans(table: Table[R], rows: Sequence[R]) -> Iterator[Span]:
    """Rows come oldest first and lengths are powers of two, so that a new row seldom moves the others."""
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
        yield from _read_rest(home.lake, name)
    elif span[0] == records.ITEMS.name:
        for item in _read_span(home.lake, records.ITEMS, name, *map(int, span[1:])):
            yield _make_card(name, CardKind.ITEM, item.ref, item, item.ref, *item.commits)
    else:
        for row in _read_span(home.lake, records.DECISIONS, name, *map(int, span[1:])):
            yield _make_card(
                name, CardKind.DECISION, row.decision.id, row.decision, *_list_keys(row.decision)
            )
            yield _make_entry(name, row.decision, row.text)


def _read_span(lake: Lake, table: Table[R], name: str, start: int, length: int) -> list[R]:
    return table.to_records(lake.read_arrow(table, name).slice(start, length))


def _make_card(name: str, kind: CardKind, id: str, body: object, *keys: str) -> Card:
    return Card(kind, qualify(name, id), encode_record(body), tuple(qualify(name, key) for key in keys))


def _read_rest(lake: Lake, name: str) -> Iterator[Card]:
    for snapshot, summary in zip(
        lake.read(records.SNAPSHOTS, name), lake.read(records.SUMMARIES, name), strict=False
    ):
        yield Card(CardKind.REPOSITORY, name, Known(snapshot.location, summary))
    drift = find_drift(row.decision for row in lake.read(records.DECISIONS, name))
    yield Card(CardKind.REVIEW, name, encode_record(Review(tuple(lake.read(records.CONFLICTS, name)), drift)))
    for decision in lake.read(records.DISMISSED, name):
        yield _make_card(name, CardKind.DISMISSED, decision.id, decision, decision.id, *decision.aliases)
    for file in lake.read(records.PATHS, name):
        if file.former_paths:
            yield _make_card(name, CardKind.RENAME, file.path, file.path, *file.former_paths)


def _list_keys(decision: Decision) -> Iterator[str]:
    yield from (decision.id, *decision.aliases, *decision.commits)
    if decision.superseded_by:
        yield f"before:{decision.superseded_by}"
    if decision.kind is SourceKind.PATTERN:
        yield from (f"suffix:{glob.removeprefix('**/*')}" for glob in decision.affects.files)
        return
    for path in (*decision.affects.files, *decision.affects.removed_files, *decision.documents):
        yield f"file:{path}"
        yield from (f"below:{folder}" for folder in list_folders(path))


def _make_entry(name: str, decision: Decision, document: str) -> Entry:
    options = (f"{each.option} {each.rejected_because or ''}" for each in decision.alternatives)
    said = dict.fromkeys([decision.choice, decision.context, *options, " ".join(decision.tags)])
    text = "\n".join(
        [*(part for part in said if part != decision.title and part not in document), document, decision.id]
    )
    moment = datetime.combine(decision.date, time(), UTC) if decision.date else None
    return Entry(
        "decision", decision.id, decision.title, text.strip(), decision.author, moment, name, decision.url
    )
