"""The ledger's writes for Projects and their corrections. Each logs an event in the caller's transaction."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime

import sqlalchemy as sa

from lore_pipelines.errors import ConflictError, UsageError
from lore_pipelines.projects import tables
from lore_pipelines.projects.queries.projects import read_project
from lore_pipelines.projects.records import Project
from lore_pipelines.projects.tables import companies, project_corrections, project_shares, projects
from lore_pipelines.storage.ledger.database import upsert
from lore_pipelines.storage.ledger.schema import load_metadata
from lore_pipelines.storage.ledger.tables.events import record_event
from lore_pipelines.text.codes import fold, to_key
from lore_pipelines.text.reasons import phrase

_MAX_PROJECTS = 10


def find_clashes(all_projects: Iterable[Project]) -> Iterator[tuple[Project, str, Project]]:
    """Yields (Project, code, earlier Project) for each code or variant that an earlier Project has."""
    owners: dict[str, Project] = {}
    for project in all_projects:
        for code in (project.code, *project.variants):
            if (owner := owners.setdefault(to_key(code), project)) is not project:
                yield project, code, owner


def ensure_company(connection: sa.Connection, name: str) -> str:
    """Returns the Company's name as it was first written, and creates the Company if it is new."""
    for known in connection.scalars(sa.select(companies.c.name)).all():
        if fold(known) == fold(name):
            return str(known)
    connection.execute(sa.insert(companies), {"name": name})
    record_event(connection, "company_created", "company", name)
    return name


def write_project(connection: sa.Connection, before: Project | None, after: Project) -> Project:
    """Stores and returns `after`, which the caller has normalized and checked for problems and clashes."""
    after = replace(after, company=after.company and ensure_company(connection, after.company))
    if before == after:
        return after
    code, fields = after.code, asdict(after)
    upsert(connection, projects, [{name: fields[name] for name in projects.c.keys()}])  # noqa: SIM118
    aliases = [
        {"project_code": code, "alias": alias, "is_strong": alias in after.strong_aliases}
        for alias in (*after.aliases, *after.strong_aliases)
    ]
    variants = [{"project_code": code, "variant": variant} for variant in after.variants]
    for table, rows in ((tables.project_aliases, aliases), (tables.project_variants, variants)):
        connection.execute(sa.delete(table).filter_by(project_code=code))
        # A variant may still belong to a Project that this import writes later, so an insert could fail.
        upsert(connection, table, rows)
    if before is None:
        record_event(connection, "project_created", "project", code, fields)
    else:
        changes = {
            name: {"from": old, "to": fields[name]}
            for name, old in asdict(before).items()
            if old != fields[name]
        }
        record_event(connection, "project_updated", "project", code, changes)
    return after


def merge_project(connection: sa.Connection, project: Project, into: str) -> None:
    """Makes every row that refers to the Project refer to `into`, and deletes the Project."""
    for column in _list_references(None, "SET NULL"):
        connection.execute(sa.update(column.table).where(column == project.code).values({column: into}))
    connection.execute(sa.delete(projects).filter_by(code=project.code))
    record_event(connection, "project_merged", "project", project.code, {**asdict(project), "into": into})
    record_event(connection, "project_absorbed", "project", into, {"code": project.code})


def delete_project(connection: sa.Connection, project: Project) -> None:
    """Deletes a Project, unless Matters or other records refer to it."""
    uses = [
        column.table.name.replace("_", " ")
        for column in _list_references(None)
        if connection.scalar(sa.select(sa.exists().where(column == project.code)))
    ]
    if uses:
        raise ConflictError(
            f"{project.code} cannot be removed, as it has {' and '.join(uses)}",
            "Make it observed, or merge it into another Project.",
        )
    connection.execute(sa.delete(projects).filter_by(code=project.code))
    record_event(connection, "project_removed", "project", project.code, asdict(project))


def _list_references(*on_delete: str | None) -> list[sa.Column[str]]:
    """Finds the foreign keys to Projects in the schema, because this package may not import their tables."""
    return [
        column
        for _, table in sorted(load_metadata().tables.items())
        for column in table.c
        if any(key.references(projects) and key.ondelete in on_delete for key in column.foreign_keys)
    ]


def read_corrections(connection: sa.Connection) -> dict[str, tuple[str, ...]]:
    """Returns the codes of the Projects that a person gave each Communication. "No Project" has none."""
    rows = connection.execute(sa.select(project_corrections))
    codes: dict[str, tuple[str, ...]] = {
        row.communication_id: (row.project_code,) if row.project_code else () for row in rows
    }
    for _, id, code in connection.execute(sa.select(project_shares).order_by(project_shares.c.id)):
        codes[id] = tuple(dict.fromkeys((*codes[id], code)))
    return codes


def record_correction(
    connection: sa.Connection, communication_id: str, code: str | None, others: Sequence[str] = ()
) -> list[str]:
    """Sets a mail's Project and any others, or with None says that it has none. Returns their own codes."""
    given = () if code is None else (code, *others)
    if len(given) > _MAX_PROJECTS:
        raise UsageError(
            phrase("A mail can be in at most {count} Projects", count=_MAX_PROJECTS),
            phrase("Name fewer Projects."),
        )
    codes = list(dict.fromkeys(read_project(connection, each).code for each in given))
    code = codes[0] if codes else None
    row = {"communication_id": communication_id, "project_code": code, "corrected_at": datetime.now(UTC)}
    upsert(connection, project_corrections, [row])
    connection.execute(sa.delete(project_shares).filter_by(communication_id=communication_id))
    for each in codes[1:]:
        connection.execute(
            sa.insert(project_shares), {"communication_id": communication_id, "project_code": each}
        )
    details = {"project_code": code, **({"other_codes": codes[1:]} if codes[1:] else {})}
    record_event(connection, "project_corrected", "communication", communication_id, details)
    return codes
