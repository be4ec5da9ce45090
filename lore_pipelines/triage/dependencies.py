"""Finds what each item's triage depends on, and so which items a change can affect.

Two items are *tied* if one's triage can depend on the other's: they may be duplicates, share an error or
compete, or one closes, supersedes or blocks the other. A mention is a tie only for an item that was closed
as a duplicate, as it may name the original. A rule that relates items in a new way
needs a tie here, or else it takes effect only at the sweep.
"""

from collections import defaultdict
from collections.abc import Collection

import pyarrow as pa

from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.storage.duck import query
from lore_pipelines.tracker.records import ITEM_DIGESTS, TRACKER_CLOSINGS, TRACKER_ITEMS, TRACKER_LINKS
from lore_pipelines.triage.corrections import read_corrections, read_verdicts
from lore_pipelines.triage.records import CANDIDATES, INTENTS
from lore_pipelines.triage.relationships import MIN_COMPETING_SIMILARITY
from lore_pipelines.triage.table_scan import to_text_table

ALL_INPUTS = ""
"""A key that changes with any input, so that the sweep also follows a change that affects no one item."""

_ITEM_COLUMNS = ("id", "project", "entity_type", "iid", "state", "author")
_KEYS = """
WITH
comparable AS (FROM items WHERE entity_type = 'issue' OR state = 'open'),
tied AS (
    SELECT one.id, hash(other_iid, similarity, is_alike, signature) AS digest, other.id AS tie
    FROM candidates AS pair
    JOIN comparable AS one USING (project, entity_type, iid)
    JOIN comparable AS other
        ON (other.project, other.entity_type, other.iid) = (pair.project, pair.entity_type, pair.other_iid)
    WHERE CASE pair.entity_type
        WHEN 'issue' THEN is_alike OR signature IS NOT NULL
        ELSE similarity >= $competing AND one.author IS DISTINCT FROM other.author
    END
),
parts AS (
    FROM tied
    UNION ALL SELECT id, hash(text, threads, details, $settings), NULL FROM digests
    UNION ALL SELECT item_id, hash(intents), NULL FROM intents
    UNION ALL SELECT unnest([item_id, target_id]), hash(item_id, relation, target_id), NULL FROM links
    UNION ALL SELECT id, hash(digest), NULL FROM by_people
)
SELECT id AS key, bit_xor(digest) AS digest, list(tie) FILTER (tie IS NOT NULL) AS tied_candidates
FROM parts SEMI JOIN digests USING (id) GROUP BY id
UNION ALL SELECT $all_inputs, hash($fingerprint), NULL
ORDER BY key
"""
_AFFECTED = """
WITH RECURSIVE
repeats AS (SELECT item_id FROM closings WHERE is_duplicate),
ties (one, other) AS (
    SELECT key, unnest(tied_candidates) FROM listing
    UNION ALL SELECT item_id, target_id FROM links
    WHERE relation IN ('closes', 'duplicates', 'supersedes', 'blocks')
        OR item_id IN (FROM repeats) OR target_id IN (FROM repeats)
    UNION ALL SELECT item_id, other_id FROM earlier WHERE relation != 'mentions'
    UNION ALL FROM verdicts
),
both_ways AS MATERIALIZED (FROM ties UNION ALL SELECT other, one FROM ties),
affected (id) AS (FROM changed UNION SELECT other FROM affected JOIN both_ways ON one = id)
FROM affected
"""


def list_keys(home: Home, name: str, fingerprint: str) -> pa.Table:
    """Lists each item with a digest of itself, its intent, its links, its ties and what people said of it.

    The column `tied_candidates` is for `find_affected`.
    """
    said = defaultdict[str, list[object]](list)
    for id, correction in read_corrections(home).items():
        said[id].append(correction)
    for verdict in read_verdicts(home):
        said[verdict.item_id].append(verdict)
        said[verdict.other_id].append(verdict)
    return query(
        _KEYS,
        digests=home.lake.read_arrow(ITEM_DIGESTS, name),
        intents=home.lake.read_arrow(INTENTS, name),
        items=home.lake.scan(TRACKER_ITEMS, _ITEM_COLUMNS, [name]),
        candidates=home.lake.read_arrow(CANDIDATES, name),
        competing=MIN_COMPETING_SIMILARITY,
        links=home.lake.read_arrow(TRACKER_LINKS, name),
        by_people=to_text_table(id=list(said), digest=list(map(hash_values, said.values()))),
        settings=hash_values(home.config.triage),
        all_inputs=ALL_INPUTS,
        fingerprint=fingerprint,
    )


def find_affected(
    home: Home, name: str, changed: Collection[str], listing: pa.Table, links: pa.Table, earlier: pa.Table
) -> set[str]:
    """Returns the changed IDs and all that are tied to them, or were in the `earlier` relationships."""
    pairs = [each for each in read_verdicts(home) if each.is_duplicate]
    verdicts = to_text_table(one=[each.item_id for each in pairs], other=[each.other_id for each in pairs])
    tables = {"listing": listing, "links": links, "earlier": earlier, "verdicts": verdicts}
    tables["closings"] = home.lake.scan(TRACKER_CLOSINGS, ["item_id", "is_duplicate"], [name])
    return set(query(_AFFECTED, changed=to_text_table(id=list(changed)), **tables)["id"].to_pylist())
