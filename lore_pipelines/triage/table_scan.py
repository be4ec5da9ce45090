"""Works on a large lake table without holding all of its rows as Python objects."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

import pyarrow as pa

from lore_pipelines.storage.lake_table import Table

R = TypeVar("R")

_ROWS_AT_ONCE = 500


def scan(table: Table[R], data: pa.Table) -> Iterator[R]:
    # Reading takes twice the table's size, and Arrow does not return freed memory unless it is asked to.
    pa.default_memory_pool().release_unused()
    for start in range(0, len(data), _ROWS_AT_ONCE):
        yield from table.to_records(data.slice(start, _ROWS_AT_ONCE))
    del data
    pa.default_memory_pool().release_unused()


def to_text_table(**columns: Sequence[str]) -> pa.Table:
    return pa.table({name: pa.array(values, pa.string()) for name, values in columns.items()})
