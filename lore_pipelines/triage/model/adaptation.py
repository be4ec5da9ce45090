"""Trains a model on one project's labelled issues, and combines its predictions with the shipped model's."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import hstack
from scipy.special import log_softmax, softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from lore_pipelines.tracker.prose import to_prose
from lore_pipelines.triage.boilerplate import drop_hidden
from lore_pipelines.triage.enums import ItemType
from lore_pipelines.triage.model.schema import Submission, TypeProbabilities
from lore_pipelines.triage.tokenizer import CJK

_MIN_EXAMPLES_PER_TYPE = 3
_MAX_EXAMPLES_PER_TYPE = 1000
_MAX_TERMS = 30_000
_BATCH_SIZE = 500
_WORD = rf"[{CJK}]|[^\W_{CJK}]+(?:'\w+)?|[?？!\[\]:]"
_WORDS = {"token_pattern": _WORD, "ngram_range": (1, 2)}
_LETTERS = {"analyzer": "char_wb", "ngram_range": (2, 4)}
_VIEWS = (
    ("title", 0.4, _WORDS),
    ("title", 0.6, _LETTERS),
    ("body", 1, _WORDS),
    ("prose", 0.7, _WORDS),
    ("opening", 0.5, _WORDS),
)
"""Each group of TF-IDF features: the part of an issue that it reads, its weight, and its kind of term."""
_SIBLINGS = {ItemType.QUESTION: ItemType.SUPPORT, ItemType.SUPPORT: ItemType.QUESTION}
_LABELS_AT_MIDDLE_CAP = 100


@dataclass(frozen=True)
class Case:
    submission: Submission
    probabilities: TypeProbabilities
    """The shipped model's probability of each type."""


def adapt(known: Sequence[tuple[Case, ItemType]], unknown: Sequence[Case]) -> list[TypeProbabilities] | None:
    """Returns the type probabilities of each unknown case, or None unless two types have enough examples.

    `known` must list the newest first, because only the first examples of each type are used. A type that the
    project has not labelled keeps the probability that the shipped model gave it.
    """
    examples = _choose_examples(known)
    types = sorted({item_type for _, item_type in examples})
    if len(types) < 2 or not unknown:
        return None
    cases, labels = [case for case, _ in examples], np.array([types.index(each) for _, each in examples])
    vectoriser = _Vectoriser([case.submission for case in cases])
    if not vectoriser.views:
        return None
    matrix = hstack(vectoriser.training_matrices).tocsr()
    # With this many features the default solver takes three times as long, and hundreds of megabytes.
    model = LogisticRegression(C=10, class_weight="balanced", solver="newton-cg")
    folds = StratifiedKFold(_MIN_EXAMPLES_PER_TYPE, shuffle=True, random_state=0)
    held_out = cross_val_predict(model, matrix, labels, cv=folds, method="predict_log_proba")
    project_weight, shipped_weight = _choose_weights(held_out, np.log(_tabulate(cases, types)), labels)
    model.fit(matrix, labels)

    adapted: list[TypeProbabilities] = []
    for start in range(0, len(unknown), _BATCH_SIZE):
        batch = unknown[start : start + _BATCH_SIZE]
        project = model.predict_log_proba(vectoriser.transform([each.submission for each in batch]))
        shipped = _tabulate(batch, types)
        shares = softmax(project_weight * project + shipped_weight * np.log(shipped), axis=1)
        combined = shares * shipped.sum(axis=1, keepdims=True)
        adapted += [
            _merge_siblings(case.probabilities, types) | dict(zip(types, row, strict=True))
            for case, row in zip(batch, combined.tolist(), strict=True)
        ]
    return adapted


def _choose_examples(known: Sequence[tuple[Case, ItemType]]) -> list[tuple[Case, ItemType]]:
    totals, taken, chosen = Counter(item_type for _, item_type in known), Counter[ItemType](), []
    for case, item_type in known:
        taken[item_type] += 1
        if totals[item_type] >= _MIN_EXAMPLES_PER_TYPE and taken[item_type] <= _MAX_EXAMPLES_PER_TYPE:
            chosen.append((case, item_type))
    return chosen


def _merge_siblings(probabilities: TypeProbabilities, types: Sequence[ItemType]) -> dict[ItemType, float]:
    """Merges `question` and `support` if the project labels only one of them, since it then means both."""
    merged = dict(probabilities)
    for kept, other in _SIBLINGS.items():
        if kept in types and other not in types and other in merged:
            merged[kept] += merged.pop(other)
    return merged


def _tabulate(cases: Sequence[Case], types: Sequence[ItemType]) -> NDArray[np.float64]:
    """Returns the shipped model's probabilities, with a row for each case and a column for each type."""
    merged = (_merge_siblings(case.probabilities, types) for case in cases)
    return np.array([[max(probabilities.get(each, 0), 1e-4) for each in types] for probabilities in merged])


def _choose_weights(
    project: NDArray[np.float64], shipped: NDArray[np.float64], labels: NDArray[np.intp]
) -> tuple[float, float]:
    """Returns the weights of the project's model and the shipped one that best predict held-out labels.

    The shipped model's weight is capped, because that model may have been trained on these very issues. The
    cap falls as the number of labels grows.
    """
    cap = 0.5 + 0.5 * _LABELS_AT_MIDDLE_CAP / (_LABELS_AT_MIDDLE_CAP + len(labels))

    def measure(weights: tuple[float, float]) -> float:
        log_probabilities = log_softmax(weights[0] * project + weights[1] * shipped, axis=1)
        return float(log_probabilities[np.arange(len(labels)), labels].mean())

    return max(product((1.0, 1.3, 2.0), (cap, cap / 2, cap / 5)), key=measure)


class _Vectoriser:
    """TF-IDF features of an issue's title and body.

    Unlike the shipped model's features, they include template text, because the template that an author chose
    is the best clue to the type.
    """

    def __init__(self, submissions: Sequence[Submission]) -> None:
        self.views: list[tuple[str, float, Any]] = []
        self.training_matrices: list[Any] = []
        texts = _split_parts(submissions)
        for part, weight, terms in _VIEWS:
            view = TfidfVectorizer(binary=True, min_df=2, max_features=_MAX_TERMS, **terms)
            # Fitting fails if no term occurs in two texts, as when no issue has a body.
            with suppress(ValueError):
                self.training_matrices.append(view.fit_transform(texts[part]) * weight)
                self.views.append((part, weight, view))

    def transform(self, submissions: Sequence[Submission]) -> Any:
        texts = _split_parts(submissions)
        return hstack([view.transform(texts[part]) * weight for part, weight, view in self.views]).tocsr()


def _split_parts(submissions: Sequence[Submission]) -> dict[str, list[str]]:
    return {
        "title": [each.title for each in submissions],
        "body": [each.body[:4000] for each in submissions],
        "prose": [to_prose(each.text)[:1200] for each in submissions],
        "opening": [drop_hidden(each.body)[:250] for each in submissions],
    }
