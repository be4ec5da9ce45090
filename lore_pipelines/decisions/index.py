"""The decisions' part of the search index. It holds all that a question needs, so none opens the lake."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, time

import pyarrow as pa
from pyarrow import compute

from lore_pipelines.decisions import records
from lore_pipelines.decisions.check.rules import UNREAD, Anchored
from lore_pipelines.decisions.graph import Decision, SourceKind, Status, list_folders
from lore_pipelines.decisions.history_index import read_project
from lore_pipelines.decisions.queries.cards import CardKind, RepositoryCard, ReviewCard, qualify
from lore_pipelines.decisions.queries.drift import find_drift
from lore_pipelines.decisions.records import DECISIONS, ITEMS
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.search.section import Card, Entry, Standing
from lore_pipelines.storage.arrow_rows import is_among
from lore_pipelines.storage.duck import query
from lore_pipelines.storage.json_records import encode_record
from lore_pipelines.storage.lake import Lake

_MAY_DRIFT = """
len(decision.affects.removed_files) > 0 OR decision.adherence.erosion IS NOT NULL
OR decision.review IS NOT NULL
"""
# A decision's ID, an item's ref, `rename:PATH`, `imprint:SOURCE`, and three words for a repository's cards.
_KEYS = f"""
SELECT decision.id AS key, hash(decisions, $project) AS digest FROM decisions
UNION ALL SELECT ref, hash(items) FROM items
UNION ALL SELECT 'rename:' || path, hash(former_paths) FROM paths WHERE len(former_paths) > 0
UNION ALL SELECT 'imprint:' || key, hash(basis, files) FROM imprints LEFT JOIN footprints USING (key)
    WHERE key NOT LIKE 'file:%'
UNION ALL SELECT 'repository', hash($repository)
UNION ALL SELECT 'dismissed', hash($dismissed)
UNION ALL SELECT 'review', hash($conflicts, sum(hash(decisions))) FROM decisions WHERE {_MAY_DRIFT}
"""


def fingerprint_section(home: Home) -> dict[str, str]:
    # A graph does not change when its repository moves, but the card that locates it must.
    inputs = list(map(home.lake.read_versions, ("decision_sources", "decision_threads", "decision_anchors")))
    return {
        name: hash_values(version, [each.get(name) for each in inputs])
        for name, version in home.lake.read_versions("decision_graph").items()
    }


def list_section_keys(home: Home, name: str) -> pa.Table:
    lake = home.lake
    return query(
        _KEYS,
        decisions=lake.read_arrow(DECISIONS, name),
        items=lake.read_arrow(ITEMS, name),
        paths=lake.read_arrow(records.PATHS, name, ["path", "former_paths"]),
        imprints=lake.scan(records.IMPRINTS, ["key", "basis"], [name]),
        footprints=lake.scan(records.FOOTPRINTS, ["key", "files"], [name]),
        project=read_project(home, name),
        repository=hash_values(_read_repository(lake, name)),
        dismissed=lake.read_versions("decision_graph", records.DISMISSED).get(name),
        conflicts=lake.read_versions("decision_graph", records.CONFLICTS).get(name),
    )


def read_section(home: Home, name: str, keys: frozenset[str]) -> Iterator[tuple[str, Entry | Card]]:
    lake = home.lake
    for card in _read_repository(lake, name) if "repository" in keys else ():
        yield "repository", Card(CardKind.REPOSITORY, name, card)
    for gone in lake.read(records.DISMISSED, name) if "dismissed" in keys else ():
        yield "dismissed", _make_card(name, CardKind.DISMISSED, gone.id, gone, gone.id, *gone.aliases)
    decisions = lake.read_arrow(DECISIONS, name)
    if "review" in keys:
        drifting = DECISIONS.to_records(query(f"FROM decisions WHERE {_MAY_DRIFT}", decisions=decisions))
        review = ReviewCard(
            tuple(lake.read(records.CONFLICTS, name)), find_drift(r.decision for r in drifting)
        )
        yield "review", Card(CardKind.REVIEW, name, encode_record(review))
    project = read_project(home, name)
    is_wanted = is_among(compute.struct_field(decisions["decision"], "id"), keys)
    for row in DECISIONS.to_records(decisions.filter(is_wanted)):
        decision = row.decision
        yield decision.id, _make_card(name, CardKind.DECISION, decision.id, decision, *_list_keys(decision))
        yield decision.id, _make_entry(name, project, decision, row.text)
    for item in ITEMS.to_records(lake.read_arrow(ITEMS, name, match=("ref", keys))):
        yield item.ref, _make_card(name, CardKind.ITEM, item.ref, item, item.ref, *item.commits)
    yield from _read_imprints(lake, name, [key[8:] for key in keys if key.startswith("imprint:")])
    paths = [key.removeprefix("rename:") for key in keys if key.startswith("rename:")]
    for file in records.PATHS.to_records(lake.read_arrow(records.PATHS, name, match=("path", paths))):
        yield (
            f"rename:{file.path}",
            _make_card(name, CardKind.RENAME, file.path, file.path, *file.former_paths),
        )


def _read_imprints(lake: Lake, name: str, sources: Sequence[str]) -> Iterator[tuple[str, Card]]:
    places = dict(lake.read_columns(records.FOOTPRINTS, ["key", "files"], [name])) if sources else {}
    for each in records.IMPRINTS.to_records(lake.read_arrow(records.IMPRINTS, name, match=("key", sources))):
        card = Anchored(replace(each, replaced=()), places.get(each.key, ()))
        paths = sorted({*card.files, *(mark.path for mark in (*each.marks, *each.deletions))})
        yield (
            f"imprint:{each.key}",
            _make_card(name, CardKind.IMPRINT, each.key, card, *paths, *[UNREAD] * each.is_unread),
        )


def _read_repository(lake: Lake, name: str) -> list[RepositoryCard]:
    rows = zip(lake.read(records.SNAPSHOTS, name), lake.read(records.SUMMARIES, name), strict=False)
    return [RepositoryCard(snapshot.location, summary) for snapshot, summary in rows]


def _make_card(name: str, kind: CardKind, id: str, body: object, *keys: str) -> Card:
    return Card(kind, qualify(name, id), encode_record(body), tuple(qualify(name, key) for key in keys))


def _list_keys(decision: Decision) -> Iterator[str]:
    """Yields the keys by which the queries look up a decision's card."""
    yield from (decision.id, *decision.aliases, *decision.commits)
    if decision.superseded_by:
        yield f"before:{decision.superseded_by}"
    if decision.kind is SourceKind.PATTERN:
        yield from (f"suffix:{glob.removeprefix('**/*')}" for glob in decision.affects.files)
        return
    anchored = sorted({span.path for span in decision.anchors}.difference(decision.affects.files))
    for path in (*decision.affects.files, *decision.affects.removed_files, *decision.documents, *anchored):
        yield f"file:{path}"
        yield from (f"below:{folder}" for folder in ("", *list_folders(path)))


def _make_entry(name: str, project: str, decision: Decision, document: str) -> Entry:
    options = (f"{each.option} {each.rejected_because or ''}" for each in decision.alternatives)
    parts = dict.fromkeys([decision.choice, decision.context, *options, " ".join(decision.tags)])
    new_parts = (part for part in parts if part != decision.title and part not in document)
    text = "\n".join([*new_parts, document, decision.id]).strip()
    return Entry(
        kind="decision",
        id=decision.id,
        title=decision.title,
        text=text,
        author=decision.author,
        date=datetime.combine(decision.date, time(), UTC) if decision.date else None,
        project=name,
        url=decision.url,
        story=tuple(dict.fromkeys(_list_origins(project, decision))),
        standing=_find_standing(decision),
        replaced_by=decision.superseded_by,
    )


def _list_origins(project: str, decision: Decision) -> Iterator[str]:
    """Yields the IDs of the commits, requests and issues whose words state the decision.

    `decision.commits` would chain unrelated changes, as one commit may add many documents or settings.
    """
    for source in decision.sources:
        kind, place = SourceKind.of(source), source.partition(":")[2]
        if kind is SourceKind.PR:
            yield f"{project}!{place}"
        elif kind in (SourceKind.COMMIT, SourceKind.DISCUSSION):
            yield place


def _find_standing(decision: Decision) -> Standing:
    if decision.standing in (Standing.PROPOSED, Standing.REJECTED):
        return Standing(decision.standing)
    return Standing.IN_FORCE if decision.status is Status.ACTIVE else Standing(decision.status)
