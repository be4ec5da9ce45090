"""Looks up the ledger's rows for a list of values of any length."""

from collections.abc import Collection, Iterator
from typing import Any, TypeVar

import sqlalchemy as sa

T = TypeVar("T")
AnyQuery = sa.Select[*tuple[Any, ...]]
AnyRow = sa.Row[*tuple[Any, ...]]

_VALUES_AT_ONCE = 5_000


def select_among(
    connection: sa.Connection,
    query: AnyQuery,
    column: sa.ColumnElement[Any],
    values: Collection[object],
) -> Iterator[AnyRow]:
    """Yields the query's rows whose `column` has one of the values."""
    for batch in split_batches(values):
        yield from connection.execute(query.where(column.in_(batch))).all()


def split_batches(values: Collection[T]) -> Iterator[list[T]]:
    """Yields the values in lists that fit one statement. A database takes only so many at once."""
    listed = list(values)
    return (listed[start : start + _VALUES_AT_ONCE] for start in range(0, len(listed), _VALUES_AT_ONCE))
