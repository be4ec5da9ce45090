"""`lore source`."""

from collections.abc import Sequence
from typing import Any

import click

from lore_pipelines.cli import sign_in
from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.options import interviewer_option, plain_text_option
from lore_pipelines.cli.output import echo, echo_table, respond
from lore_pipelines.errors import UsageError
from lore_pipelines.sources import FAMILIES, Family, Source, delete_source, get_source, list_sources


@click.group("source")
def source_command() -> None:
    """Add, list, sign in to and remove the sources that Lore reads. Lore never changes a source."""


@source_command.command("add", epilog=f"KIND is {', '.join(FAMILIES)}, or one that a plugin adds.")
@click.argument("kind")
@click.argument("location")
@click.option("--name", default="", help="The source's name. A tracker's name is its project path.")
@click.option("--scope", metavar="FOLDER", help="For a vault: the folder that holds the work log.")
@click.option("--project", help="For a repository: its tracker's name, if its remote does not show it.")
@click.option("--secret-env", metavar="VARIABLE", help="The environment variable with the password or token.")
@click.option("--preset", help="For imap: the provider, if the address in LOCATION does not show it.")
@interviewer_option
@plain_text_option
def add(
    kind: str,
    location: str,
    preset: str | None,
    interviewers: Sequence[str],
    plain_text: bool,
    **details: Any,
) -> None:
    """Add the file, folder or server at LOCATION as a source. For imap, LOCATION may be a mail address."""
    from lore_pipelines.catalog.sources import add_source

    home = open_home()
    if kind == "interview" or interviewers or plain_text:
        from lore_pipelines.cli.coverage import add_interview

        add_interview(home, Source(kind, location, **details), interviewers, preset, plain_text=plain_text)
        return
    if kind == "imap" and "://" not in location and ("@" in location or preset):
        planned = _plan_mailbox(location, preset)
        location, details["name"] = planned.location, details["name"] or planned.name
    elif preset:
        raise UsageError("--preset applies only to imap with a mail address", "Leave it out.")
    source = add_source(home, Source(kind, location, **details))
    then = "`lore run` reads it."
    if source.account and source.family is Family.MAIL:
        then = (
            f'If its secret is not in the environment, `lore source sign-in "{source.name}"` saves it. {then}'
        )
    respond(source, f'Added the {kind} source "{source.name}". {then}')


def _plan_mailbox(address: str, key: str | None) -> Source:
    from lore_pipelines.actions.mailboxes import plan_mailbox
    from lore_pipelines.mail.sources import presets

    preset = presets.get_preset(key) if key else presets.guess_preset(presets.clean_address(address))
    if not (preset and preset.host):
        raise UsageError(
            "The address does not show which server has its mail",
            "Give a --preset from `lore source presets`, or write the location as imaps://ADDRESS@HOST.",
        )
    return plan_mailbox(open_home(), preset, address).source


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
    """Stop reading a source, and delete its saved secret. Its mail stays archived."""
    home = open_home()
    # A source can be removed after its plugin was, so no plugin is looked up.
    families = FAMILIES | {source.kind: source.family for source in list_sources(home)}
    if kind and kind not in families:
        raise UsageError(f'There is no source of the kind "{kind}"', "`lore source list` shows the kinds.")
    source = get_source(home, name, families[kind] if kind else None)
    if warning := delete_source(home, source):
        click.echo(warning, err=True)
    respond(source, f'Removed the source "{name}".')


source_command.add_command(sign_in.list_presets)
source_command.add_command(sign_in.sign_in)
source_command.add_command(sign_in.sign_out)
