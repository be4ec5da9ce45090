"""Replaces rows of Arrow tables by ID. Arrow is quicker at this than DuckDB, with nested rows."""

from collections.abc import Collection

import pyarrow as pa

from lore_pipelines.storage.arrow_rows import drop_rows


def splice_rows(
    old: pa.Table, new: pa.Table, column: str, replaced: Collection[str], order: pa.Array
) -> pa.Table:
    """Returns `new`, and the rows of `old` whose `column` is not in `replaced`.

    They are sorted by the position of their `column` in `order`, and dropped if it has none. Rows with the
    same value keep their order.
    """
    from pyarrow import compute

    rows = pa.concat_tables([drop_rows(old, column, replaced), new])
    positions = compute.index_in(rows[column], order)
    return rows.take(compute.sort_indices(positions)[: len(rows) - positions.null_count])
