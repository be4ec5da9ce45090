"""`python -m lore_pipelines.train` trains the shipped weights, and writes them into the source tree."""

import importlib
from pathlib import Path

import click

from lore_pipelines.errors import LoreError
from lore_pipelines.llm.encoder.embeddings import find_fetched_encoder
from lore_pipelines.llm.training import Materials

# Each module has `train(materials: Materials) -> None`.
_TRAINERS = {
    "coverage": "coverage.model.training",
    "discourse": "discourse.model.training",
    "decision": "decisions.model.training",
    "intent": "triage.model.training",
    "mail": "matters.model.training",
}


@click.command()
@click.argument("tasks", nargs=-1, type=click.Choice(list(_TRAINERS)))
@click.option(
    "--data",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder with public labelled files or clones; can be repeated.",
)
def train(tasks: tuple[str, ...], data: tuple[Path, ...]) -> None:
    """Train the local models of the given tasks, or of all."""
    encoder = find_fetched_encoder()
    if encoder is None:
        raise click.ClickException("Training needs the sentence encoder. Run `lore models fetch`.")
    for task in tasks or _TRAINERS:
        click.echo(f"Training {task}")
        try:
            importlib.import_module(f"lore_pipelines.{_TRAINERS[task]}").train(Materials(encoder, data))
        except LoreError as error:
            raise click.ClickException(f"{error.message}. {error.suggestion}") from error


if __name__ == "__main__":
    train()
