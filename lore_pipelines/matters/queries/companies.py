"""Queries for Companies and Contacts."""

from dataclasses import dataclass

import sqlalchemy as sa

from lore_pipelines.errors import NotFoundError
from lore_pipelines.home import Home
from lore_pipelines.mail.tables import contacts
from lore_pipelines.matters.queries.pagination import ALL, Page, Window, cut_page, read_page
from lore_pipelines.projects.tables import companies, projects
from lore_pipelines.text.codes import fold
from lore_pipelines.text.limits import check_length
from lore_pipelines.text.reasons import phrase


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
    """True for a Contact that Lore made from mail, until a person edits it."""


def read_companies(connection: sa.Connection) -> dict[str, Company]:
    owned = connection.execute(sa.select(*projects.c["code", "company"]).order_by(projects.c.code)).all()
    return {
        fold(row.name): Company(row.name, row.notes, [code for code, owner in owned if owner == row.name])
        for row in connection.execute(sa.select(companies).order_by(companies.c.name))
    }


def read_company(connection: sa.Connection, name: str) -> Company:
    if company := read_companies(connection).get(fold(name).strip()):
        return company
    raise NotFoundError(phrase('There is no Company "{name}"', name=name), "`lore company list` shows them.")


def get_company(home: Home, name: str) -> Company:
    with home.ledger.read() as connection:
        return read_company(connection, name)


def list_companies(home: Home, window: Window = ALL) -> Page[Company]:
    with home.ledger.read() as connection:
        return cut_page(list(read_companies(connection).values()), window)


def list_contacts(
    home: Home, *, company: str | None = None, containing: str | None = None, window: Window = ALL
) -> Page[Contact]:
    query = sa.select(contacts).order_by(contacts.c.address)
    if containing:
        check_length("query", containing)
        found = (column.icontains(containing, autoescape=True) for column in contacts.c["address", "name"])
        query = query.where(sa.or_(*found))
    with home.ledger.read() as connection:
        if company:
            query = query.where(contacts.c.company == read_company(connection, company).name)
        return read_page(connection, query, window, lambda row: Contact(**row._asdict()))


def find_contact(connection: sa.Connection, address: str) -> Contact | None:
    row = connection.execute(sa.select(contacts).where(contacts.c.address == address.strip().lower())).first()
    return Contact(*row) if row else None


def get_contact(home: Home, address: str) -> Contact:
    with home.ledger.read() as connection:
        if contact := find_contact(connection, address):
            return contact
    raise NotFoundError(
        phrase('There is no Contact "{address}"', address=address), "`lore contact list WORD` finds them."
    )
