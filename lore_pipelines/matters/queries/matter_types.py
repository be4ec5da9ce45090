"""Queries for Matter Types."""

from dataclasses import dataclass

import sqlalchemy as sa

from lore_pipelines.errors import UsageError
from lore_pipelines.home import Home
from lore_pipelines.matters.tables import matter_types


@dataclass(frozen=True)
class MatterType:
    key: str
    label: str
    label_zh: str
    description: str
    enabled: bool
    sort_order: int


def read_types(connection: sa.Connection) -> dict[str, MatterType]:
    rows = connection.execute(sa.select(matter_types).order_by(*matter_types.c["sort_order", "key"]))
    return {row.key: MatterType(*row) for row in rows}


def list_types(home: Home) -> list[MatterType]:
    with home.ledger.read() as connection:
        return list(read_types(connection).values())


def read_enabled_types(connection: sa.Connection) -> list[str]:
    return [each.key for each in read_types(connection).values() if each.enabled]


def check_type(connection: sa.Connection, key: str) -> str:
    if key not in (enabled := read_enabled_types(connection)):
        raise UsageError(f'"{key}" is not an enabled Matter Type', f"Use one of {', '.join(enabled)}.")
    return key
