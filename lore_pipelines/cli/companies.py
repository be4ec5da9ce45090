"""`lore company` and `lore contact`."""

from collections.abc import Sequence
from typing import Any

import click

from lore_pipelines.actions import matters as actions
from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.options import NONE, drop_unset, require_changes, window_options
from lore_pipelines.cli.output import echo_table, respond, respond_page
from lore_pipelines.matters.queries import companies
from lore_pipelines.matters.queries.companies import Company, Contact
from lore_pipelines.matters.queries.pagination import Window


def _show_companies(items: Sequence[Company]) -> None:
    echo_table(["name", "projects", "notes"], ([c.name, ", ".join(c.projects), c.notes] for c in items))


def _show_contacts(items: Sequence[Contact]) -> None:
    rows = ([c.address, c.name, c.company, "yes" if c.is_placeholder else ""] for c in items)
    echo_table(["address", "name", "company", "placeholder"], rows)


@click.group("company")
def company_command() -> None:
    """List, add and edit Companies, which are your customers."""


@company_command.command("list")
@window_options
def list_companies(window: Window) -> None:
    """List Companies with their Projects."""
    respond_page(companies.list_companies(open_home(), window), _show_companies, "No Companies.")


@company_command.command("add")
@click.argument("name")
@click.option("--notes", default="", help="Free-text notes on the Company.")
def add(name: str, notes: str) -> None:
    """Add a Company."""
    respond(actions.add_company(open_home(), name, notes), lambda added: _show_companies([added]))


@company_command.command("edit")
@click.argument("company")
@click.option("--name", help="The new name. The Company keeps its Projects, Contacts and Documents.")
@click.option("--notes", help="Replace the Company's notes.")
def edit(company: str, **fields: Any) -> None:
    """Rename a Company, or change its notes."""
    changed = actions.edit_company(open_home(), company, **require_changes(fields))
    respond(changed, lambda _: _show_companies([changed]))


@click.group("contact")
def contact_command() -> None:
    """List and edit the people you write with. Each new mail address gets a placeholder Contact."""


@contact_command.command("list")
@click.argument("containing", metavar="[WORD]", required=False)
@click.option("--company", metavar="NAME", help="Only this Company's Contacts.")
@window_options
def list_contacts(**filters: Any) -> None:
    """List Contacts, or those with WORD in their name or address."""
    respond_page(companies.list_contacts(open_home(), **filters), _show_contacts, "No Contacts.")


@contact_command.command("set")
@click.argument("address")
@click.option("--name", help="The Contact's name.")
@click.option("--company", metavar="NAME|none", help="The Contact's Company. A new name adds a Company.")
def set_contact(address: str, **fields: Any) -> None:
    """Add or change the Contact for a mail address. A placeholder then counts as confirmed."""
    changes = drop_unset(fields) | ({"company": None} if fields["company"] == NONE else {})
    respond(actions.save_contact(open_home(), address, **changes), lambda saved: _show_contacts([saved]))
