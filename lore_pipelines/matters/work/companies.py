"""Adding and editing Companies and Contacts."""

import re
from dataclasses import asdict, replace
from typing import TypedDict, Unpack

import sqlalchemy as sa

from lore_pipelines.errors import ConflictError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.mail.tables import contacts
from lore_pipelines.matters.queries import companies as queries
from lore_pipelines.matters.queries.companies import Company, Contact, read_company
from lore_pipelines.matters.work.writer import check_text
from lore_pipelines.projects.store import ensure_company
from lore_pipelines.projects.tables import companies
from lore_pipelines.storage.ledger.database import upsert
from lore_pipelines.storage.ledger.tables.events import record_event
from lore_pipelines.text.codes import fold
from lore_pipelines.text.field_changes import Seen, select_changes, tidy_text
from lore_pipelines.text.limits import check_fields
from lore_pipelines.text.reasons import phrase


class ContactChanges(TypedDict, total=False):
    name: str
    company: str | None


def _refuse_taken(connection: sa.Connection, name: str) -> str:
    name = check_text(name, "name")
    if taken := queries.read_companies(connection).get(fold(name)):
        raise ConflictError(
            phrase('There is a Company "{name}" already', name=taken.name), phrase("Choose another name.")
        )
    return name


def add_company(home: Home, name: str, notes: str = "") -> Company:
    check_fields({"name": name, "notes": notes})
    with home.ledger.write() as connection:
        name = ensure_company(connection, _refuse_taken(connection, name))
        connection.execute(sa.update(companies).where(companies.c.name == name), {"notes": notes})
        return read_company(connection, name)


def edit_company(
    home: Home, company: str, *, name: str | None = None, notes: str | None = None, seen: Seen = None
) -> Company:
    with home.ledger.write() as connection:
        was = read_company(connection, company)
        given = {} if name is None else {"name": check_text(name, "name")}
        given |= {} if notes is None else {"notes": tidy_text(notes)}
        if not (changed := select_changes(vars(was), given, seen)):
            return was
        check_fields(changed)
        values = {"name": was.name, "notes": was.notes} | changed
        if fold(values["name"]) != fold(was.name):
            _refuse_taken(connection, values["name"])
        connection.execute(sa.update(companies).where(companies.c.name == was.name).values(values))
        connection.execute(sa.update(contacts).filter_by(company=was.name).values(company=values["name"]))
        record_event(connection, "company_changed", "company", was.name, values)
        return read_company(connection, values["name"])


def save_contact(home: Home, address: str, **changes: Unpack[ContactChanges]) -> Contact:
    """Changes or adds a Contact. Afterwards it is not a placeholder."""
    with home.ledger.write() as connection:
        was = queries.find_contact(connection, address)
        check_fields(select_changes(vars(was), changes) if was else {"address": address, **changes})
        if not (was or re.fullmatch(r"[^\s@<>,;]+@[^\s@<>,;]+", address.strip())):
            raise UsageError(f'"{address}" is not a mail address', "Write it like name@example.com.")
        if "company" in changes:
            given = (changes["company"] or "").strip()
            changes["company"] = ensure_company(connection, given) if given else None
        contact = replace(
            was or Contact(address.strip().lower(), "", None, False), **changes, is_placeholder=False
        )
        if contact != was:
            upsert(connection, contacts, [asdict(contact)])
            record_event(connection, "contact_saved", "contact", contact.address, changes)
    return contact
