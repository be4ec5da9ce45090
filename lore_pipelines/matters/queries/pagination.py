"""Turns ledger rows into records, and cuts lists of records into pages."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, Generic, TypeVar, cast

import sqlalchemy as sa

T = TypeVar("T")


@dataclass(frozen=True)
class Window:
    limit: int | None = None
    offset: int = 0


ALL = Window()


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    total: int
    """The number of items on all pages together."""


def to_record(record_type: Callable[..., T], row: sa.Row[Any], **converted: object) -> T:
    """Builds a dataclass from the row's columns of the same names, and from the `converted` values."""
    values = row._asdict() | converted
    return record_type(**{field.name: values[field.name] for field in fields(cast(Any, record_type))})


def read_page(
    connection: sa.Connection, query: sa.Select[Any], window: Window, convert: Callable[[sa.Row[Any]], T]
) -> Page[T]:
    total = connection.scalar(sa.select(sa.func.count()).select_from(query.order_by(None).subquery()))
    rows = connection.execute(query.limit(window.limit).offset(window.offset)).all()
    return Page(list(map(convert, rows)), total or 0)


def cut_page(items: list[T], window: Window) -> Page[T]:
    return Page(items[window.offset :][: window.limit], len(items))
