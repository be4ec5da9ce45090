"""Builds the `duplicate_candidates` stage in full, or compares only the items whose text changed."""

from functools import partial

import pyarrow as pa

from lore_pipelines.home import Home
from lore_pipelines.stages.stage import Changes, Output
from lore_pipelines.storage.arrow_rows import drop_rows, keep_rows
from lore_pipelines.storage.duck import query
from lore_pipelines.tracker.lookup import read_items
from lore_pipelines.tracker.records import ITEM_DIGESTS, TRACKER_ITEMS
from lore_pipelines.triage.boilerplate import group_boilerplate, group_items, learn_boilerplate, to_lines
from lore_pipelines.triage.records import (
    CANDIDATES,
    DUPLICATE_BOILERPLATE,
    ISSUE_VECTORS,
    VECTORS,
    IssueVector,
)

_KEYS = """
SELECT id AS key, hash(digests.text, author, created_at, closed_at, model) AS digest
FROM digests JOIN items USING (id) LEFT JOIN encoded ON (item_id, encoded.text) = (id, digests.text)
ORDER BY key
"""
# Only `lore enrich` encodes, so after a sync an edited issue still has the vector of its earlier text.
_CURRENT = "FROM encoded SEMI JOIN digests ON (item_id, encoded.text) = (id, digests.text)"
_MERGED = """
WITH kept AS (
    FROM before AS pair
    ANTI JOIN outdated USING (project, entity_type, iid)
    ANTI JOIN outdated AS other
        ON (other.project, other.entity_type, other.iid) = (pair.project, pair.entity_type, pair.other_iid)
)
SELECT * EXCLUDE (rank), row_number() OVER own AS rank
FROM (FROM kept UNION ALL FROM found) AS pair
WINDOW own AS (PARTITION BY project, entity_type, iid ORDER BY score DESC, pair.rank, other_iid)
QUALIFY row_number() OVER own <= $nearest
ORDER BY project, entity_type, iid, rank
"""


def list_keys(home: Home, name: str) -> pa.Table:
    items = home.lake.scan(TRACKER_ITEMS, ["id", "author", "created_at", "closed_at"], [name])
    encoded = home.lake.scan(ISSUE_VECTORS, ["item_id", "text", "model"], [name])
    return query(_KEYS, digests=_read_digests(home, name), items=items, encoded=encoded)


def build_candidates(home: Home, name: str) -> Output:
    from lore_pipelines.triage.duplicates.candidates import compare_items

    groups, meanings = group_items(read_items(home, name)), _read_meanings(home, name)
    boilerplate = {key: learn_boilerplate(items) for key, items in groups.items()}
    candidates, vectors = [], [VECTORS.to_arrow([])]
    for key, items in groups.items():
        found, own = compare_items(items, boilerplate[key], meanings)
        candidates += found
        vectors.append(own)
    lines = to_lines(boilerplate)
    return Output({CANDIDATES: candidates, VECTORS: pa.concat_tables(vectors), DUPLICATE_BOILERPLATE: lines})


def update_candidates(home: Home, name: str, changes: Changes) -> Output:
    """Compares the changed items with the others, whose weights and boilerplate stay as they were."""
    if not changes.keys:
        return Output()
    # SciPy is slow to import, and a new comment or label leaves no key changed.
    from lore_pipelines.triage.duplicates.candidates import compare_items
    from lore_pipelines.triage.duplicates.nearest import NEAREST

    stored, meanings = home.lake.read_arrow(VECTORS, name), _read_meanings(home, name)
    boilerplate = group_boilerplate(home.lake.read(DUPLICATE_BOILERPLATE, name))
    candidates, vectors = [], [drop_rows(stored, "item_id", changes.keys)]
    for (project, kind), items in group_items(read_items(home, name, changes.changed)).items():
        known = keep_rows(keep_rows(vectors[0], "entity_type", [kind.value]), "project", [project])
        read_known = partial(read_items, home, name)
        found, own = compare_items(items, boilerplate[project, kind], meanings, known, read_known)
        candidates += found
        vectors.append(own)
    merged = query(
        _MERGED,
        before=home.lake.read_arrow(CANDIDATES, name),
        outdated=keep_rows(
            stored.select(["item_id", "project", "entity_type", "iid"]), "item_id", changes.keys
        ),
        found=CANDIDATES.to_arrow(candidates),
        nearest=NEAREST,
    )
    return Output({CANDIDATES: merged, VECTORS: pa.concat_tables(vectors)})


def _read_digests(home: Home, name: str) -> pa.Table:
    return home.lake.scan(ITEM_DIGESTS, ["id", "text"], [name])


def _read_meanings(home: Home, name: str) -> dict[str, IssueVector]:
    encoded = home.lake.read_arrow(ISSUE_VECTORS, name)
    current = query(_CURRENT, encoded=encoded, digests=_read_digests(home, name))
    return {each.item_id: each for each in ISSUE_VECTORS.to_records(current)}
