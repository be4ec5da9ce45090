"""Goes through a large table without holding all its rows as Python objects."""

from collections.abc import Iterator
from typing import TypeVar

import pyarrow as pa

from lore_pipelines.storage.lake import Lake
from lore_pipelines.storage.lake_table import Table

R = TypeVar("R")

_ROWS_AT_ONCE = 500


def scan(lake: Lake, table: Table[R], partition: str) -> Iterator[R]:
    data = lake.read_arrow(table, partition)
    # Arrow keeps what it has freed, and reading takes twice the table's size.
    pa.default_memory_pool().release_unused()
    for start in range(0, len(data), _ROWS_AT_ONCE):
        yield from table.to_records(data.slice(start, _ROWS_AT_ONCE))
    del data
    pa.default_memory_pool().release_unused()
