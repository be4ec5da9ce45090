"""`lore search`."""

import re
from collections.abc import Callable, Sequence
from datetime import date
from typing import Any, TypeVar

import click

from lore_pipelines.catalog.search import KINDS, search
from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.options import DAY
from lore_pipelines.cli.output import respond, say, say_wrapped
from lore_pipelines.search.queries import Filters, Result

F = TypeVar("F", bound=Callable[..., Any])

SHORT_ID = 10

# Not a long option, a single letter, or -n or -p with its value.
_DASHED_WORD = re.compile(r"-(?!-|[A-Za-z]$|n\d|p)")


def add_filter_options(command: F) -> F:
    options = [
        click.option(
            "-p", "--project", metavar="CODE", help="A Project's hinted and linked mail, or a tracker."
        ),
        click.option("--matter", metavar="CODE", help="Only mail that is linked to this Matter."),
        click.option("--sender", "--from", "sender", help="Part of the sender's name or address."),
        click.option("--since", type=DAY, help="From this day (UTC)."),
        click.option("--until", type=DAY, help="Up to and including this day."),
        click.option("-n", "--limit", type=click.IntRange(1), default=20, show_default=True),
    ]
    for option in reversed(options):
        command = option(command)
    return command


class _SearchCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A leading space keeps click from taking a word such as -40°C for an option."""
        return super().parse_args(ctx, [f" {arg}" if _DASHED_WORD.match(arg) else arg for arg in args])


@click.command("search", cls=_SearchCommand)
@click.argument("query", nargs=-1, required=True)
@click.option("--kind", "kinds", type=click.Choice(KINDS), multiple=True, help="Can be repeated.")
@add_filter_options
def search_command(
    query: Sequence[str],
    kinds: Sequence[str],
    project: str | None,
    matter: str | None,
    sender: str | None,
    since: date | None,
    until: date | None,
    limit: int,
) -> None:
    """Find mail, issues and decisions, in English or Chinese.

    A result has every word of QUERY. Words in double quotes must stand together; nothing else is syntax.
    """
    filters = Filters(kinds, sender, since, until, project)
    results = search(open_home(), " ".join(query), filters, matter=matter, limit=limit)
    respond({"results": results}, lambda _: show_results(results))


def show_results(results: Sequence[Result]) -> None:
    if not results:
        say("Nothing was found.")
    for place, result in enumerate(results):
        id = result.id[:SHORT_ID] if result.kind == "mail" else result.id
        facts = [f"{result.kind} {id}", (result.date or "")[:10], result.author]
        if result.matched_in == "quoted":
            facts.append("in quoted history or a signature")
        say("\n" * bool(place) + (result.title or "(no subject)"), bold=True)
        say("  " + " · ".join(filter(None, facts)), dim=True)
        if result.snippet:
            say_wrapped(result.snippet, 2)
