"""`lore init`."""

import re
import sys
from collections.abc import Sequence

import click

from lore_pipelines.cli.invocation import get_invocation, open_home
from lore_pipelines.cli.models import download_encoder
from lore_pipelines.cli.output import respond, say
from lore_pipelines.config.schema import add_addresses
from lore_pipelines.errors import LoreError
from lore_pipelines.home import Home
from lore_pipelines.llm.encoder.download import read_encoder_status
from lore_pipelines.llm.encoder.model_files import MEGABYTES


@click.command("init")
@click.option(
    "--address", "addresses", multiple=True, help="One of your own mail addresses; can be repeated."
)
def init_command(addresses: Sequence[str]) -> None:
    """Create a home. Running it again keeps what is there."""
    home = open_home()
    if not (addresses or home.config.mail.addresses or get_invocation().json) and sys.stdin.isatty():
        question = "Your own mail addresses, by which Lore knows mail from and to you (Enter to skip)"
        addresses = re.findall(r"[^\s,;，；]+", click.prompt(question, default="", show_default=False))
    wanted = add_addresses(home.config_path, addresses)
    home.check_stores()
    if sys.stdin.isatty() and not get_invocation().json:
        _offer_encoder(home)

    def show(_: object) -> None:
        say(f"Data:      {home.root}\nSettings:  {home.config_path}\nDagster:   {home.dagster_path}")
        say("\nNext: `lore source add KIND LOCATION`, then `lore run`.")

    respond(
        {
            "home": home.root,
            "config": home.config_path,
            "dagster_home": home.dagster_path,
            "addresses": wanted,
        },
        show,
    )


def _offer_encoder(home: Home) -> None:
    """The home works without it, so a download that fails does not fail `init`."""
    question = f"Download the sentence encoder, with which the local models read better ({MEGABYTES} MB)?"
    try:
        if read_encoder_status(home).state == "not_fetched" and click.confirm(question, default=True):
            download_encoder()
    except LoreError as error:
        say(
            f"{error.message}\nLore runs without it. `lore models fetch` tries again.",
            color="yellow",
            err=True,
        )
