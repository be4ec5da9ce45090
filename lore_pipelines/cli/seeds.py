"""`lore seeds`."""

from collections.abc import Sequence
from pathlib import Path

import click

from lore_pipelines.actions.projects import SeedImport, import_seeds
from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.output import respond, say, show_progress
from lore_pipelines.errors import UsageError
from lore_pipelines.pipeline.sync import run_stages
from lore_pipelines.projects.queries.projects import list_projects
from lore_pipelines.projects.seeds.extraction import Extraction, extract_seeds
from lore_pipelines.sources import Family, list_sources
from lore_pipelines.vault.stages import LINKS, STAGES

_FILE = click.Path(dir_okay=False, readable=False, path_type=Path)
_MOST_NAMED = 8


@click.group("seeds")
def seeds_command() -> None:
    """Turn the links in your work log into Projects, by way of a file that you edit."""


@seeds_command.command("extract")
@click.option("--out", type=_FILE, help="A .csv or .xlsx file.  [default: projects.csv in the home]")
def extract(out: Path | None) -> None:
    """Write the Project Candidates to the seed file. Your edits in it are kept."""
    home = open_home()
    if not (list_sources(home, Family.VAULT) or list_projects(home)):
        raise UsageError(
            "There is no work log to read", "Add one: `lore source add vault PATH --scope FOLDER`."
        )
    with show_progress():
        run_stages(home, lambda *_: True, among={stage.name for stage in STAGES})
    extraction = extract_seeds(home, out or home.seed_path)
    for receipt in home.lake.read_receipts(LINKS.name).values():
        for failure in receipt.failures:
            say(f"{failure.item} {failure.reason}", color="yellow", err=True)
    respond(extraction, lambda _: _show_extraction(extraction, is_default=out is None))


def _show_extraction(extraction: Extraction, *, is_default: bool) -> None:
    say(f"Wrote {extraction.path}")
    say(f"Rows: {extraction.rows:,} ({len(extraction.added):,} new, {extraction.undecided:,} undecided)")
    if extraction.left_out:
        say(f"Left out, because you deleted their rows: {_name_some(extraction.left_out)}")
    if not extraction.rows:
        say("The work log has no [[links]]. `lore source list` shows which folder is read.")
    elif extraction.undecided:
        say(
            "\nFor your Projects, set status to confirmed and responsibility to owned, observed or delegated."
        )
        say(
            "Then run `lore seeds import`."
            if is_default
            else f'Then run `lore seeds import "{extraction.path}"`.'
        )


@seeds_command.command("import")
@click.argument("file", type=_FILE, required=False)
def import_(file: Path | None) -> None:
    """Make Projects of the confirmed rows, and match mail to them. One bad row stops it all."""
    home = open_home()
    with show_progress():
        result = import_seeds(home, file or home.seed_path, with_dagster=True)
    respond(result, _show_import)


def _show_import(result: SeedImport) -> None:
    changes = {
        "Created": result.created,
        "Updated": result.updated,
        "Merged": result.merged,
        "Removed": result.removed,
    }
    for verb, codes in changes.items():
        if codes:
            say(f"{verb} {len(codes):,}: {_name_some(codes)}")
    if result.overruled:
        say(f"Kept as a later command left them: {_name_some(result.overruled)}")
    say(f"Unchanged: {result.unchanged:,}. Undecided: {result.undecided:,}.")
    if not (result.unchanged or any(changes.values())):
        say(f"No row of {result.path} is confirmed. If you saved it under another name, give that name.")


def _name_some(codes: Sequence[str]) -> str:
    rest = len(codes) - _MOST_NAMED
    return ", ".join(codes[:_MOST_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")
