"""Trains a model on a project's labelled items, and joins its odds with the shipped model's."""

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
from lore_pipelines.triage.model.schema import Submission, TypeOdds
from lore_pipelines.triage.tokenizer import CJK

_FEWEST_OF_A_TYPE = 3
_MOST_OF_A_TYPE = 1000
_MOST_TERMS = 30_000
_AT_ONCE = 500
_WORD = rf"[{CJK}]|[^\W_{CJK}]+(?:'\w+)?|[?？!\[\]:]"
_WORDS = {"token_pattern": _WORD, "ngram_range": (1, 2)}
_LETTERS = {"analyzer": "char_wb", "ngram_range": (2, 4)}
_SIBLINGS = {ItemType.QUESTION: ItemType.SUPPORT, ItemType.SUPPORT: ItemType.QUESTION}
_LABELS_FOR_EQUAL_SAY = 100


@dataclass(frozen=True)
class Case:
    submission: Submission
    odds: TypeOdds
    """The shipped model's."""


def adapt(known: Sequence[tuple[Case, ItemType]], unknown: Sequence[Case]) -> list[TypeOdds] | None:
    """The odds of each unknown case; None unless two types have enough examples. The newest come first.

    A type that the project has not labelled keeps the share that the shipped model gave it.
    """
    examples = _choose_examples(known)
    types = sorted({item_type for _, item_type in examples})
    if len(types) < 2 or not unknown:
        return None
    cases, truth = [case for case, _ in examples], np.array([types.index(each) for _, each in examples])
    vectoriser = _Vectoriser([case.submission for case in cases])
    if not vectoriser.views:
        return None
    matrix = hstack(vectoriser.learnt).tocsr()
    # With this many features the default solver takes three times as long, and hundreds of megabytes.
    model = LogisticRegression(C=10, class_weight="balanced", solver="newton-cg")
    folds = StratifiedKFold(_FEWEST_OF_A_TYPE, shuffle=True, random_state=0)
    held_out = cross_val_predict(model, matrix, truth, cv=folds, method="predict_log_proba")
    own_say, shipped_say = _choose_say(held_out, np.log(_tabulate(cases, types)), truth)
    model.fit(matrix, truth)

    found: list[TypeOdds] = []
    for start in range(0, len(unknown), _AT_ONCE):
        part = unknown[start : start + _AT_ONCE]
        own, shipped = (
            model.predict_log_proba(vectoriser.transform([each.submission for each in part])),
            _tabulate(part, types),
        )
        joined = softmax(own_say * own + shipped_say * np.log(shipped), axis=1) * shipped.sum(
            axis=1, keepdims=True
        )
        found += [
            _fold(case.odds, types) | dict(zip(types, row, strict=True))
            for case, row in zip(part, joined.tolist(), strict=True)
        ]
    return found


def _choose_examples(known: Sequence[tuple[Case, ItemType]]) -> list[tuple[Case, ItemType]]:
    totals, taken, chosen = Counter(item_type for _, item_type in known), Counter[ItemType](), []
    for case, item_type in known:
        taken[item_type] += 1
        if totals[item_type] >= _FEWEST_OF_A_TYPE and taken[item_type] <= _MOST_OF_A_TYPE:
            chosen.append((case, item_type))
    return chosen


def _fold(odds: TypeOdds, types: Sequence[ItemType]) -> dict[ItemType, float]:
    """A project that labels only one of `question` and `support` means both by it."""
    folded = dict(odds)
    for kept, other in _SIBLINGS.items():
        if kept in types and other not in types and other in folded:
            folded[kept] += folded.pop(other)
    return folded


def _tabulate(cases: Sequence[Case], types: Sequence[ItemType]) -> NDArray[np.float64]:
    folded = (_fold(case.odds, types) for case in cases)
    return np.array([[max(odds.get(each, 0), 1e-4) for each in types] for odds in folded])


def _choose_say(
    own: NDArray[np.float64], shipped: NDArray[np.float64], truth: NDArray[np.intp]
) -> tuple[float, float]:
    """The two models' weights that best foretell held-out labels.

    The shipped model's is capped, lower as labels grow, because it may have been trained on these very items.
    """
    most = 0.5 + 0.5 * _LABELS_FOR_EQUAL_SAY / (_LABELS_FOR_EQUAL_SAY + len(truth))

    def measure(says: tuple[float, float]) -> float:
        return float(
            log_softmax(says[0] * own + says[1] * shipped, axis=1)[np.arange(len(truth)), truth].mean()
        )

    return max(product((1.0, 1.3, 2.0), (most, most / 2, most / 5)), key=measure)


class _Vectoriser:
    """Unlike the shipped model it reads the templates too: which one an author chose is the best of clues."""

    def __init__(self, submissions: Sequence[Submission]) -> None:
        self.views: list[tuple[int, float, Any]] = []
        self.learnt: list[Any] = []
        texts = list(zip(*map(self._split, submissions), strict=True))
        for part, weight, terms in [
            (0, 0.4, _WORDS),
            (0, 0.6, _LETTERS),
            (1, 1, _WORDS),
            (2, 0.7, _WORDS),
            (3, 0.5, _WORDS),
        ]:
            view = TfidfVectorizer(binary=True, min_df=2, max_features=_MOST_TERMS, **terms)
            # It fails if no term is in two of them, as when no item has a body.
            with suppress(ValueError):
                self.learnt.append(view.fit_transform(texts[part]) * weight)
                self.views.append((part, weight, view))

    def transform(self, submissions: Sequence[Submission]) -> Any:
        texts = list(zip(*map(self._split, submissions), strict=True))
        return hstack([view.transform(texts[part]) * weight for part, weight, view in self.views]).tocsr()

    @staticmethod
    def _split(submission: Submission) -> tuple[str, ...]:
        body = submission.body
        return submission.title, body[:4000], to_prose(submission.text)[:1200], drop_hidden(body)[:250]
