"""Trains the topic model, and then the judge on what that model says of examples that it has not seen."""

import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from safetensors import safe_open
from scipy.sparse import csr_matrix
from sklearn.feature_extraction import DictVectorizer

from lore_pipelines.coverage.categories import CHECKLISTS, list_shipped, load_checklist
from lore_pipelines.coverage.model.evaluation import SEEN
from lore_pipelines.coverage.model.examples import Sample, make_trials, read_samples
from lore_pipelines.coverage.model.features import Signal, SignalReader
from lore_pipelines.coverage.model.solver import INFORMS, WEIGHTS, encode_ahead
from lore_pipelines.coverage.model.task import COVERAGE_TASK
from lore_pipelines.coverage.model.topics import (
    NOTHING,
    WORD_START,
    Array,
    TopicModel,
    WeightTable,
    compare_vectors,
    extract_features,
    hash_name,
    split_pieces,
)
from lore_pipelines.llm.encoder.embeddings import DIMENSIONS, Encoder
from lore_pipelines.llm.evaluation.training_overlap import save_seen
from lore_pipelines.llm.linear import LinearModel, locate_weights
from lore_pipelines.llm.training import Materials

_WORDS_BESIDE_MEANING = 0.5
_RIDGE = {True: 0.3, False: 0.8}
_MOST_PIECES = 110_000
# Latin, Cyrillic, Japanese, Chinese and Korean.
_PIECE = re.compile(f"{WORD_START}?[!-\u024f\u0400-\u04ff\u3000-\u9fff\uac00-\ud7af]+")


class Trainer:
    """Holds what the fits for different folds share."""

    def __init__(self, encoder: Encoder, *, encoded: bool) -> None:
        self.encoded = encoded
        samples = read_samples()
        self.trials = make_trials(samples)
        self._encode = encode_ahead(encoder, (each.exchange for each in self.trials)) if encoded else None
        self._rows = [(sample, text, label) for sample in samples for text, label in sample.parts]
        texts = [text for _, text, _ in self._rows]
        vectorizer = DictVectorizer(dtype=np.float32)
        self._words = vectorizer.fit_transform(map(extract_features, texts))
        self._word_names = vectorizer.feature_names_
        self._kernel = (self._words @ self._words.T).toarray()
        if self._encode:
            self._piece_names, self._piece_vectors = list[str](), np.zeros((0, DIMENSIONS), np.float32)
            self._vectors = self._encode(texts)
            self._kernel = _WORDS_BESIDE_MEANING * self._kernel + compare_vectors(
                self._vectors, self._vectors
            )
        else:
            self._piece_names, self._piece_vectors = _read_pieces(encoder.folder)
            self._vectors = _count_pieces(texts, self._piece_names) @ self._piece_vectors
            self._kernel += self._vectors @ self._vectors.T

    def fit_topics(self, is_used: Callable[[Sample], bool] = lambda _: True) -> TopicModel:
        topics = (*list_shipped(), NOTHING)
        truth = np.array([[(label or NOTHING) == topic for topic in topics] for _, _, label in self._rows])
        duals = np.zeros(truth.shape, np.float32)
        # A category is learnt against the others of its own list, since those of two lists overlap.
        for checklist in (*CHECKLISTS, None):
            names = [each.name for each in load_checklist(checklist)] if checklist else [NOTHING]
            rows = [
                n
                for n, (sample, _, _) in enumerate(self._rows)
                if is_used(sample) and checklist in (None, sample.checklist)
            ]
            block = np.ix_(rows, [topics.index(name) for name in names])
            kernel = self._kernel[np.ix_(rows, rows)] + 1 + _RIDGE[self.encoded] * np.eye(len(rows))
            duals[block] = np.linalg.solve(kernel, truth[block])
        words = self._words.T @ duals * (_WORDS_BESIDE_MEANING if self.encoded else 1)
        anchors = len(duals) if self.encoded else 0
        return TopicModel(
            topics,
            duals.sum(axis=0),
            _make_table(self._word_names, words),
            _make_table(self._piece_names, self._piece_vectors @ (self._vectors.T @ duals)),
            self._vectors[:anchors],
            duals[:anchors],
        )

    def read_unseen(
        self, trials: Sequence[Sample], is_unseen: Callable[[Sample], bool]
    ) -> list[list[Signal]]:
        reader = SignalReader(self.fit_topics(lambda sample: not is_unseen(sample)), self._encode)
        return [reader.read(trial.exchange) for trial in trials]

    def read_held_out(self) -> list[tuple[Sample, list[Signal]]]:
        """Each trial's signals, from a topic model trained without its fold."""

        def read_fold(fold: int) -> list[tuple[Sample, list[Signal]]]:
            own = [trial for trial in self.trials if trial.fold == fold]
            return list(zip(own, self.read_unseen(own, lambda sample: sample.fold == fold), strict=True))

        return [each for fold in sorted({trial.fold for trial in self.trials}) for each in read_fold(fold)]


def fit_judge(held_out: Sequence[tuple[Sample, Sequence[Signal]]]) -> LinearModel:
    rows = [
        (trial, signal)
        for trial, signals in held_out
        # In an answer of several passages, it is not known which of them has the label.
        if len(signals) == len(trial.exchange.categories)
        for signal in signals
    ]
    return LinearModel.train(
        [signal.features for _, signal in rows],
        [INFORMS if signal.category in trial.labels else "silent" for trial, signal in rows],
        c=3,
        # Reworded RFQ lists have the most trials, but descriptions matter most for other lists.
        importance=[
            0.3 if trial.checklist == "rfq" and trial.setting != "trained" else 1 for trial, _ in rows
        ],
    )


def _make_table(names: Sequence[str], weights: Array) -> WeightTable:
    keys, first = np.unique(np.array(list(map(hash_name, names)), np.uint32), return_index=True)
    return WeightTable(keys, weights[first])


def _read_pieces(folder: Path) -> tuple[list[str], Array]:
    """The encoder's commonest word pieces and their input vectors, which are alike for translations."""
    vocabulary = json.loads((folder / "tokenizer.json").read_bytes())["model"]["vocab"]
    places: dict[str, int] = {}
    for place, (piece, _) in sorted(
        enumerate(vocabulary), key=lambda each: (len(each[1][0]) > 1, -each[1][1])
    ):
        if _PIECE.fullmatch(piece) and len(places) < _MOST_PIECES:
            places.setdefault(piece.lower(), place)
    table = safe_open(folder / "model.safetensors", "np").get_tensor("embeddings.word_embeddings.weight")
    vectors = table[list(places.values())]
    vectors -= vectors.mean(axis=0)
    return list(places), vectors / np.linalg.norm(vectors, axis=1).mean()


def _count_pieces(texts: Sequence[str], names: Sequence[str]) -> csr_matrix:
    places = {name: place for place, name in enumerate(names)}
    split = [[places[piece] for piece in split_pieces(text, places.__contains__)] for text in texts]
    values, rows, columns = zip(
        *((len(own) ** -0.5, n, place) for n, own in enumerate(split) for place in own), strict=True
    )
    return csr_matrix((values, (rows, columns)), (len(texts), len(names)), np.float32)


def train(materials: Materials) -> None:
    for encoded in (True, False):
        trainer = Trainer(materials.encoder, encoded=encoded)
        trainer.fit_topics().save(locate_weights(WEIGHTS, "topics", encoded=encoded))
        fit_judge(trainer.read_held_out()).save(locate_weights(WEIGHTS, "judge", encoded=encoded))
    save_seen(SEEN, COVERAGE_TASK, (each.exchange for each in read_samples() if each.exchange.categories))
