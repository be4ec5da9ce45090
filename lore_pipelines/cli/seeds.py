"""`lore seeds`."""

from collections.abc import Sequence
from pathlib import Path

import click

from lore_pipelines.actions.projects import SeedImport, import_seeds
from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.output import echo, respond, show_progress
from lore_pipelines.errors import UsageError
from lore_pipelines.pipeline.sync import run_stages
from lore_pipelines.projects.queries.projects import list_projects
from lore_pipelines.projects.seeds.extraction import Extraction, extract_seeds
from lore_pipelines.sources import Family, list_sources
from lore_pipelines.vault.stages import LINKS, STAGES

_FILE = click.Path(dir_okay=False, readable=False, path_type=Path)
_LISTED_CODES = 8


@click.group("seeds")
def seeds_command() -> None:
    """Turn the links in your work log into Projects, through a seed file that you edit."""


@seeds_command.command("extract")
@click.option("--out", type=_FILE, help="The seed file, .csv or .xlsx.  [default: projects.csv in the home]")
def extract(out: Path | None) -> None:
    """Write the work log's Project Candidates to the seed file, keeping your edits in it."""
    home = open_home()
    if not (list_sources(home, Family.VAULT) or list_projects(home)):
        advice = "Add one: `lore source add vault PATH --scope FOLDER`."
        raise UsageError("There is no work log to read", advice)
    with show_progress():
        run_stages(home, {stage.name for stage in STAGES})
    extraction = extract_seeds(home, out or home.seed_path)
    for receipt in home.lake.read_receipts(LINKS.name).values():
        for failure in receipt.failures:
            echo(f"{failure.item} {failure.reason}", color="yellow", err=True)
    respond(extraction, lambda _: _show_extraction(extraction, is_default=out is None))


def _show_extraction(extraction: Extraction, *, is_default: bool) -> None:
    echo(f"Wrote {extraction.path}")
    echo(f"Rows: {extraction.rows:,} ({len(extraction.added):,} new, {extraction.undecided:,} undecided)")
    if extraction.left_out:
        echo(f"Left out, because you deleted their rows: {_list_first_codes(extraction.left_out)}")
    if not extraction.rows:
        echo("The work log has no [[links]]. `lore source list` shows which folder is read.")
    elif extraction.undecided:
        echo(
            "\nFor your Projects, set status to confirmed and responsibility to owned, observed or delegated."
        )
        argument = "" if is_default else f' "{extraction.path}"'
        echo(f"Then run `lore seeds import{argument}`.")


@seeds_command.command("import")
@click.argument("file", type=_FILE, required=False)
def import_(file: Path | None) -> None:
    """Make Projects of the seed file's confirmed rows, and match mail to them. A bad row stops the import."""
    home = open_home()
    with show_progress():
        result = import_seeds(home, file or home.seed_path)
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
            echo(f"{verb} {len(codes):,}: {_list_first_codes(codes)}")
    if result.overruled:
        echo(f"Kept as a later command left them: {_list_first_codes(result.overruled)}")
    echo(f"Unchanged: {result.unchanged:,}. Undecided: {result.undecided:,}.")
    if not (result.unchanged or any(changes.values())):
        echo(f"No row of {result.path} is confirmed. If you saved it under another name, give that name.")


def _list_first_codes(codes: Sequence[str]) -> str:
    rest = len(codes) - _LISTED_CODES
    return ", ".join(codes[:_LISTED_CODES]) + (f" and {rest:,} more" if rest > 0 else "")
