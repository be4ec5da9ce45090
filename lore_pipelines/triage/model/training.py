"""Trains the shipped model of an item's type, both with the encoder and without it."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from lore_pipelines.llm.encoder.embeddings import Encoder
from lore_pipelines.llm.evaluation.definition import Example
from lore_pipelines.llm.linear import Features, LinearModel
from lore_pipelines.llm.training import TrainingData, save_training_inputs
from lore_pipelines.llm.weights import save_weights
from lore_pipelines.triage.cues import load_cues
from lore_pipelines.triage.model.evaluation import read_examples
from lore_pipelines.triage.model.features import encode_titles, extract_features
from lore_pipelines.triage.model.passages import split_passages
from lore_pipelines.triage.model.schema import Submission
from lore_pipelines.triage.model.task import INTENT_TASK

TrainingRow = tuple[Example[Submission], Features]

_WRITTEN_GROUPS = ("en", "zh")
# The model-written examples are few, but only they include Chinese and the types `support` and `meta`.
_WRITTEN_SAMPLE_WEIGHT = 4
_MIN_WEIGHT = 0.01


def train(data: TrainingData, output: Path) -> None:
    examples = read_examples(data.locate_public("issue-types.csv"))
    examples += read_examples(data.examples_folder / "issue_types.csv")
    for encoder in (data.encoder, None):
        model = train_types(build_training_set(examples, encoder))
        save_weights(output, "types", model.prune(_MIN_WEIGHT), with_encoder=bool(encoder))
    save_training_inputs(output, INTENT_TASK, (each.input for each in examples))


def build_training_set(examples: Sequence[Example[Submission]], encoder: Encoder | None) -> list[TrainingRow]:
    submissions = [each.input for each in examples]
    features = [extract_features(each, split_passages(each, load_cues({}))) for each in submissions]
    if encoder:
        titles = encode_titles(submissions, encoder)
        features = [each | title for each, title in zip(features, titles, strict=True)]
    return list(zip(examples, features, strict=True))


def train_types(rows: Sequence[TrainingRow]) -> LinearModel:
    weights = [_WRITTEN_SAMPLE_WEIGHT if example.group in _WRITTEN_GROUPS else 1 for example, _ in rows]
    # Words that occur in only one public example would be most of the model, and would predict nothing.
    counts = Counter[str]()
    for (_, features), weight in zip(rows, weights, strict=True):
        counts.update(dict.fromkeys(features, weight))
    common = [{name: value for name, value in each.items() if counts[name] > 1} for _, each in rows]
    return LinearModel.train(common, [each.detail.value for each, _ in rows], c=1.5, sample_weight=weights)
