"""The commands that run until stopped: `lore ui`, `worker`, `serve` and `mcp`; and `lore health`."""

from collections.abc import Sequence

import click

from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.output import echo, respond


def _check_url(_: click.Context, __: click.Parameter, value: str) -> str:
    if not value.startswith(("http://", "https://")):
        raise click.BadParameter(f'"{value}" does not start with http:// or https://')
    return value.rstrip("/")


@click.command("ui")
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True, help="The UI's port.")
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The UI has no login: whoever reaches it controls Lore.",
)
@click.option(
    "--definitions",
    metavar="FILE|MODULE",
    multiple=True,
    help="Also load your own Dagster definitions. If they include Lore's assets, they replace Lore's.",
)
def ui_command(port: int, host: str, definitions: Sequence[str]) -> None:
    """Start the Dagster UI and its daemon, until Ctrl-C.

    It also loads the code locations in dagster/workspace.yaml in the home, if you write that file.
    """
    from lore_pipelines.pipeline.launch import prepare_instance
    from lore_pipelines.pipeline.services import run_services
    from lore_pipelines.pipeline.workspace import locate_definitions

    locations, home = locate_definitions(definitions), open_home()
    home.check_stores()
    prepare_instance(home)

    def announce(url: str) -> None:
        respond({"url": url}, f"Dagster is at {url}. Ctrl-C stops it.")

    run_services(home, host, port, locations, announce)


@click.command("health")
@click.option(
    "--url",
    default="http://127.0.0.1:3000",
    show_default=True,
    callback=_check_url,
    help="The address of `lore ui`.",
)
def health_command(url: str) -> None:
    """Check that a running `lore ui` answers, has loaded Lore's assets, and that its daemon is alive.

    It exits with 19 if not.
    """
    from lore_pipelines.pipeline.web_server import check_health

    respond({"heartbeat_age_seconds": check_health(url)}, f"Dagster at {url} is healthy.")


@click.command("worker")
def worker_command() -> None:
    """Run pipeline steps from a cluster's queue, until Ctrl-C."""
    from lore_pipelines.pipeline.services import run_worker

    home = open_home()
    run_worker(home, lambda url: respond({"broker": url}, f"Taking steps from {url}. Ctrl-C stops it."))


@click.command("serve")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="The port, or 0 for any."
)
@click.option("--host", default="127.0.0.1", show_default=True, help="A non-local address needs a token.")
@click.option(
    "--allow-host", "names", metavar="NAME", multiple=True, help="Another host name. It needs a token."
)
@click.option(
    "--dagster-url",
    default="http://127.0.0.1:3000",
    show_default=True,
    callback=_check_url,
    help="The address of `lore ui`, for the Status page.",
)
def serve_command(port: int, host: str, names: Sequence[str], dagster_url: str) -> None:
    """Serve the web app and the HTTP API, until Ctrl-C.

    Where a token is needed, it is LORE_WEB_TOKEN, or else a new one that is printed at the start.
    """
    from lore_pipelines.web.server import Address, serve

    def show(address: Address) -> None:
        echo(f"Lore is at {address.url}/{f'?token={address.token}' if address.token else ''}")
        echo(f"The API is described at {address.url}/openapi.json. Ctrl-C stops it.", dim=True)

    serve(open_home(), host, port, names, dagster_url, lambda address: respond(address, show))


@click.command("mcp")
@click.option("--read-only", is_flag=True, help="Leave out the tool that proposes changes.")
def mcp_command(read_only: bool) -> None:
    """Offer Lore's tools to an agent over the Model Context Protocol, on stdin and stdout.

    The agent's own program starts this command. docs/mcp.md shows how to set that up.
    """
    from lore_pipelines.mcp.server import serve

    serve(open_home(), read_only=read_only)
