"""Works on a large lake table without holding all of its rows as Python objects."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import pyarrow as pa
from pyarrow import compute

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


def find_rows(data: pa.Table, column: str, values: Iterable[object]) -> pa.ChunkedArray:
    """Returns whether each row has one of the values in the column."""
    return compute.is_in(data[column], pa.array(list(values), data.schema.field(column).type))


def keep_rows(data: pa.Table, column: str, values: Iterable[object]) -> pa.Table:
    return data.filter(find_rows(data, column, values))


def drop_rows(data: pa.Table, column: str, values: Iterable[object]) -> pa.Table:
    return data.filter(compute.invert(find_rows(data, column, values)))


def to_text_table(**columns: Sequence[str]) -> pa.Table:
    return pa.table({name: pa.array(values, pa.string()) for name, values in columns.items()})
