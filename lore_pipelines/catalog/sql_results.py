"""Gives a query's result to `lore sql` without holding it in memory: its first rows, or all from a file."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Timer

import duckdb
import pyarrow as pa
from duckdb.sqltypes import DuckDBPyType

from lore_pipelines.catalog.sql import run_query
from lore_pipelines.catalog.sql_limits import Allowance, grant_allowance
from lore_pipelines.errors import UsageError
from lore_pipelines.home import Home

_BATCH_ROWS = 2_048
_COUNTING_SECONDS = 2
_LONGEST_PREVIEW = 2_000
_PIECE_BYTES = 4 * 2**20


@dataclass(frozen=True)
class Preview:
    rows: pa.Table
    """The first rows, with only the start of each long text or list."""
    more: int | None
    """How many rows follow. None if they are too many to count quickly."""


@dataclass(frozen=True)
class StoredResult:
    batches: pa.RecordBatchReader
    """Each batch is small enough to become Python objects."""
    rows: int


def preview_query(home: Home, query: str, limit: int) -> Preview:
    def read(connection: duckdb.DuckDBPyConnection, result: duckdb.DuckDBPyRelation) -> Preview:
        cells = ", ".join(_cut_cell(f"#{place}", kind) for place, kind in enumerate(result.types, 1))
        first = result.limit(limit + 1).project(cells).to_arrow_table().rename_columns(result.columns)
        if first.nbytes > allowance.largest_row:
            raise allowance.refuse_row()
        total = _count_quickly(connection, result) if len(first) > limit else len(first)
        return Preview(first.slice(0, limit), total and max(total - limit, 0))

    with grant_allowance() as allowance:
        return run_query(home, query, read, allowance)


@contextmanager
def store_query(home: Home, query: str) -> Iterator[StoredResult]:
    """Runs a query to its end before any row is given, so that a refusal never follows half of a result."""

    def write(_: object, result: duckdb.DuckDBPyRelation) -> int:
        batches, rows = result.to_arrow_reader(_BATCH_ROWS), 0
        with pa.OSFile(path, "wb") as file, pa.ipc.new_stream(file, batches.schema) as writer:
            for piece in (piece for batch in batches for piece in _split(batch, allowance)):
                writer.write_batch(piece)
                rows += len(piece)
                if file.tell() > allowance.disk:
                    raise allowance.refuse_disk()
        return rows

    with grant_allowance() as allowance:
        path = str(allowance.folder / "result.arrow")
        rows = run_query(home, query, write, allowance)
        with pa.OSFile(path) as file:
            yield StoredResult(pa.ipc.open_stream(file), rows)


def list_rows(batch: pa.RecordBatch | pa.Table) -> list[tuple[object, ...]]:
    columns = []
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        try:
            columns.append(column.to_pylist())
        except (OverflowError, ValueError, KeyError, pa.ArrowException) as error:
            raise UsageError(
                f'A value in the column "{name}" cannot be shown: {error}', "Cast that column to VARCHAR."
            ) from error
    return list(zip(*columns, strict=True))


def _cut_cell(cell: str, kind: DuckDBPyType) -> str:
    if kind.id == "varchar":
        return f"left({cell}, {_LONGEST_PREVIEW})"
    return f"{cell}[:{_LONGEST_PREVIEW}]" if kind.id in ("list", "blob") else cell


def _count_quickly(connection: duckdb.DuckDBPyConnection, result: duckdb.DuckDBPyRelation) -> int | None:
    timer = Timer(_COUNTING_SECONDS, connection.interrupt)
    timer.start()
    try:
        return int(result.aggregate("count(*)").fetchall()[0][0])
    except duckdb.Error:
        return None
    finally:
        timer.cancel()
        timer.join()


def _split(batch: pa.RecordBatch, allowance: Allowance) -> Iterator[pa.RecordBatch]:
    if len(batch) > 1 and batch.nbytes > min(_PIECE_BYTES, allowance.largest_row):
        for half in (batch.slice(0, len(batch) // 2), batch.slice(len(batch) // 2)):
            yield from _split(half, allowance)
    elif batch.nbytes > allowance.largest_row:
        raise allowance.refuse_row()
    else:
        yield batch
