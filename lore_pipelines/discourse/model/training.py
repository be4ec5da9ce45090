"""Trains the discourse models: for a thread's type, its evidence note, and the sentence that decides it."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from lore_pipelines.discourse.model.deciding import (
    Place,
    extract_blend_features,
    extract_sentence_features,
    rate_sentences,
)
from lore_pipelines.discourse.model.evaluation import read_examples
from lore_pipelines.discourse.model.features import extract_thread_features, extract_turn_features
from lore_pipelines.discourse.model.quotations import rate_decision
from lore_pipelines.discourse.model.schema import Thread
from lore_pipelines.discourse.model.task import DISCOURSE_TASK
from lore_pipelines.discourse.model.turns import Turn, split_turns
from lore_pipelines.discourse.records import AnalysisType
from lore_pipelines.home import Home
from lore_pipelines.llm.cross_validation import train_per_fold
from lore_pipelines.llm.encoder.embeddings import Encoder
from lore_pipelines.llm.evaluation.definition import Example, read_rows
from lore_pipelines.llm.linear import Features, LinearModel, fit_score_scale
from lore_pipelines.llm.training import EXAMPLES, TrainingData, save_training_inputs
from lore_pipelines.llm.weights import save_weights
from lore_pipelines.sources import Source, save_source
from lore_pipelines.stages.build import build_stage
from lore_pipelines.tracker import records, stages

_CLASS_BALANCE = 0.75
"""At 0 every example has the same weight, and rare types are seldom found. At 1 every type has."""


@dataclass(frozen=True, kw_only=True)
class TrainingExample(Example[Thread]):
    fold: str
    """The thread's project or, if it is model-written, its writing style in every language."""
    sample: str
    """How it was chosen: `first` for discourse.jsonl, `written`, or a name from data/training/README.md."""

    @property
    def label(self) -> str:
        return min(self.labels)

    @property
    def is_random_sample(self) -> bool:
        return self.sample not in ("written", "disputed")


@dataclass(frozen=True)
class TrainingRow:
    """An example with its turns and features, which are computed once and shared by every fold's model."""

    example: TrainingExample
    turns: Sequence[Turn]
    features: Features
    sentences: Sequence[tuple[Place, Features]]


def train(data: TrainingData, output: Path) -> None:
    examples = read_training_examples(data)
    projects = {each.fold for each in examples if each.is_random_sample}
    folds = [each.fold if each.fold in projects else None for each in examples]
    sentences: Mapping[str, LinearModel] = {}
    for encoder in (data.encoder, None):
        rows = build_training_set(examples, encoder)
        sentences = sentences or train_per_fold(rows, folds, train_sentences)
        scale, blend = calibrate(train_per_fold(rows, folds, train_types), sentences, rows)
        types = train_types(rows).scale_scores(scale)
        save_weights(output, "types", types.prune(), with_encoder=bool(encoder))
        save_weights(output, "blend", blend, with_encoder=bool(encoder))
    save_weights(output, "sentences", train_sentences(rows).prune())
    save_weights(output, "evidence", train_evidence(rows).prune())
    save_training_inputs(output, DISCOURSE_TASK, (each.input for each in examples))


def read_training_examples(data: TrainingData) -> list[TrainingExample]:
    """Returns the labelled public threads, followed by the model-written ones."""
    examples = []
    for each in read_examples(data.locate_public("discourse.jsonl")):
        project = each.group.rpartition("/")[2]
        examples.append(
            TrainingExample(each.input, each.labels, project, each.detail, fold=project, sample="first")
        )
    # Each CSV file holds the labels for the tracker export that it is named after.
    for path in sorted(data.examples_folder.glob("discourse/*.csv")):
        examples += _attach_labels(path, _read_export(data.locate_public(path.stem)))
    return [*examples, *read_written_examples(data.examples_folder)]


def read_written_examples(folder: Path = EXAMPLES) -> list[TrainingExample]:
    return [
        TrainingExample(**vars(example), fold=path.stem.rpartition("-")[2], sample="written")
        for path in sorted(folder.glob("discourse/*.jsonl"))
        for example in read_examples(path)
    ]


def _read_export(path: Path) -> dict[str, Thread]:
    """Returns a tracker export's threads by ID, without the project's name: `#4`, `!7` or `!7/123`."""
    with tempfile.TemporaryDirectory() as folder:
        home = Home.open(folder)
        save_source(home, stages.define_source(Source("tracker", str(path), name=path.name)))
        for stage in (stages.TRACKER_ITEMS, stages.DISCUSSIONS):
            list(build_stage(home, stage))
        home.ledger.engine.dispose()
        discussions = home.lake.read_all(records.DISCUSSIONS)
        return {each.id.removeprefix(path.name): Thread.of(each, window=5) for each in discussions}


def _attach_labels(path: Path, threads: dict[str, Thread]) -> Iterator[TrainingExample]:
    for row in read_rows(path, ["thread", "label", "evidence", "sample"]):
        if (thread := threads.get(row.get_text("thread"))) is None:
            raise row.make_error("the export has no such thread")
        labels = frozenset([row.get_label("label", list(AnalysisType))])
        evidence = thread.notes[int(row.get_text("evidence"))]
        yield TrainingExample(
            thread, labels, path.stem, evidence.id, fold=path.stem, sample=row.get_text("sample")
        )


def build_training_set(examples: Sequence[TrainingExample], encoder: Encoder | None) -> list[TrainingRow]:
    threads = [each.input for each in examples]
    turns = list(map(split_turns, threads))
    sentences = map(list, map(extract_sentence_features, threads, turns))
    return list(
        map(TrainingRow, examples, turns, extract_thread_features(threads, turns, encoder), sentences)
    )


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


def train_sentences(rows: Sequence[TrainingRow]) -> LinearModel:
    """Trains the model of the deciding sentence, from labels that give only its note.

    The cues choose a sentence of that note for a first model, and that model chooses for the second.
    """
    model = None
    for _ in range(2):
        features, labels, weights = zip(
            *(each for row in rows for each in _label_sentences(row, model)), strict=True
        )
        model = LinearModel.train(features, labels, c=0.3, sample_weight=weights, min_examples=2)
    assert model
    return model


def _label_sentences(row: TrainingRow, model: LinearModel | None) -> Iterator[tuple[Features, str, float]]:
    """Yields sentences with a label and a weight. The rest of the deciding note is left out, as unknown."""
    is_decision, candidates = row.example.label == AnalysisType.DECISION, []
    for (index, position), features in row.sentences:
        turn = row.turns[index]
        if not is_decision:
            yield features, "no", 1
        elif turn.note.id != row.example.detail:
            # Another note may repeat the decision, or settle a side point.
            yield features, "no", 0.4
        else:
            rating = model.predict(features)["yes"] if model else rate_decision(turn.sentences[position])
            candidates.append((rating, features))
    if candidates:
        yield max(candidates, key=lambda each: each[0])[1], "yes", 3


def calibrate(
    types: Mapping[str, LinearModel], sentences: Mapping[str, LinearModel], rows: Sequence[TrainingRow]
) -> tuple[float, LinearModel]:
    """Returns the scale for the type model's scores, and the model that blends it with the sentence model.

    Both are fitted to each fold's held-out predictions. Only randomly sampled threads are used, because only
    they have the types in their true proportions.
    """
    tests = [row for row in rows if row.example.is_random_sample]
    labels = [row.example.label for row in tests]
    scale = fit_score_scale([types[row.example.fold].predict(row.features) for row in tests], labels)
    scaled = {fold: model.scale_scores(scale) for fold, model in types.items()}
    features = [
        extract_blend_features(
            scaled[row.example.fold].predict(row.features),
            rate_sentences(sentences[row.example.fold], row.sentences),
        )
        for row in tests
    ]
    return scale, LinearModel.train(
        features, ["yes" if each == AnalysisType.DECISION else "no" for each in labels]
    )
