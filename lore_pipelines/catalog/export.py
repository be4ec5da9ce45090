"""Copies the views into files that DuckDB, dbt, BI tools and Excel read without Lore."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pyarrow as pa
import yaml

from lore_pipelines.catalog.sql import connect_views, read_views
from lore_pipelines.catalog.sql_results import list_rows
from lore_pipelines.catalog.view_descriptions import describe_column, describe_view
from lore_pipelines.errors import NotFoundError, StorageError
from lore_pipelines.home import Home
from lore_pipelines.storage.duck import quote_text
from lore_pipelines.storage.saved_files import save_file
from lore_pipelines.text.workbooks import Worksheet, is_untouched_workbook, write_workbook

_DATABASE, _SOURCES, _WORKBOOK = "lore.duckdb", "lore_sources.yml", "lore.xlsx"
_BATCH = 2_000


@dataclass(frozen=True)
class Export:
    folder: Path
    files: list[str]
    rows: dict[str, int]
    """The number of rows of each view."""
    cut_cells: int = 0
    """How many cells were too long for Excel."""


def export_views(home: Home, folder: Path, views: Sequence[str] = (), *, as_parquet: bool = False) -> Export:
    """Exports the given views, or all. Each file is replaced whole, so that no reader sees part of one."""
    names, folder = _choose_views(views), folder.expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".lore-export-", dir=folder) as temporary:
        work = Path(temporary)
        try:
            with connect_views(home, " ".join(names)) as connection:
                # Whatever does not fit in memory would otherwise go to the current folder.
                connection.execute("SET temp_directory = ?", [str(work / "spill")])
                columns = {name: connection.table(name).columns for name in names}
                rows = (_write_parquet if as_parquet else _write_database)(connection, work, columns)
        except duckdb.Error as error:
            raise _explain(folder, error) from error
        sources = _declare_sources(columns, folder if as_parquet else None)
        (work / _SOURCES).write_text(sources, encoding="utf-8")
        files = sorted(filter(Path.is_file, work.iterdir()))
        # DuckDB would apply the earlier database's log to the new one.
        if not as_parquet:
            (folder / f"{_DATABASE}.wal").unlink(missing_ok=True)
        for file in files:
            file.chmod(0o600)
            file.replace(folder / file.name)
    return Export(folder, [file.name for file in files], rows)


def export_workbook(home: Home, folder: Path, views: Sequence[str] = (), *, force: bool = False) -> Export:
    """Exports the given views, or all, as the sheets of one workbook."""
    names, folder = _choose_views(views), folder.expanduser().resolve()
    try:
        with connect_views(home, " ".join(names)) as connection:
            rows = {
                name: connection.execute(f"SELECT count(*) FROM {name}").fetchall()[0][0] for name in names
            }
            book = write_workbook(
                to_worksheet(name, connection.table(name).to_arrow_reader(_BATCH)) for name in names
            )
    except duckdb.Error as error:
        raise _explain(folder, error) from error
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    save_file(folder / _WORKBOOK, book.content, is_untouched_workbook, force=force).chmod(0o600)
    return Export(folder, [_WORKBOOK], rows, book.cut_cells)


def to_worksheet(name: str, batches: pa.RecordBatchReader) -> Worksheet:
    def read_rows() -> Iterator[Sequence[object]]:
        for batch in batches:
            yield from list_rows(batch)

    return Worksheet(name, batches.schema.names, read_rows())


def _choose_views(views: Sequence[str]) -> list[str]:
    if unknown := [name for name in views if name not in read_views()]:
        raise NotFoundError(f'There is no view "{unknown[0]}"', "`lore sql 'SHOW TABLES'` lists them.")
    return sorted(set(views or read_views()))


def _explain(folder: Path, error: duckdb.Error) -> StorageError:
    is_disk = isinstance(error, duckdb.IOException) or "space" in str(error)
    advice = f"{'Check the free space there. ' if is_disk else ''}`lore doctor` checks the stored data."
    return StorageError(f"The export to {folder} failed: {error}", advice)


def _write_database(
    connection: duckdb.DuckDBPyConnection, folder: Path, columns: Mapping[str, Sequence[str]]
) -> dict[str, int]:
    # BI tools often come with an older DuckDB.
    connection.execute(f"ATTACH {quote_text(str(folder / _DATABASE))} AS copied (STORAGE_VERSION 'v1.0.0')")
    rows = {}
    for view, names in columns.items():
        (rows[view],) = connection.execute(f"CREATE TABLE copied.{view} AS FROM {view}").fetchall()[0]
        comments = [f"COMMENT ON TABLE copied.{view} IS {quote_text(describe_view(view))}"]
        comments += (
            f'COMMENT ON COLUMN copied.{view}."{name}" IS {quote_text(describe_column(view, name))}'
            for name in names
        )
        connection.execute(f"BEGIN; {'; '.join(comments)}; COMMIT")
    connection.execute("DETACH copied")
    return rows


def _write_parquet(
    connection: duckdb.DuckDBPyConnection, folder: Path, columns: Mapping[str, Sequence[str]]
) -> dict[str, int]:
    rows = {}
    for view in columns:
        copy = f"COPY (FROM {view}) TO {quote_text(str(folder / f'{view}.parquet'))} (COMPRESSION zstd)"
        (rows[view],) = connection.execute(copy).fetchall()[0]
    return rows


def _declare_sources(columns: Mapping[str, Sequence[str]], parquet_folder: Path | None) -> str:
    """Returns the properties file of dbt-duckdb for the source `lore`."""
    tables = [
        {
            "name": view,
            "description": describe_view(view),
            "columns": [{"name": name, "description": describe_column(view, name)} for name in names],
        }
        for view, names in columns.items()
    ]
    place: dict[str, object] = {"database": Path(_DATABASE).stem, "schema": "main"}
    if parquet_folder:
        path = quote_text(f"{parquet_folder.as_posix()}/{{name}}.parquet")
        place = {"meta": {"external_location": f"read_parquet({path})"}}
    source = {"name": "lore", **place, "tables": tables}
    return yaml.safe_dump({"version": 2, "sources": [source]}, sort_keys=False, allow_unicode=True)
