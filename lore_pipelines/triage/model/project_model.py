"""A type model that was trained on one project's labelled issues. Applying it needs no scikit-learn."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from lore_pipelines.storage.arrow_rows import keep_rows
from lore_pipelines.tracker.prose import to_prose
from lore_pipelines.triage.boilerplate import drop_hidden
from lore_pipelines.triage.enums import ItemType
from lore_pipelines.triage.model.schema import Submission, TypeProbabilities
from lore_pipelines.triage.records import TypeModel
from lore_pipelines.triage.tokenizer import CJK

_BATCH_SIZE = 500
_WORD = re.compile(rf"[{CJK}]|[^\W_{CJK}]+(?:'\w+)?|[?？!\[\]:]")
_SIBLINGS = {ItemType.QUESTION: ItemType.SUPPORT, ItemType.SUPPORT: ItemType.QUESTION}


def _list_words(text: str) -> list[str]:
    """Returns a text's words, and its pairs of words."""
    words = _WORD.findall(text.lower())
    return [*words, *map(" ".join, pairwise(words))]


def _list_letters(text: str) -> list[str]:
    """Returns the runs of two to four letters in each word, counting the spaces around it."""
    words = (f" {word} " for word in text.lower().split())
    return [
        word[at : at + size] for word in words for size in (2, 3, 4) for at in range(len(word) - size + 1)
    ]


@dataclass(frozen=True)
class View:
    """A group of TF-IDF features.

    Unlike the shipped model's features, they include template text, because the template that an author chose
    is the best clue to the type.
    """

    name: str
    weight: float
    list_terms: Callable[[Submission], list[str]]


VIEWS = (
    View("title", 0.4, lambda issue: _list_words(issue.title)),
    View("title_letters", 0.6, lambda issue: _list_letters(issue.title)),
    View("body", 1, lambda issue: _list_words(issue.body[:4000])),
    View("prose", 0.7, lambda issue: _list_words(to_prose(issue.text)[:1200])),
    View("opening", 0.5, lambda issue: _list_words(drop_hidden(issue.body)[:250])),
)


@dataclass(frozen=True)
class Case:
    submission: Submission
    probabilities: TypeProbabilities
    """The shipped model's probability of each type."""


@dataclass(frozen=True)
class ProjectModel:
    summary: TypeModel
    terms: pa.Table
    """The model's rows of the table `intent_terms`."""

    def predict(self, cases: Sequence[Case]) -> list[TypeProbabilities]:
        """A type that the project has not labelled keeps the probability that the shipped model gave it."""
        types, adapted = self.summary.types, list[TypeProbabilities]()
        for start in range(0, len(cases), _BATCH_SIZE):
            batch = cases[start : start + _BATCH_SIZE]
            shipped = tabulate(batch, types)
            scores = self.summary.shipped_weight * np.log(shipped) + self.summary.intercepts
            scores += sum(self._score(view, batch) for view in VIEWS)
            odds = np.exp(scores - scores.max(axis=1, keepdims=True))
            combined = odds / odds.sum(axis=1, keepdims=True) * shipped.sum(axis=1, keepdims=True)
            adapted += [
                _merge_siblings(case.probabilities, types) | dict(zip(types, row, strict=True))
                for case, row in zip(batch, combined.tolist(), strict=True)
            ]
        return adapted

    def _score(self, view: View, cases: Sequence[Case]) -> NDArray[np.float64]:
        """Returns what one view adds to the score of each case and type."""
        found = [set(view.list_terms(case.submission)) for case in cases]
        known = keep_rows(keep_rows(self.terms, "term", set().union(*found)), "view", [view.name])
        rows = {term: row for row, term in enumerate(known["term"].to_pylist())}
        idf, scores = known["idf"].to_numpy(), np.zeros((len(cases), len(self.summary.types)))
        weights = compute.list_flatten(known["weights"]).to_numpy().reshape(-1, scores.shape[1])
        for position, terms in enumerate(found):
            if own := sorted(rows[term] for term in terms if term in rows):
                scores[position] = view.weight * idf[own] / np.linalg.norm(idf[own]) @ weights[own]
        return scores


def _merge_siblings(probabilities: TypeProbabilities, types: Sequence[ItemType]) -> dict[ItemType, float]:
    """Merges `question` and `support` if the project labels only one of them, since it then means both."""
    merged = dict(probabilities)
    for kept, other in _SIBLINGS.items():
        if kept in types and other not in types and other in merged:
            merged[kept] += merged.pop(other)
    return merged


def tabulate(cases: Sequence[Case], types: Sequence[ItemType]) -> NDArray[np.float64]:
    """Returns the shipped model's probabilities, with a row for each case and a column for each type."""
    merged = (_merge_siblings(case.probabilities, types) for case in cases)
    return np.array([[max(probabilities.get(each, 0), 1e-4) for each in types] for probabilities in merged])
