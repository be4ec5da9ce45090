"""Trains a model on one project's labelled issues, and weighs its predictions against the shipped model's."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import hstack
from scipy.special import log_softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from lore_pipelines.triage.enums import ItemType
from lore_pipelines.triage.model.project_model import VIEWS, Case, ProjectModel, tabulate
from lore_pipelines.triage.records import TYPE_TERMS, TypeModel, TypeTerm

_MIN_EXAMPLES_PER_TYPE = 3
_MAX_EXAMPLES_PER_TYPE = 1000
_MAX_TERMS = 30_000
_LABELS_AT_MIDDLE_CAP = 100


def train_project_model(project: str, known: Sequence[tuple[Case, ItemType]]) -> ProjectModel | None:
    """Returns None unless two types have enough examples.

    `known` must list the newest first, because only the first examples of each type are used.
    """
    examples = _choose_examples(known)
    types = sorted({item_type for _, item_type in examples})
    if len(types) < 2:
        return None
    cases, labels = [case for case, _ in examples], np.array([types.index(each) for _, each in examples])
    matrices, terms = [], []
    for view in VIEWS:
        vectoriser = TfidfVectorizer(analyzer=view.list_terms, binary=True, min_df=2, max_features=_MAX_TERMS)
        # Fitting fails if no term occurs in two texts, as when no issue has a body.
        with suppress(ValueError):
            matrices.append(vectoriser.fit_transform([case.submission for case in cases]) * view.weight)
            found = zip(vectoriser.get_feature_names_out(), vectoriser.idf_.tolist(), strict=True)
            terms += [(view.name, term, idf) for term, idf in found]
    if not matrices:
        return None
    matrix = hstack(matrices).tocsr()
    # With this many features the default solver takes three times as long, and hundreds of megabytes.
    model = LogisticRegression(C=10, class_weight="balanced", solver="newton-cg")
    folds = StratifiedKFold(_MIN_EXAMPLES_PER_TYPE, shuffle=True, random_state=0)
    held_out = cross_val_predict(model, matrix, labels, cv=folds, method="predict_log_proba")
    project_weight, shipped_weight = _choose_weights(held_out, np.log(tabulate(cases, types)), labels)
    model.fit(matrix, labels)
    weights = project_weight * np.column_stack([model.intercept_, model.coef_])
    if len(types) == 2:
        # With two types, scikit-learn gives only the second one's weights, relative to the first.
        weights = np.vstack([np.zeros_like(weights), weights])
    intercepts, *by_term = map(tuple, weights.T.tolist())
    rows = [TypeTerm(project, *term, own) for term, own in zip(terms, by_term, strict=True)]
    return ProjectModel(
        TypeModel(project, tuple(types), intercepts, shipped_weight), TYPE_TERMS.to_arrow(rows)
    )


def _choose_examples(known: Sequence[tuple[Case, ItemType]]) -> list[tuple[Case, ItemType]]:
    totals, taken, chosen = Counter(item_type for _, item_type in known), Counter[ItemType](), []
    for case, item_type in known:
        taken[item_type] += 1
        if totals[item_type] >= _MIN_EXAMPLES_PER_TYPE and taken[item_type] <= _MAX_EXAMPLES_PER_TYPE:
            chosen.append((case, item_type))
    return chosen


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
