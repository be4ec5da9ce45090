"""Companies, and the Contacts that mail gave as placeholders."""

import re
from dataclasses import asdict, dataclass, replace
from typing import TypedDict, Unpack

import sqlalchemy as sa

from lore_pipelines.errors import ConflictError, NotFoundError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.mail.tables import contacts
from lore_pipelines.matters.queries.pagination import ALL, Page, Window, cut_page, read_page
from lore_pipelines.matters.work.journal import check_text
from lore_pipelines.projects.store import name_company
from lore_pipelines.projects.tables import companies, projects
from lore_pipelines.storage.ledger.database import upsert
from lore_pipelines.storage.ledger.tables.events import record_event
from lore_pipelines.text.codes import fold


@dataclass(frozen=True)
class Company:
    name: str
    notes: str
    projects: list[str]


@dataclass(frozen=True)
class Contact:
    address: str
    name: str
    company: str | None
    is_placeholder: bool
    """True until a person edits it."""


class ContactChanges(TypedDict, total=False):
    name: str
    company: str | None


def _read_companies(connection: sa.Connection) -> dict[str, Company]:
    owned = connection.execute(sa.select(*projects.c["code", "company"]).order_by(projects.c.code)).all()
    return {
        fold(row.name): Company(row.name, row.notes, [code for code, owner in owned if owner == row.name])
        for row in connection.execute(sa.select(companies).order_by(companies.c.name))
    }


def read_company(connection: sa.Connection, name: str) -> Company:
    if company := _read_companies(connection).get(fold(name).strip()):
        return company
    raise NotFoundError(f'There is no Company "{name}"', "`lore company list` shows them.")


def get_company(home: Home, name: str) -> Company:
    with home.ledger.read() as connection:
        return read_company(connection, name)


def list_companies(home: Home, window: Window = ALL) -> Page[Company]:
    with home.ledger.read() as connection:
        return cut_page(list(_read_companies(connection).values()), window)


def _refuse_taken(connection: sa.Connection, name: str) -> str:
    name = check_text(name, "name")
    if taken := _read_companies(connection).get(fold(name)):
        raise ConflictError(f'There is a Company "{taken.name}" already', "Choose another name.")
    return name


def add_company(home: Home, name: str, notes: str = "") -> Company:
    with home.ledger.write() as connection:
        name = name_company(connection, _refuse_taken(connection, name))
        connection.execute(sa.update(companies).where(companies.c.name == name), {"notes": notes})
        return read_company(connection, name)


def edit_company(home: Home, company: str, *, name: str | None = None, notes: str | None = None) -> Company:
    with home.ledger.write() as connection:
        was = read_company(connection, company)
        if name is not None and fold(name) != fold(was.name):
            name = _refuse_taken(connection, name)
        values = {"name": name or was.name, "notes": was.notes if notes is None else notes}
        connection.execute(sa.update(companies).where(companies.c.name == was.name).values(values))
        connection.execute(
            sa.update(contacts).where(contacts.c.company == was.name).values(company=values["name"])
        )
        record_event(connection, "company_changed", "company", was.name, values)
        return read_company(connection, values["name"])


def list_contacts(
    home: Home, *, company: str | None = None, containing: str | None = None, window: Window = ALL
) -> Page[Contact]:
    query = sa.select(contacts).order_by(contacts.c.address)
    if containing:
        found = (column.icontains(containing, autoescape=True) for column in contacts.c["address", "name"])
        query = query.where(sa.or_(*found))
    with home.ledger.read() as connection:
        if company:
            query = query.where(contacts.c.company == read_company(connection, company).name)
        return read_page(connection, query, window, lambda row: Contact(**row._asdict()))


def _find_contact(connection: sa.Connection, address: str) -> Contact | None:
    row = connection.execute(sa.select(contacts).where(contacts.c.address == address.strip().lower())).first()
    return Contact(*row) if row else None


def get_contact(home: Home, address: str) -> Contact:
    with home.ledger.read() as connection:
        if contact := _find_contact(connection, address):
            return contact
    raise NotFoundError(f'There is no Contact "{address}"', "`lore contact list WORD` finds them.")


def save_contact(home: Home, address: str, **changes: Unpack[ContactChanges]) -> Contact:
    """Changes a Contact, or adds it. Either way it is no longer a placeholder."""
    with home.ledger.write() as connection:
        was = _find_contact(connection, address)
        if not (was or re.fullmatch(r"[^\s@<>,;]+@[^\s@<>,;]+", address.strip())):
            raise UsageError(f'"{address}" is not a mail address', "Write it like name@example.com.")
        was = was or Contact(address.strip().lower(), "", None, False)
        if "company" in changes:
            given = (changes["company"] or "").strip()
            changes["company"] = name_company(connection, given) if given else None
        contact = replace(was, **changes, is_placeholder=False)
        upsert(connection, contacts, [asdict(contact)])
        record_event(connection, "contact_saved", "contact", contact.address, changes)
    return contact
