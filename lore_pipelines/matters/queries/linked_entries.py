"""Finds what is linked to Matters, for search. Importing SQLAlchemy would triple a search's time."""

import sqlite3
from contextlib import closing, suppress

from lore_pipelines.home import Home
from lore_pipelines.matters.codes import DOCUMENT_PREFIX, MATTER, TASK_PREFIX
from lore_pipelines.storage import read_only

_LINKED = "SELECT communication_id FROM matter_links JOIN matters ON matters.code = matter_links.matter_code"
_FILED = (
    f"SELECT '{DOCUMENT_PREFIX}' || document_id FROM document_links LEFT JOIN matters ON code = matter_code"
)
_TASKS = f"SELECT '{TASK_PREFIX}' || id FROM tasks JOIN matters ON code = matter_code"


def find_matter_entries(home: Home, code: str) -> set[str]:
    """Returns the IDs of a Matter, its Tasks, its Documents and its mail. Proposals do not count."""
    number = MATTER.to_number(code)
    parts = ("SELECT code FROM matters", _TASKS, _FILED, _LINKED)
    if found := _select(home, " UNION ALL ".join(f"{part} WHERE number = :value" for part in parts), number):
        return found
    raise MATTER.make_not_found(code)


def find_project_entries(home: Home, own_code: str) -> set[str]:
    """Returns the IDs of the Project's Documents, and of the mail that is linked to any of its Matters."""
    filed = f"{_FILED} WHERE :value IN (document_links.project_code, matters.project_code)"
    return _select(home, f"{_LINKED} WHERE project_code = :value UNION ALL {filed}", own_code)


def _select(home: Home, query: str, value: object) -> set[str]:
    # An SQLite error is ignored here. `home.ledger` below then migrates the ledger or reports the problem.
    if not home.cluster and home.ledger_path.exists():
        with suppress(sqlite3.Error), closing(read_only.connect(home.ledger_path)) as ledger:
            return {found for (found,) in ledger.execute(query, {"value": value})}

    import sqlalchemy as sa

    with home.ledger.read() as connection:
        return set(connection.scalars(sa.text(query), {"value": value}))
