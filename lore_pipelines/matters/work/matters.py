"""Adding and editing Matters."""

from typing import Unpack

from lore_pipelines.home import Home
from lore_pipelines.matters.queries.matters import Matter
from lore_pipelines.matters.routing.refresh import refresh_project
from lore_pipelines.matters.work.journal import Journal, MatterChanges


def add_matter(home: Home, project: str, **fields: Unpack[MatterChanges]) -> Matter:
    with home.ledger.write() as connection:
        matter = Journal(connection).create_matter(project, **fields)
    refresh_project(home, matter.project_code)
    return matter


def edit_matter(home: Home, code: str, **changes: Unpack[MatterChanges]) -> Matter:
    with home.ledger.write() as connection:
        matter = Journal(connection).edit_matter(code, **changes)
    refresh_project(home, matter.project_code)
    return matter
