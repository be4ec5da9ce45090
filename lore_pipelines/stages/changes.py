"""Finds the keys that changed since a partition was last built, so that a stage can work on those alone."""

from collections.abc import Collection, Sequence
from typing import TypeVar

import pyarrow as pa

from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.stages.stage import Changes, Stage
from lore_pipelines.storage.arrow_rows import drop_rows
from lore_pipelines.storage.duck import query
from lore_pipelines.storage.lake_table import Table
from lore_pipelines.storage.receipt import Receipt

R = TypeVar("R")

MAX_DRIFT = 0.1
"""The share of its keys that may change before a partition's global statistics are computed again."""

_DIFF = """
SELECT key, now.key IS NULL AS is_removed
FROM now FULL JOIN before USING (key)
WHERE now.key IS NULL OR before.key IS NULL OR now.digest IS DISTINCT FROM before.digest
"""


def list_keys(home: Home, stage: Stage, partition: str) -> pa.Table | None:
    """Returns the keys of a partition's inputs, or None if the stage is always built in full."""
    if not stage.increment:
        return None
    if not stage.increment.list_keys:
        return pa.Table.from_batches([], pa.schema({"key": pa.string(), "digest": pa.string()}))
    return stage.increment.list_keys(home, partition)


def save_keys(home: Home, stage: Stage, partition: str, keys: pa.Table) -> str:
    """Stores the keys that a build saw, and returns the value that ties them to the build's receipt."""
    stored = home.lake.write_keys(stage.name, partition, keys.select(["key", "digest"]))
    return hash_values(stage.version, stored)


def find_changes(
    home: Home, stage: Stage, partition: str, keys: pa.Table, previous: Receipt
) -> Changes | None:
    """Compares `keys` with those of the previous build. Returns None if a full build is needed."""
    stored = home.lake.read_keys(stage.name, partition)
    if not (stage.increment and stored) or hash_values(stage.version, stored[0]) != previous.keys:
        return None
    if not stage.increment.list_keys:
        return Changes(frozenset(), frozenset(), previous)
    found = query(_DIFF, now=keys.select(["key", "digest"]), before=stored[1])
    if not stage.increment.is_exact and previous.drift + len(found) > MAX_DRIFT * len(keys):
        return None
    pairs = list(zip(found["key"].to_pylist(), found["is_removed"].to_pylist(), strict=True))
    return Changes(
        changed=frozenset(key for key, is_removed in pairs if not is_removed),
        removed=frozenset(key for key, is_removed in pairs if is_removed),
        previous=previous,
        listing=keys,
    )


def replace_rows(
    home: Home, table: Table[R], partition: str, column: str, keys: Collection[str], rows: Sequence[R]
) -> pa.Table:
    """Returns a partition's stored rows, with `rows` in place of those whose `column` is one of `keys`.

    The result is sorted by `column`, so a full build must sort its rows by it too.
    """
    kept = drop_rows(table.to_arrow(home.lake.read_arrow(table, partition)), column, keys)
    return pa.concat_tables([kept, table.to_arrow(rows)]).sort_by(column)
