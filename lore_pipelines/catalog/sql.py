"""Read-only SQL over the lake and the ledger, in an in-memory DuckDB.

A view is a file `views/NAME.sql` in a subject's package. It selects from `lake.TABLE`, `ledger.TABLE`,
`pipeline.failures` and other views. `view_descriptions.py` says how its columns are described.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import duckdb
import pyarrow as pa
import sqlalchemy as sa

from lore_pipelines.catalog.failures import FAILURES, list_failures
from lore_pipelines.catalog.sql_limits import Allowance, run_watched
from lore_pipelines.catalog.stages import STAGES, AnyStage
from lore_pipelines.errors import DamageError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.storage.duck import OFFLINE, quote_text
from lore_pipelines.storage.lake_table import SCALARS, Table
from lore_pipelines.storage.ledger.schema import UtcDateTime, load_metadata
from lore_pipelines.text.characters import check_storable

T = TypeVar("T")

MAX_SQL = 1_000_000
_NAME = re.compile(r"(?:(?:lake|ledger|pipeline)\.)?\w+")
_SET_UP = "CREATE SCHEMA lake; CREATE SCHEMA ledger; CREATE SCHEMA pipeline; SET TimeZone = 'UTC'"
_LEDGER_VIEWS = {"review_queue": ("review_items", "classification_decisions", "intake_items")}
"""The views of each stage whose result is in the ledger. Its lake tables are only its working state."""
_SUGGESTION = "`lore sql 'SHOW TABLES'` lists the views, and `lore sql 'DESCRIBE name'` one's columns."

Parameters = Sequence[object] | Mapping[str, object] | None
"""The values of a query's `?` or `$name` placeholders."""
PartitionFilter = Callable[[AnyStage, str], bool]
"""Says whether the views include a partition of a stage."""


@cache
def read_views() -> Mapping[str, str]:
    """Returns each view's SQL. A stage's first table is shown as it is stored, unless a file has its name."""
    files = sorted(Path(__file__).parents[1].glob("*/views/*.sql"))
    views = {file.stem: file.read_text(encoding="utf-8") for file in files}
    for stage in STAGES:
        for table in list_shown_tables(stage)[:1]:
            stored = f"-- The rows of the asset `{stage.name}`, as they are stored.\nFROM lake.{table.name}"
            views.setdefault(table.name, stored)
    return views


def list_shown_tables(stage: AnyStage) -> tuple[Table[Any], ...]:
    """Returns the lake tables that hold a stage's result. There are none if the ledger or the index does."""
    return () if stage.name in _LEDGER_VIEWS else stage.tables


def find_views(stage: AnyStage) -> list[str]:
    """Returns the views that show a stage's tables. The first one shows the rows of its first table."""
    if not list_shown_tables(stage):
        return list(_LEDGER_VIEWS.get(stage.name, ()))
    tables = {f"lake.{table.name}" for table in stage.tables}
    # A view shows the table that it selects from first. The tables that it joins only add columns.
    showing = (name for name, table in _find_first_tables().items() if table in tables)
    return list(dict.fromkeys([stage.tables[0].name, *showing]))


@cache
def _find_first_tables() -> dict[str, str]:
    found = {name: re.search(r"\bFROM (\w+\.\w+)", sql) for name, sql in read_views().items()}
    return {name: match[1] for name, match in found.items() if match}


def query_arrow(
    home: Home, query: str, parameters: Parameters = None, *, partitions: PartitionFilter | None = None
) -> pa.Table:
    """Returns a whole result, however large: a program that asks for one minds its own memory."""
    check_storable(query)
    try:
        with connect_views(home, query, partitions) as connection:
            return _prepare(home, connection, query, parameters).to_arrow_table()
    except duckdb.Error as error:
        raise UsageError(str(error).strip(), _SUGGESTION) from error


def run_query(
    home: Home,
    query: str,
    read: Callable[[duckdb.DuckDBPyConnection, duckdb.DuckDBPyRelation], T],
    allowance: Allowance,
) -> T:
    """Returns what `read` makes of a user's query, or refuses the query if it outgrows the allowance."""
    if len(query) > MAX_SQL:
        raise UsageError(f"The query has {len(query):,} characters. The limit is {MAX_SQL:,}", "Shorten it.")
    check_storable(query)
    connection = duckdb.connect(config={**OFFLINE})

    def work() -> T:
        # Closing waits for the query, so it is left to the thread that runs it.
        with connection:
            allowance.configure(connection)
            _define_views(home, connection, query, None)
            return read(connection, _prepare(home, connection, query, None))

    try:
        return run_watched(allowance, work, connection.interrupt)
    except (duckdb.Error, pa.ArrowException, OSError, MemoryError) as error:
        if getattr(error, "filename", None):
            raise
        raise allowance.explain(error) or UsageError(str(error).strip(), _SUGGESTION) from error


def _prepare(
    home: Home, connection: duckdb.DuckDBPyConnection, query: str, parameters: Parameters
) -> duckdb.DuckDBPyRelation:
    connection.execute("SET allowed_directories = ?", [[home.lake.folder.root]])
    connection.execute("SET enable_external_access = false; SET lock_configuration = true")
    statements = connection.extract_statements(query)
    if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
        raise UsageError("Only one statement is allowed, and only one that reads", _SUGGESTION)
    return connection.sql(query, params=parameters or None)


@contextmanager
def connect_views(
    home: Home, query: str, partitions: PartitionFilter | None = None
) -> Iterator[duckdb.DuckDBPyConnection]:
    """Yields a new database with the views that the text names. The ledger is as it was at one moment."""
    with duckdb.connect(config={**OFFLINE}) as connection:
        _define_views(home, connection, query, partitions)
        yield connection


def _define_views(
    home: Home, connection: duckdb.DuckDBPyConnection, query: str, partitions: PartitionFilter | None
) -> None:
    connection.execute(_SET_UP)
    with home.ledger.read() as ledger:
        relations = _Relations(home, connection, ledger, partitions)
        relations.define(query.lower())
        if not relations.defined:
            # A query such as SHOW TABLES names no view, and is about all of them.
            relations.define(" ".join(relations.views))


class _Relations:
    """Defines only the views and tables that a query names, because each ledger table must be copied in."""

    def __init__(
        self,
        home: Home,
        connection: duckdb.DuckDBPyConnection,
        ledger: sa.Connection,
        partitions: PartitionFilter | None,
    ) -> None:
        self.home, self.connection, self.ledger = home, connection, ledger
        self.includes = partitions or (lambda stage, partition: True)
        self.views = read_views()
        self.lake_tables = {f"lake.{each.name}": (stage, each) for stage in STAGES for each in stage.tables}
        self.ledger_tables = {f"ledger.{name}": table for name, table in load_metadata().tables.items()}
        self.defined: set[str] = set()

    def define(self, sql: str) -> None:
        """Defines each relation that the SQL text mentions, after the relations that it selects from."""
        for name in _NAME.findall(re.sub(r"^[^\S\n]*--.*", "", sql, flags=re.MULTILINE)):
            if name in self.defined:
                continue
            self.defined.add(name)
            if name in self.views:
                self.define(self.views[name])
                self.connection.execute(f"CREATE VIEW {name} AS {self.views[name]}")
            elif name in self.lake_tables:
                self._define_lake_table(name, *self.lake_tables[name])
            elif name in self.ledger_tables:
                self._register(name, _read_ledger_table(self.ledger, self.ledger_tables[name]))
            elif name == "pipeline.failures":
                self._register(name, FAILURES.to_arrow(list_failures(self.home)))
            else:
                self.defined.remove(name)

    def _define_lake_table(self, name: str, stage: AnyStage, table: Table[Any]) -> None:
        lake = self.home.lake
        lake.check(stage.name)
        paths = [
            lake.locate(table, each) for each in lake.list_partitions(table) if self.includes(stage, each)
        ]
        # Arrow reads the files when DuckDB cannot: DuckDB needs a downloaded extension for a remote file
        # system, and treats *, ? and [ in a path as wildcards.
        if not (paths and lake.folder.is_local) or re.search(r"[*?\[]", lake.folder.root):
            from pyarrow import dataset

            self._register(name, dataset.dataset(paths, table.schema, filesystem=lake.folder.filesystem))
            return
        quoted = ", ".join(map(quote_text, paths))
        try:
            # A partition that an older Lore wrote may lack a column that a rebuilt one has.
            options = "hive_partitioning = false, union_by_name = true"
            self.connection.execute(f"CREATE VIEW {name} AS FROM read_parquet([{quoted}], {options})")
        except (duckdb.InterruptException, duckdb.OutOfMemoryException):
            raise
        except duckdb.Error as error:
            # A thorough search marks the damaged file, so that the next sync rebuilds it.
            lake.find_damage(stage.name, thorough=True)
            raise DamageError(str(error)) from error

    def _register(self, name: str, data: object) -> None:
        self.connection.from_arrow(data).create_view("incoming")
        self.connection.execute(f"CREATE TABLE {name} AS FROM incoming; DROP VIEW incoming")


def _read_ledger_table(ledger: sa.Connection, table: sa.Table) -> pa.Table:
    types = {column.name: _choose_type(column.type) for column in table.c}
    columns = (sa.cast(column, sa.Text) if types[column.name] is str else column for column in table.c)
    rows = ledger.execute(sa.select(*columns)).all()
    values = {name: [row[position] for row in rows] for position, name in enumerate(types)}
    return pa.Table.from_pydict(values, pa.schema((name, SCALARS[kind]) for name, kind in types.items()))


def _choose_type(column: sa.types.TypeEngine[Any]) -> type:
    """Returns the Python type of a ledger column. JSON and enum columns are read as text."""
    kinds = {UtcDateTime: datetime, sa.Date: date, sa.Boolean: bool, sa.Integer: int, sa.Float: float}
    return next((kind for declared, kind in kinds.items() if isinstance(column, declared)), str)
