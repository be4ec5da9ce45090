"""Finds the mail that is linked to Matters, for search. Importing SQLAlchemy would triple a search's time."""

import sqlite3
from contextlib import closing, suppress

from lore_pipelines.home import Home
from lore_pipelines.matters.codes import MATTER

_LINKED = "SELECT communication_id FROM matter_links JOIN matters ON matters.code = matter_links.matter_code"


def find_matter_mail(home: Home, code: str) -> set[str]:
    """Returns the IDs of the mail that a person has linked to the Matter. Proposals do not count."""
    number = MATTER.to_number(code)
    if not _select(home, "SELECT code FROM matters WHERE number = :value", number):
        raise MATTER.make_not_found(code)
    return _select(home, f"{_LINKED} WHERE number = :value", number)


def find_project_mail(home: Home, own_code: str) -> set[str]:
    """Returns the IDs of the mail that is linked to any Matter of the Project."""
    return _select(home, f"{_LINKED} WHERE project_code = :value", own_code)


def _select(home: Home, query: str, value: object) -> set[str]:
    # An SQLite error is ignored here. `home.ledger` below then migrates the ledger or reports the problem.
    if not home.cluster and home.ledger_path.exists():
        with suppress(sqlite3.Error), closing(sqlite3.connect(home.ledger_path)) as ledger:
            return {found for (found,) in ledger.execute(query, {"value": value})}

    import sqlalchemy as sa

    with home.ledger.read() as connection:
        return set(connection.scalars(sa.text(query), {"value": value}))
