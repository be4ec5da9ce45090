"""`lore ui` and `lore worker`."""

import click

from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.output import respond


@click.command("ui")
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True, help="The UI's port.")
def ui_command(port: int) -> None:
    """Start the Dagster UI and its daemon, until Ctrl-C."""
    from lore_pipelines.pipeline.launch import prepare_instance
    from lore_pipelines.pipeline.services import run_services

    home = open_home()
    home.check_stores()
    prepare_instance(home)
    run_services(home, port, lambda url: respond({"url": url}, f"Dagster is at {url}. Ctrl-C stops it."))


@click.command("worker")
def worker_command() -> None:
    """Run pipeline steps from a cluster's queue, until Ctrl-C."""
    from lore_pipelines.pipeline.services import run_worker

    home = open_home()
    run_worker(home, lambda url: respond({"broker": url}, f"Taking steps from {url}. Ctrl-C stops it."))
