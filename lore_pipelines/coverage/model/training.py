"""Trains the coverage models: first the topic model, then the classifier on its held-out scores."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from scipy.sparse import csr_matrix
from sklearn.feature_extraction import DictVectorizer

from lore_pipelines.coverage.categories import CHECKLISTS, list_shipped, load_checklist
from lore_pipelines.coverage.model import topics
from lore_pipelines.coverage.model.examples import TrainingExample, augment, read_training_examples
from lore_pipelines.coverage.model.features import Candidate, FeatureExtractor
from lore_pipelines.coverage.model.solver import INFORMS, encode_ahead
from lore_pipelines.coverage.model.task import COVERAGE_TASK
from lore_pipelines.llm.cross_validation import train_per_fold
from lore_pipelines.llm.encoder.embeddings import DIMENSIONS
from lore_pipelines.llm.linear import LinearModel, hash_name
from lore_pipelines.llm.training import TrainingData, save_training_inputs
from lore_pipelines.llm.weights import Array, save_weights

_WORD_WEIGHT_WITH_ENCODER = 0.5
_RIDGE_WITH_ENCODER, _RIDGE_WITHOUT_ENCODER = 0.3, 0.8
_MAX_PIECES = 110_000
# Only word pieces in Latin, Cyrillic, Japanese, Chinese or Korean script are kept.
_PIECE = re.compile(f"{topics.WORD_START}?[!-\u024f\u0400-\u04ff\u3000-\u9fff\uac00-\ud7af]+")


def train(data: TrainingData, output: Path) -> None:
    for with_encoder in (True, False):
        training_set = TrainingSet(data, with_encoder=with_encoder)
        topic_model = training_set.train_topics(training_set.examples)
        held_out = training_set.extract_held_out(training_set.examples, training_set.augmented)
        save_weights(output, "topics", topic_model, with_encoder=with_encoder)
        save_weights(output, "classifier", train_classifier(held_out).prune(), with_encoder=with_encoder)
    exchanges = [each.exchange for each in training_set.examples if each.exchange.categories]
    save_training_inputs(output, COVERAGE_TASK, exchanges)


class TrainingSet:
    """The examples with their kernel matrix, which is computed once and shared by every fold's model."""

    def __init__(self, data: TrainingData, *, with_encoder: bool) -> None:
        self.examples = read_training_examples(data)
        self.augmented = augment(self.examples, data)
        exchanges = (each.exchange for each in self.augmented)
        self._encode = encode_ahead(data.encoder, exchanges) if with_encoder else None
        self._rows = [(example, text, label) for example in self.examples for text, label in example.parts]
        texts = [text for _, text, _ in self._rows]
        vectorizer = DictVectorizer(dtype=np.float32)
        self._words = vectorizer.fit_transform(map(topics.extract_features, texts))
        self._word_names = vectorizer.feature_names_
        word_kernel = (self._words @ self._words.T).toarray()
        if self._encode:
            self._piece_names, self._piece_vectors = list[str](), np.zeros((0, DIMENSIONS), np.float32)
            self._vectors = self._encode(texts)
            vector_kernel = topics.compare_vectors(self._vectors, self._vectors)
            self._kernel = _WORD_WEIGHT_WITH_ENCODER * word_kernel + vector_kernel
        else:
            self._piece_names, self._piece_vectors = _read_pieces(data.encoder.folder)
            self._vectors = _count_pieces(texts, self._piece_names) @ self._piece_vectors
            self._kernel = word_kernel + self._vectors @ self._vectors.T

    def train_topics(self, examples: Sequence[TrainingExample]) -> topics.TopicModel:
        """Fits a topic model to some or all of `self.examples`."""
        columns, chosen = (*list_shipped(), topics.NOTHING), set(examples)
        labels = [label or topics.NOTHING for _, _, label in self._rows]
        targets = np.array([[label == column for column in columns] for label in labels])
        duals = np.zeros(targets.shape, np.float32)
        ridge = _RIDGE_WITH_ENCODER if self._encode else _RIDGE_WITHOUT_ENCODER
        # A category is trained only against its own checklist, because those of two checklists overlap.
        for checklist in (*CHECKLISTS, None):
            names = [each.name for each in load_checklist(checklist)] if checklist else [topics.NOTHING]
            rows = [
                index
                for index, (example, _, _) in enumerate(self._rows)
                if example in chosen and checklist in (None, example.checklist)
            ]
            block = np.ix_(rows, [columns.index(name) for name in names])
            kernel = self._kernel[np.ix_(rows, rows)] + 1 + ridge * np.eye(len(rows))
            duals[block] = np.linalg.solve(kernel, targets[block])
        words = self._words.T @ duals * (_WORD_WEIGHT_WITH_ENCODER if self._encode else 1)
        anchors = len(duals) if self._encode else 0
        return topics.TopicModel(
            columns,
            duals.sum(axis=0),
            *_sort_by_hash(self._word_names, words),
            *_sort_by_hash(self._piece_names, self._piece_vectors @ (self._vectors.T @ duals)),
            self._vectors[:anchors],
            duals[:anchors],
        )

    def extract_held_out(
        self, examples: Sequence[TrainingExample], tests: Sequence[TrainingExample]
    ) -> list[tuple[TrainingExample, list[Candidate]]]:
        """Pairs each test with its candidates, scored by a model of the examples outside the test's fold."""
        extractors = train_per_fold(
            examples,
            [each.fold for each in examples],
            lambda others: FeatureExtractor(self.train_topics(others), self._encode),
        )
        in_order = sorted(tests, key=lambda test: test.fold)
        return [(test, extractors[test.fold].extract(test.exchange)) for test in in_order]


def train_classifier(held_out: Sequence[tuple[TrainingExample, Sequence[Candidate]]]) -> LinearModel:
    rows = [
        (example, candidate)
        for example, candidates in held_out
        # An answer with several passages is skipped, because its labels do not say which passage they mean.
        if len(candidates) == len(example.exchange.categories)
        for candidate in candidates
    ]
    labels = [INFORMS if candidate.category in example.labels else "silent" for example, candidate in rows]
    # Reworded RFQ checklists have the most examples, but descriptions matter most for other checklists.
    weights = [0.3 if each.checklist == "rfq" and each.setting != "trained" else 1 for each, _ in rows]
    return LinearModel.train([each.features for _, each in rows], labels, c=3, sample_weight=weights)


def _sort_by_hash(names: Sequence[str], weights: Array) -> tuple[NDArray[np.uint32], Array]:
    hashes, first = np.unique(np.array(list(map(hash_name, names)), np.uint32), return_index=True)
    return hashes, weights[first]


def _read_pieces(folder: Path) -> tuple[list[str], Array]:
    """Returns the encoder's commonest word pieces and their input vectors, which translations share."""
    vocabulary = json.loads((folder / "tokenizer.json").read_bytes())["model"]["vocab"]
    ids: dict[str, int] = {}
    for id, (piece, _) in sorted(enumerate(vocabulary), key=lambda each: (len(each[1][0]) > 1, -each[1][1])):
        if _PIECE.fullmatch(piece) and len(ids) < _MAX_PIECES:
            ids.setdefault(piece.lower(), id)
    table = safe_open(folder / "model.safetensors", "np").get_tensor("embeddings.word_embeddings.weight")
    vectors = table[list(ids.values())]
    vectors -= vectors.mean(axis=0)
    return list(ids), vectors / np.linalg.norm(vectors, axis=1).mean()


def _count_pieces(texts: Sequence[str], names: Sequence[str]) -> csr_matrix:
    """Returns a matrix with a row for each text and a column for each piece, scaled by the text's length."""
    ids = {name: id for id, name in enumerate(names)}
    split = [[ids[piece] for piece in topics.split_pieces(text, ids.__contains__)] for text in texts]
    values, rows, columns = zip(
        *((len(pieces) ** -0.5, row, id) for row, pieces in enumerate(split) for id in pieces), strict=True
    )
    return csr_matrix((values, (rows, columns)), (len(texts), len(names)), np.float32)
