"""Trains the discourse models: one for a thread's type, and one for the note that is its evidence."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from lore_pipelines.discourse.model.examples import TrainingExample, read_training_examples
from lore_pipelines.discourse.model.features import extract_thread_features, extract_turn_features
from lore_pipelines.discourse.model.task import DISCOURSE_TASK
from lore_pipelines.discourse.model.turns import Turn, split_turns
from lore_pipelines.discourse.records import AnalysisType
from lore_pipelines.llm.cross_validation import train_per_fold
from lore_pipelines.llm.encoder.embeddings import Encoder
from lore_pipelines.llm.evaluation.training_overlap import save_training_inputs
from lore_pipelines.llm.linear import Features, LinearModel, fit_score_scale
from lore_pipelines.llm.training import TrainingData
from lore_pipelines.llm.weights import save_weights

_CLASS_BALANCE = 0.75
"""At 0 every example has the same weight, and rare types are seldom found. At 1 every type has."""


@dataclass(frozen=True)
class TrainingRow:
    """An example with its turns and features, which are computed once and shared by every fold's model."""

    example: TrainingExample
    turns: Sequence[Turn]
    features: Features


def train(data: TrainingData, output: Path) -> None:
    examples = read_training_examples(data)
    projects = {each.fold for each in examples if each.is_random_sample}
    folds = [each.fold if each.fold in projects else None for each in examples]
    for encoder in (data.encoder, None):
        rows = build_training_set(examples, encoder)
        scale = calibrate(train_per_fold(rows, folds, train_types), rows)
        save_weights(
            output, "types", train_types(rows).scale_scores(scale).prune(), with_encoder=bool(encoder)
        )
    save_weights(output, "evidence", train_evidence(rows).prune())
    save_training_inputs(output, DISCOURSE_TASK, (each.input for each in examples))


def build_training_set(examples: Sequence[TrainingExample], encoder: Encoder | None) -> list[TrainingRow]:
    threads = [each.input for each in examples]
    turns = list(map(split_turns, threads))
    return list(map(TrainingRow, examples, turns, extract_thread_features(threads, turns, encoder)))


def train_types(rows: Sequence[TrainingRow]) -> LinearModel:
    labels = [row.example.label for row in rows]
    counts = Counter(labels)
    weights = [counts[label] ** -_CLASS_BALANCE for label in labels]
    scale = len(rows) / sum(weights)
    features, scaled = [row.features for row in rows], [scale * weight for weight in weights]
    return LinearModel.train(features, labels, c=0.08, sample_weight=scaled, min_examples=2)


def train_evidence(rows: Sequence[TrainingRow]) -> LinearModel:
    features, labels = [], []
    for row in rows:
        for index, turn in enumerate(row.turns):
            features.append(extract_turn_features(row.turns, index, AnalysisType(row.example.label)))
            labels.append("yes" if turn.note.id == row.example.detail else "no")
    return LinearModel.train(features, labels, c=0.5, min_examples=2)


def calibrate(models: Mapping[str, LinearModel], rows: Sequence[TrainingRow]) -> float:
    """Returns the scale for the type model's scores, fitted to each fold's held-out predictions.

    Only randomly sampled threads are used, because only they have the types in their true proportions.
    """
    tests = [row for row in rows if row.example.is_random_sample]
    held_out = [models[row.example.fold].predict(row.features) for row in tests]
    return fit_score_scale(held_out, [row.example.label for row in tests])
