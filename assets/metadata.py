"""The metadata that the Dagster UI shows for materializations and checks."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import dagster as dg
import pyarrow as pa

from lore_pipelines.catalog.sql import list_shown_tables
from lore_pipelines.catalog.stages import AnyStage
from lore_pipelines.home import Home
from lore_pipelines.planner.holdings import Holding
from lore_pipelines.stages.stage import Grain
from lore_pipelines.storage.lake_table import Table
from lore_pipelines.text.sentences import shorten

_PREVIEW_ROWS = 5
_PREVIEW_COLUMNS = 6
_LISTED_FAILURES = 20
_INSIDE_CODE = str.maketrans("`|", "'¦")


def describe_holding(
    home: Home,
    stage: AnyStage,
    every: Iterable[Holding],
    holding: Holding,
    *,
    is_rebuilt: bool,
    in_detail: bool,
) -> dict[str, Any]:
    """Describes one partition. `every` has all of the asset's, as the UI shows the last event's row count."""
    counts: Counter[str] = Counter()
    for receipt in holding.receipts.values():
        counts.update(receipt.counts)
    failures = [failure for receipt in holding.receipts.values() for failure in receipt.failures]
    metadata: dict[str, Any] = dict(counts, failures=len(failures), recomputed=is_rebuilt)
    if failures:
        rows = ((failure.item, failure.reason) for failure in failures[:_LISTED_FAILURES])
        metadata["failed items"] = _tabulate(["item", "reason"], rows, width=200)
    for table in list_shown_tables(stage)[:1]:
        receipts = (receipt for each in every for receipt in each.receipts.values())
        metadata["dagster/row_count"] = sum(receipt.counts.get(table.name, 0) for receipt in receipts)
        if stage.grain is not Grain.WHOLE:
            metadata["dagster/partition_row_count"] = counts[table.name]
        if in_detail and holding.receipts:
            metadata |= _preview(home, table, max(holding.receipts))
    return metadata


def _preview(home: Home, table: Table[Any], partition: str) -> dict[str, Any]:
    plain = [field.name for field in table.schema if not pa.types.is_nested(field.type)]
    data = home.lake.read_arrow(table, partition, plain[:_PREVIEW_COLUMNS])
    rows = (row.values() for row in data.slice(0, _PREVIEW_ROWS).to_pylist())
    return {
        "preview": _tabulate(data.column_names, rows, width=60),
        "path": dg.MetadataValue.path(home.lake.locate(table, partition)),
    }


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
