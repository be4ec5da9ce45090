"""`lore mcp`."""

import click

from lore_pipelines.cli.invocation import open_home


@click.command("mcp")
@click.option("--read-only", is_flag=True, help="Leave out the tool that proposes changes.")
def mcp_command(read_only: bool) -> None:
    """Offer Lore's tools to an agent over the Model Context Protocol, on stdin and stdout.

    The agent's own program starts this command. docs/mcp.md shows how to set that up.
    """
    from lore_pipelines.mcp.server import build_server

    build_server(open_home(), read_only=read_only).run("stdio")
