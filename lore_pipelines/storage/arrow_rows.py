"""Picks rows of Arrow tables by a column's values. Arrow is quicker at this than DuckDB, with nested rows.

`compute` is imported late, so that a sync with nothing new does not load it.
"""

from collections.abc import Iterable

import pyarrow as pa


def is_among(column: pa.ChunkedArray, values: Iterable[object]) -> pa.ChunkedArray:
    """Returns whether each of the column's values is one of `values`, which may be an Arrow array."""
    from pyarrow import compute

    is_arrow = isinstance(values, pa.Array | pa.ChunkedArray)
    return compute.is_in(column, values if is_arrow else pa.array(list(values), column.type))


def keep_rows(rows: pa.Table, column: str, values: Iterable[object]) -> pa.Table:
    """Returns the rows whose `column` is one of `values`, in their order."""
    return rows.filter(is_among(rows[column], values))


def drop_rows(rows: pa.Table, column: str, values: Iterable[object]) -> pa.Table:
    """Returns the rows whose `column` is not one of `values`, in their order."""
    from pyarrow import compute

    return rows.filter(compute.invert(is_among(rows[column], values)))
