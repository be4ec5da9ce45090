"""`lore sql` and `lore export`."""

import math
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from lore_pipelines.cli.invocation import open_home, wants_json
from lore_pipelines.cli.output import echo, echo_table, respond, respond_in_batches
from lore_pipelines.cli.saving import FILE, describe_cuts, force_option, save_workbook
from lore_pipelines.errors import UsageError
from lore_pipelines.text.sentences import shorten

SHOWN_ROWS = 200
MAX_CELLS = 20_000_000
_SHOWN_CHARACTERS = 120


@click.command("sql")
@click.argument("query")
@click.option("--out", type=FILE, help="Write every row to this Excel workbook, a file that ends in .xlsx.")
@force_option
def sql_command(query: str, out: Path | None, force: bool) -> None:
    """Query the views with read-only DuckDB SQL.

    `SHOW TABLES` lists the views. Long results are cut short on screen, but never in JSON. A query may use
    2 GB of memory and 4 GB of temporary disk space, unless LORE_SQL_MEMORY and LORE_SQL_DISK allow more.
    """
    if out:
        _save_result(query, out, force)
    elif wants_json():
        _print_result(query)
    else:
        _show_preview(query)


def _save_result(query: str, out: Path, force: bool) -> None:
    from lore_pipelines.catalog.export import to_worksheet
    from lore_pipelines.catalog.sql_results import store_query

    with store_query(open_home(), query) as result:
        if (cells := result.rows * len(result.batches.schema)) > MAX_CELLS:
            raise UsageError(
                f"The result has {cells:,} cells. The limit for a workbook is {MAX_CELLS:,}",
                "Check that each join has its condition. -J without --out gives any number of rows.",
            )
        save_workbook([to_worksheet(out.stem, result.batches)], out, force=force)


def _print_result(query: str) -> None:
    from lore_pipelines.catalog.sql_results import list_rows, store_query

    with store_query(open_home(), query) as result:
        columns = _make_unique(result.batches.schema.names)
        batches = (
            [dict(zip(columns, map(_replace_non_finite, row), strict=True)) for row in list_rows(batch)]
            for batch in result.batches
        )
        respond_in_batches({"columns": columns}, "rows", batches)


def _show_preview(query: str) -> None:
    from lore_pipelines.catalog.sql_results import list_rows, preview_query

    preview = preview_query(open_home(), query, SHOWN_ROWS)
    rows = ([_shorten_cell(_replace_non_finite(cell)) for cell in row] for row in list_rows(preview.rows))
    echo_table(_make_unique(preview.rows.column_names), rows)
    if preview.more is None:
        echo("… and more rows, too many to count quickly; -J gives them all.", dim=True)
    elif preview.more:
        echo(f"… and {preview.more:,} more rows; -J gives them all.", dim=True)


@click.command("export")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--format",
    "file_format",
    type=click.Choice(["duckdb", "parquet", "xlsx"]),
    default="duckdb",
    show_default=True,
    help="One database, lore.duckdb; one Parquet file for each view; or one workbook, lore.xlsx.",
)
@click.option(
    "--view", "views", metavar="NAME", multiple=True, help="Export only this view. Repeat for more."
)
@click.option("--force", is_flag=True, help="Replace lore.xlsx even if you have edited it.")
def export_command(folder: Path, file_format: str, views: Sequence[str], force: bool) -> None:
    """Copy the views into FOLDER, for plain DuckDB, dbt, BI tools and Excel.

    Except for Excel, it also writes lore_sources.yml, which declares the views as dbt sources. An earlier
    export is replaced.
    """
    from lore_pipelines.catalog.export import export_views, export_workbook

    if file_format == "xlsx":
        export = export_workbook(open_home(), folder, views, force=force)
    else:
        export = export_views(open_home(), folder, views, as_parquet=file_format == "parquet")
    counts = f"Views: {len(export.rows)}, rows: {sum(export.rows.values()):,}."
    respond(export, f"Exported to {export.folder}. {counts}{describe_cuts(export.cut_cells)}")


def _make_unique(names: list[str]) -> list[str]:
    """Numbers repeated column names, as from a join, because a JSON object would keep only one of them."""
    return [
        f"{name}_{seen}" if (seen := names[:place].count(name)) else name for place, name in enumerate(names)
    ]


def _replace_non_finite(value: Any) -> Any:
    """Replaces NaN and infinity, which JSON lacks, with None."""
    if isinstance(value, dict):
        return {name: _replace_non_finite(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return list(map(_replace_non_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _shorten_cell(value: object) -> object:
    if isinstance(value, datetime):
        # A query compares moments in UTC, so its result shows them in UTC too.
        return f"{value:%Y-%m-%d %H:%M}"
    return (
        shorten(str(value), _SHOWN_CHARACTERS)
        if isinstance(value, str | bytes | list | tuple | dict)
        else value
    )
