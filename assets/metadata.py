"""The metadata that the Dagster UI shows for assets, materializations and checks."""

from collections.abc import Iterable, Sequence
from typing import Any

import dagster as dg
import pyarrow as pa

from lore_pipelines.home import Home
from lore_pipelines.stages.stage import BuildResult
from lore_pipelines.storage.lake_table import Table
from lore_pipelines.text.sentences import shorten

_PREVIEW_ROWS = 5
_PREVIEW_COLUMNS = 6
_LISTED_FAILURES = 20
_INSIDE_CODE = str.maketrans("`|", "'¦")


def describe_tables(tables: Sequence[Table[Any]]) -> dict[str, dg.TableSchema]:
    return {
        f"{table.name} columns" if index else "dagster/column_schema": dg.TableSchema(
            [
                dg.TableColumn(field.name, str(field.type), table.describe(field.name) or None)
                for field in table.schema
            ]
        )
        for index, table in enumerate(tables)
    }


def describe_partition(home: Home, tables: Sequence[Table[Any]], built: BuildResult) -> dict[str, Any]:
    if built.receipt is None:
        return {"dagster/row_count": 0}
    failures = built.receipt.failures
    metadata: dict[str, Any] = dict(built.receipt.counts, failures=len(failures), recomputed=built.recomputed)
    if failures:
        rows = ((failure.item, failure.reason) for failure in failures[:_LISTED_FAILURES])
        metadata["failed items"] = _tabulate(["item", "reason"], rows, width=200)
    if tables:
        plain = [field.name for field in tables[0].schema if not pa.types.is_nested(field.type)]
        data = home.lake.read_arrow(tables[0], built.partition, plain[:_PREVIEW_COLUMNS])
        rows_shown = (row.values() for row in data.slice(0, _PREVIEW_ROWS).to_pylist())
        metadata["dagster/row_count"] = data.num_rows
        metadata |= describe_tables(tables[:1])
        metadata["preview"] = _tabulate(data.column_names, rows_shown, width=60)
        metadata["path"] = dg.MetadataValue.path(home.lake.locate(tables[0], built.partition))
    return metadata


def describe_violations(violations: Sequence[str]) -> dict[str, Any]:
    rows = [[violation] for violation in violations[:_LISTED_FAILURES]]
    first = {"first": _tabulate(["breach"], rows, width=300)} if rows else {}
    return {"breaches": len(violations), **first}


def _tabulate(
    header: Sequence[str], rows: Iterable[Iterable[object]], width: int
) -> dg.MarkdownMetadataValue:
    def format_cell(value: object) -> str:
        # Cells are formatted as code, so that a mail's subject cannot become a link or load an image.
        text = "" if value is None else shorten(str(value)[: 4 * width], width)
        return text and f"`{text.translate(_INSIDE_CODE)}`"

    lines = [header, ["---"] * len(header), *([format_cell(value) for value in row] for row in rows)]
    return dg.MetadataValue.md("\n".join(f"| {' | '.join(line)} |" for line in lines))
