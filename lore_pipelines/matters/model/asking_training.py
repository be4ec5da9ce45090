"""Trains the models of which sentences ask for something, and which promise something."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from lore_pipelines.errors import UsageError
from lore_pipelines.llm.cross_validation import train_per_fold
from lore_pipelines.llm.linear import hash_name
from lore_pipelines.llm.training import EXAMPLES, TrainingData
from lore_pipelines.llm.weights import save_weights
from lore_pipelines.matters.model.asking import PROMISE_WEIGHTS, REQUEST_WEIGHTS, AskingModel, SentenceModel
from lore_pipelines.matters.model.asking_features import (
    FORMULA,
    FeatureGroups,
    extract_asking_features,
    split_classified,
)

REQUEST_SHARE = 0.3
"""The share of requests for which 0.5 is the best threshold. Mail has fewer than the public file's 47%."""

_FOLDS = 5
_NEAR_DUPLICATE = 0.6
_WRITTEN_WEIGHT = 1.5
_MIN_WEIGHT = 0.02
_REAL_LABELS = {"Yes": True, "No": False}
_WRITTEN_LABELS = {
    "request": (True, False),
    "promise": (False, True),
    "both": (True, True),
    "neither": (False, False),
}


@dataclass(frozen=True)
class LabelledSentence:
    text: str
    asks: bool
    promises: bool
    is_real: bool = False

    @cached_property
    def features(self) -> FeatureGroups:
        return extract_asking_features(self.text)


def train_asking(data: TrainingData, output: Path) -> None:
    real = read_real_sentences(data.locate_public("requests-train.tsv"), data.examples_folder)
    model = train_asking_model([*real, *read_written_sentences(data.examples_folder / "asking")])
    save_weights(output, REQUEST_WEIGHTS, model.requests)
    save_weights(output, PROMISE_WEIGHTS, model.promises)


def read_real_sentences(path: Path, examples_folder: Path = EXAMPLES) -> list[LabelledSentence]:
    """Reads the public file. People labelled its requests; `promises.txt` has the line of each promise."""
    promises = set(map(int, (examples_folder / "asking" / "promises.txt").read_bytes().split()))
    return [
        LabelledSentence(text, _REAL_LABELS[label], number in promises, is_real=True)
        for number, label, text in _read_rows(path, list(_REAL_LABELS))
    ]


def read_written_sentences(folder: Path) -> list[LabelledSentence]:
    return [
        LabelledSentence(text, *_WRITTEN_LABELS[label])
        for path in sorted(folder.glob("*.tsv"))
        for _, label, text in _read_rows(path, list(_WRITTEN_LABELS))
    ]


def _read_rows(path: Path, labels: list[str]) -> list[tuple[int, str, str]]:
    rows = []
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        label, _, text = line.decode(errors="replace").partition("\t")
        if label in labels and text:
            rows.append((number, label, text))
        elif line.strip():
            raise UsageError(
                f"{path.name} line {number} is not a label, a tab and a sentence",
                f"The labels are {', '.join(labels)}.",
            )
    return rows


def assign_sentence_folds(sentences: Sequence[LabelledSentence]) -> list[int]:
    """Returns each sentence's fold. Sentences that share most of their rarer words are in the same fold."""
    words = [split_classified(each.text)[0] for each in sentences]
    vectors = TfidfVectorizer(analyzer=list, binary=True).fit_transform(words)
    _, groups = connected_components(vectors @ vectors.T >= _NEAR_DUPLICATE)
    return [int(group) % _FOLDS for group in groups]


def train_asking_model(sentences: Sequence[LabelledSentence]) -> AskingModel:
    """Trains both models, and calibrates each on sentences that are held out in turn."""
    # The public file counts "Please find attached" as a request, and Lore does not.
    sentences = [
        each for each in sentences if not (each.is_real and FORMULA in split_classified(each.text)[0])
    ]
    folds = assign_sentence_folds(sentences)
    asks = np.array([each.asks for each in sentences])
    promises = np.array([each.promises for each in sentences])
    real = np.array([each.is_real for each in sentences])
    return AskingModel(
        _train(sentences, asks, folds, real * weigh_to_share(asks[real].mean(), asks)),
        _train(sentences, promises, folds, np.ones(len(sentences))),
    )


def weigh_to_share(share: float, asks: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Returns weights under which the requests are `REQUEST_SHARE` of the sentences instead of `share`."""
    return np.where(asks, REQUEST_SHARE / share, (1 - REQUEST_SHARE) / (1 - share))


def _train(
    sentences: Sequence[LabelledSentence],
    labels: NDArray[np.bool_],
    folds: list[int],
    calibration_weights: NDArray[np.float64],
) -> SentenceModel:
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(
        {hash_name(name): value for names, value in each.features for name in names} for each in sentences
    )
    hashes = np.array(vectorizer.feature_names_, np.uint32)
    sample_weight = np.array([1 if each.is_real else _WRITTEN_WEIGHT for each in sentences])

    def fit(rows: list[int]) -> SentenceModel:
        inputs, is_yes = matrix[rows], labels[rows]
        yes, no = (inputs[side].getnnz(axis=0) + 1 for side in (is_yes, ~is_yes))
        # A feature that naive Bayes finds telling is regularised less (Wang and Manning's NBSVM).
        scale = 0.2 + 0.7 * np.abs(np.log(yes / yes.sum() / (no / no.sum())))
        # A feature of only one sentence seldom occurs again.
        kept = np.flatnonzero(yes + no > 3)
        scaled = inputs[:, kept].multiply(scale[kept]).tocsr()
        regression = LogisticRegression(C=5, tol=1e-5, max_iter=1000).fit(scaled, is_yes, sample_weight[rows])
        weights = (regression.coef_[0] * scale[kept]).astype(np.float32)
        large = np.abs(weights) > _MIN_WEIGHT
        return SentenceModel(hashes[kept][large], weights[large], float(regression.intercept_[0]))

    rows = list(range(len(sentences)))
    models = train_per_fold(rows, folds, fit)
    held_out = [
        models[fold].compute_log_odds(each.features) for each, fold in zip(sentences, folds, strict=True)
    ]
    return _calibrate(fit(rows), np.array(held_out), labels, calibration_weights)


def _calibrate(
    model: SentenceModel,
    held_out: NDArray[np.float64],
    labels: NDArray[np.bool_],
    weights: NDArray[np.float64],
) -> SentenceModel:
    """Fits the scores to the held-out labels (Platt scaling), then moves the best threshold for F1 to 0.5."""
    platt = LogisticRegression(C=100).fit(held_out[:, None], labels, weights)
    slope, offset = float(platt.coef_[0, 0]), float(platt.intercept_[0])
    order = np.argsort(-held_out)
    f1 = 2 * np.cumsum((weights * labels)[order]) / (np.cumsum(weights[order]) + weights @ labels)
    # For true probabilities the best threshold is half of the best F1, which is less noisy than the peak.
    threshold = float(f1.max()) / 2
    shift = offset - float(np.log(threshold / (1 - threshold)))
    return replace(model, weights=model.weights * np.float32(slope), bias=model.bias * slope + shift)
