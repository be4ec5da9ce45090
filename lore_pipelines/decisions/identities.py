"""Stores what identifies each git source's repository, and which sources are clones of one another."""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from lore_pipelines.decisions.tables import repository_identities as table
from lore_pipelines.home import Home
from lore_pipelines.storage.ledger.database import upsert


@dataclass(frozen=True)
class Identity:
    """It outlasts its source, as the corrections do."""

    repository: str
    original: str
    """The source that this one is a clone or worktree of, or else its own name."""
    landmarks: Sequence[str] = ()
    """The hashes of its head and of its first commits. Empty until it is read."""
    site: str | None = None


def read_identities(home: Home) -> dict[str, Identity]:
    with home.ledger.read() as connection:
        return {row.repository: Identity(*row) for row in connection.execute(sa.select(table))}


def save_identity(home: Home, identity: Identity) -> None:
    with home.ledger.write() as connection:
        upsert(connection, table, [vars(identity)])


def match_clones(column: sa.Column[str], repository: str) -> sa.ColumnElement[bool]:
    """Returns the condition that a column names this source, or another clone of its repository."""
    original = sa.select(table.c.original).where(table.c.repository == repository).scalar_subquery()
    clones = table.alias()
    return (column == repository) | column.in_(
        sa.select(clones.c.repository).where(clones.c.original == original)
    )
