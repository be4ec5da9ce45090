"""`python -m lore_pipelines.train` trains the shipped weights, and writes them into the source tree."""

import importlib
from pathlib import Path

import click

from lore_pipelines.errors import LoreError
from lore_pipelines.llm.encoder.embeddings import find_fetched_encoder
from lore_pipelines.llm.training import TrainingData

# Each package has `WEIGHTS`, and a module `training` with `train(data, output)`.
MODEL_PACKAGES = {
    "coverage": "lore_pipelines.coverage.model",
    "discourse": "lore_pipelines.discourse.model",
    "decision": "lore_pipelines.decisions.model",
    "intent": "lore_pipelines.triage.model",
    "mail": "lore_pipelines.matters.model",
}


@click.command()
@click.argument("tasks", nargs=-1, type=click.Choice(list(MODEL_PACKAGES)))
@click.option(
    "--data",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder with public labelled files or clones; can be repeated.",
)
def train(tasks: tuple[str, ...], data: tuple[Path, ...]) -> None:
    """Train the local models of the given tasks, or of every task if none is given."""
    encoder = find_fetched_encoder()
    if encoder is None:
        raise click.ClickException("Training needs the sentence encoder. Run `lore models fetch`.")
    for task in tasks or MODEL_PACKAGES:
        click.echo(f"Training {task}")
        package = importlib.import_module(MODEL_PACKAGES[task])
        training = importlib.import_module(f"{package.__name__}.training")
        try:
            training.train(TrainingData(encoder, data), package.WEIGHTS)
        except LoreError as error:
            raise click.ClickException(f"{error.message}. {error.suggestion}") from error


if __name__ == "__main__":
    train()
