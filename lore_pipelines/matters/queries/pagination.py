"""One page of a list."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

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
    """How many there are on all pages."""


def read_page(
    connection: sa.Connection, query: sa.Select[Any], window: Window, convert: Callable[[sa.Row[Any]], T]
) -> Page[T]:
    total = connection.scalar(sa.select(sa.func.count()).select_from(query.order_by(None).subquery()))
    rows = connection.execute(query.limit(window.limit).offset(window.offset)).all()
    return Page(list(map(convert, rows)), total or 0)


def cut_page(items: list[T], window: Window) -> Page[T]:
    return Page(items[window.offset :][: window.limit], len(items))
