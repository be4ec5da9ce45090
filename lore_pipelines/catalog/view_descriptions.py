"""What each view and each of its columns means.

In a view's file, a comment `-- COLUMN: TEXT` describes a column, and the other comments say what one row is.
A column without such a comment takes the first description of that name in the tables and views that the file
selects from. That is the `Annotated` text of a column in the lake, or the `doc` of one in the ledger.
"""

import dataclasses
import re
import typing
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Annotated, Any

from lore_pipelines.catalog.failures import FAILURES
from lore_pipelines.catalog.sql import read_views
from lore_pipelines.catalog.stages import STAGES
from lore_pipelines.storage.lake_table import Table
from lore_pipelines.storage.ledger.schema import load_metadata

_COMMENT = re.compile(r"^[^\S\n]*--\s*(?:([a-z_0-9]+): )?(.*)", re.MULTILINE)
_RELATION = re.compile(r"\b(?:FROM|JOIN)\s+([\w.]+)")


def describe_view(view: str) -> str:
    return " ".join(text for column, text in _COMMENT.findall(read_views()[view]) if not column)


def describe_column(view: str, column: str) -> str:
    """Returns an empty string if nothing describes the column."""
    return _describe_columns(view).get(column, "")


@cache
def _describe_columns(relation: str) -> Mapping[str, str]:
    if relation not in read_views():
        return _describe_tables().get(relation, {})
    sql = read_views()[relation]
    found: dict[str, str] = {}
    for source in reversed(_RELATION.findall(_COMMENT.sub("", sql))):
        found |= _describe_columns(source)
    return found | {column: text for column, text in _COMMENT.findall(sql) if column}


@cache
def _describe_tables() -> dict[str, dict[str, str]]:
    tables = {f"lake.{table.name}": _describe_lake_table(table) for stage in STAGES for table in stage.tables}
    for name, table in load_metadata().tables.items():
        tables[f"ledger.{name}"] = {each.name: text for each in table.c if (text := each.doc or each.comment)}
    return tables | {"pipeline.failures": _describe_lake_table(FAILURES)}


def _describe_lake_table(table: Table[Any]) -> dict[str, str]:
    """Includes the fields of nested records, which a view may show as columns."""
    own = {name: text for name in table.schema.names if (text := table.describe(name))}
    return dict(reversed(list(_describe_fields(table.record)))) | own


def _describe_fields(hint: Any) -> Iterator[tuple[str, str]]:
    """Yields the described fields of a record, and then those of the records in it."""
    fields = typing.get_type_hints(hint, include_extras=True) if dataclasses.is_dataclass(hint) else {}
    for name, field in fields.items():
        if typing.get_origin(field) is Annotated:
            yield name, typing.get_args(field)[1]
    for inner in fields.values() or typing.get_args(hint):
        yield from _describe_fields(inner)
