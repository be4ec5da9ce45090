"""`lore company` and `lore contact`."""

from collections.abc import Sequence
from typing import Any

import click

from lore_pipelines.actions import matters as actions
from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.output import respond, say_table
from lore_pipelines.cli.record_options import NONE, add_window, keep_given, require_changes, respond_page
from lore_pipelines.matters.queries import companies
from lore_pipelines.matters.queries.companies import Company, Contact
from lore_pipelines.matters.queries.pagination import Window


def _show_companies(items: Sequence[Company]) -> None:
    say_table(["name", "projects", "notes"], ([c.name, ", ".join(c.projects), c.notes] for c in items))


def _show_contacts(items: Sequence[Contact]) -> None:
    rows = ([c.address, c.name, c.company, "yes" if c.is_placeholder else ""] for c in items)
    say_table(["address", "name", "company", "placeholder"], rows)


@click.group("company")
def company_command() -> None:
    """Keep your customers' names."""


@company_command.command("list")
@add_window
def list_companies(window: Window) -> None:
    """List Companies with their Projects."""
    respond_page(companies.list_companies(open_home(), window), _show_companies, "No Companies.")


@company_command.command("add")
@click.argument("name")
@click.option("--notes", default="")
def add(name: str, notes: str) -> None:
    """Add a Company."""
    respond(actions.add_company(open_home(), name, notes), lambda added: _show_companies([added]))


@company_command.command("edit")
@click.argument("company")
@click.option("--name", help="Its Projects, Contacts and Documents follow.")
@click.option("--notes")
def edit(company: str, **fields: Any) -> None:
    """Rename a Company, or change its notes."""
    changed = actions.edit_company(open_home(), company, **require_changes(fields))
    respond(changed, lambda _: _show_companies([changed]))


@click.group("contact")
def contact_command() -> None:
    """Keep the people you write with. Mail adds a placeholder for each address."""


@contact_command.command("list")
@click.argument("containing", metavar="[WORD]", required=False)
@click.option("--company", metavar="NAME")
@add_window
def list_contacts(**filters: Any) -> None:
    """List Contacts, or those with WORD in their name or address."""
    respond_page(companies.list_contacts(open_home(), **filters), _show_contacts, "No Contacts.")


@contact_command.command("set")
@click.argument("address")
@click.option("--name")
@click.option("--company", metavar="NAME|none", help="A new name adds the Company.")
def set_contact(address: str, **fields: Any) -> None:
    """Confirm a placeholder, change a Contact, or add one."""
    changes = keep_given(fields) | ({"company": None} if fields["company"] == NONE else {})
    respond(actions.save_contact(open_home(), address, **changes), lambda saved: _show_contacts([saved]))
