"""`lore rebuild`."""

import click

from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.output import respond, show_progress
from lore_pipelines.cli.sync import show_sync
from lore_pipelines.pipeline.rebuild import rebuild


@click.command("rebuild")
def rebuild_command() -> None:
    """Rebuild all derived data from the archive.

    People's decisions and the models' stored answers are kept, and no model is called.
    """
    with show_progress():
        report = rebuild(open_home())
    respond(report.sync, show_sync)
