"""`lore source`."""

from collections.abc import Sequence
from typing import Any

import click

from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.output import echo, echo_table, respond
from lore_pipelines.errors import UsageError
from lore_pipelines.sources import FAMILIES, Source, delete_source, get_source, list_sources


@click.group("source")
def source_command() -> None:
    """Add, list and remove the sources that Lore reads. Lore never changes a source."""


@source_command.command("add", epilog=f"KIND is {', '.join(FAMILIES)}, or one that a plugin adds.")
@click.argument("kind")
@click.argument("location")
@click.option("--name", default="", help="The source's name. A tracker's name is its project path.")
@click.option("--scope", metavar="FOLDER", help="For a vault: the folder that holds the work log.")
@click.option("--project", help="For a repository: its tracker's name, if its remote does not show it.")
@click.option("--secret-env", metavar="VARIABLE", help="The environment variable with the password or token.")
def add(kind: str, location: str, **details: Any) -> None:
    """Add the file, folder or server at LOCATION as a source."""
    from lore_pipelines.catalog.sources import add_source

    source = add_source(open_home(), Source(kind, location, **details))
    respond(source, f'Added the {kind} source "{source.name}". `lore run` reads it.')


@source_command.command("list")
def list_all() -> None:
    """List the sources."""
    sources = list_sources(open_home())
    respond({"sources": sources}, lambda _: show_sources(sources))


def show_sources(sources: Sequence[Source]) -> None:
    if not sources:
        echo("There are no sources yet. Add one with `lore source add KIND LOCATION`.")
        return
    fields = ("name", "kind", "location", "scope", "project")
    columns = [name for name in fields if any(getattr(source, name) for source in sources)]
    echo_table(columns, ([getattr(source, name) for name in columns] for source in sources))


@source_command.command("remove")
@click.argument("name")
@click.option("--kind", help="The source's kind, if two share the name.")
def remove(name: str, kind: str | None) -> None:
    """Stop reading a source. Its mail stays archived."""
    home = open_home()
    # A source can be removed after its plugin was, so no plugin is looked up.
    families = FAMILIES | {source.kind: source.family for source in list_sources(home)}
    if kind and kind not in families:
        raise UsageError(f'There is no source of the kind "{kind}"', "`lore source list` shows the kinds.")
    source = get_source(home, name, families[kind] if kind else None)
    delete_source(home, source)
    respond(source, f'Removed the source "{name}".')
