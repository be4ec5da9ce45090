"""An in-memory DuckDB, with which stages diff, join and aggregate the lake's columns."""

from functools import cache
from typing import TYPE_CHECKING

import pyarrow as pa

if TYPE_CHECKING:
    import duckdb

OFFLINE = {"autoinstall_known_extensions": False, "python_enable_replacements": False}
"""Settings with which DuckDB downloads nothing, and does not take a Python variable for a table."""


@cache
def _connect() -> "duckdb.DuckDBPyConnection":
    # Imported here, so that a sync with nothing new does not load it.
    import duckdb

    connection = duckdb.connect(config={**OFFLINE})
    connection.execute("SET GLOBAL TimeZone = 'UTC'")
    return connection


def query(sql: str, /, **inputs: object) -> pa.Table:
    """Runs a query. An input that is an Arrow table is a relation, and any other is a `$name` parameter."""
    tables = {name: each for name, each in inputs.items() if isinstance(each, pa.Table)}
    parameters = {name: each for name, each in inputs.items() if name not in tables}
    with _connect().cursor() as cursor:
        for name, table in tables.items():
            cursor.register(name, table)
        return cursor.sql(sql, params=parameters or None).to_arrow_table()


def quote_text(text: str) -> str:
    """Returns an SQL literal, for the statements that take no parameters, such as COMMENT and CREATE VIEW."""
    return "'" + text.replace("'", "''") + "'"
