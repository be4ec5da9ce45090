"""Trains the models of which sentences ask for something, and which promise something."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lore_pipelines.llm.linear import LinearModel
from lore_pipelines.llm.training import TrainingData
from lore_pipelines.llm.weights import save_weights
from lore_pipelines.matters.model.asking import NO, YES
from lore_pipelines.matters.model.asking_features import extract_asking_features


@dataclass(frozen=True)
class Sentence:
    text: str
    asks: bool
    promises: bool | None = None


def train_asking(data: TrainingData, output: Path) -> None:
    real = [Sentence(text, label == "Yes") for label, text in _read(data.locate_public("requests-train.tsv"))]
    written = [
        Sentence(text, label in ("request", "both"), label in ("promise", "both"))
        for path in sorted(data.examples_folder.glob("asking/*.tsv"))
        for label, text in _read(path)
    ]
    save_weights(output, "asking", _fit([*real, *written], [each.asks for each in [*real, *written]], 3))
    save_weights(output, "asking-promises", _fit(written, [bool(each.promises) for each in written], 100))


def _read(path: Path) -> list[list[str]]:
    return [line.split("\t", 1) for line in path.read_text(encoding="utf-8").split("\n") if line]


def _fit(sentences: Sequence[Sentence], labels: Sequence[bool], c: float) -> LinearModel:
    features = [extract_asking_features(each.text) for each in sentences]
    weights = [1 if each.promises is None else 3 for each in sentences]
    return LinearModel.train(
        features, [YES if label else NO for label in labels], c=c, sample_weight=weights, min_examples=2
    )
