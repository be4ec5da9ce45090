"""`lore init`."""

import re
import sys
from collections.abc import Sequence

import click

from lore_pipelines.cli.invocation import open_home, wants_json
from lore_pipelines.cli.models import download_encoder
from lore_pipelines.cli.output import echo, respond
from lore_pipelines.config.schema import add_addresses
from lore_pipelines.errors import LoreError
from lore_pipelines.home import Home
from lore_pipelines.llm.encoder.download import read_encoder_status
from lore_pipelines.llm.encoder.model_files import MEGABYTES


@click.command("init")
@click.option("--address", "addresses", multiple=True, help="A mail address of yours. Repeatable.")
def init_command(addresses: Sequence[str]) -> None:
    """Create a home, the folder for settings and data. Running it again keeps what is there."""
    home = open_home()
    if not (addresses or home.config.mail.addresses or wants_json()) and sys.stdin.isatty():
        question = "Your own mail addresses, by which Lore knows mail from and to you (Enter to skip)"
        addresses = re.findall(r"[^\s,;，；]+", click.prompt(question, default="", show_default=False))
    saved = add_addresses(home.config_path, addresses)
    home.check_stores()
    if sys.stdin.isatty() and not wants_json():
        _offer_encoder(home)

    def show(_: object) -> None:
        echo(f"Data:      {home.root}\nSettings:  {home.config_path}\nDagster:   {home.dagster_path}")
        echo("\nNext: `lore source add KIND LOCATION`, then `lore run`.")

    paths = {"home": home.root, "config": home.config_path, "dagster_home": home.dagster_path}
    respond({**paths, "addresses": saved}, show)


def _offer_encoder(home: Home) -> None:
    """Offers to download the encoder. Lore works without it, so a failed download is only a warning."""
    question = f"Download the sentence encoder, with which the local models read better ({MEGABYTES} MB)?"
    try:
        if read_encoder_status(home).state == "not_fetched" and click.confirm(question, default=True):
            download_encoder()
    except LoreError as error:
        advice = "Lore runs without it. `lore models fetch` tries again."
        echo(f"{error.message}\n{advice}", color="yellow", err=True)
