"""The small linear classifier that the `local` solvers use, and the text features that they share.

Training needs scikit-learn; predicting needs only NumPy. Feature names are hashed, so a saved model holds no
vocabulary, and therefore no name or address from the text that it was trained on.
"""

import re
import unicodedata
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lore_pipelines.llm.weights import AS_DIFFERENCES, AS_FLOAT16, Array

Features = Mapping[str, float]
Probabilities = Mapping[str, float]
"""The probability of each label."""

_BUCKETS = 2**18
_TOKEN = re.compile(r"[\u3400-\u9fff]|[^\W\d_\u3400-\u9fff]+(?:'[a-z]+)?|\d+|[?!+]")
_SCORE_SCALES = np.geomspace(0.2, 5, 81)


def _split_words(text: str) -> list[str]:
    words = _TOKEN.findall(unicodedata.normalize("NFKC", text).lower())
    return ["0" if word.isdigit() else word for word in words]


def extract_word_features(text: str, prefix: str = "", norm: float = 1) -> dict[str, float]:
    """Returns a feature for each word and pair of adjacent words. A Chinese character counts as a word.

    The values are scaled so that the vector's Euclidean length is `norm`.
    """
    words = _split_words(text)
    terms = dict.fromkeys([*words, *(f"{first} {second}" for first, second in pairwise(words))])
    return {f"{prefix}:{term}": norm * len(terms) ** -0.5 for term in terms}


def extract_character_features(text: str, prefix: str = "", norm: float = 1) -> dict[str, float]:
    """Returns the character 3- to 5-grams of each word, which its inflections and misspellings share."""
    ngrams = dict.fromkeys(
        word[start : start + size]
        for word in map(" {} ".format, dict.fromkeys(_split_words(text)))
        for size in (3, 4, 5)
        for start in range(len(word) - size + 1)
    )
    return {f"{prefix}~{ngram}": norm * len(ngrams) ** -0.5 for ngram in ngrams}


def extract_vector_features(vector: Array, prefix: str = "", norm: float = 1) -> dict[str, float]:
    """Returns a feature for each dimension of one of the encoder's vectors."""
    return dict(zip(_name_dimensions(prefix, len(vector)), (vector * norm).tolist(), strict=True))


@cache
def _name_dimensions(prefix: str, count: int) -> list[str]:
    return [f"{prefix}#{dimension}" for dimension in range(count)]


def hash_name(name: str) -> int:
    return zlib.crc32(name.encode(errors="replace"))


def _hash_features(features: Features) -> tuple[NDArray[np.intp], Array]:
    buckets = [hash_name(name) % _BUCKETS for name in features]
    return np.array(buckets, dtype=np.intp), np.array(list(features.values()), dtype=np.float32)


@dataclass(frozen=True)
class LinearModel:
    """A multinomial logistic regression over hashed features."""

    labels: tuple[str, ...]
    buckets: NDArray[np.uint32] = field(metadata=AS_DIFFERENCES)
    """The hash buckets that have weights, in ascending order."""
    weights: Array = field(metadata=AS_FLOAT16)
    """A row for each of `buckets`, and a column for each label."""
    bias: Array

    @cached_property
    def _weights_by_bucket(self) -> Array:
        table = np.zeros((_BUCKETS, len(self.labels)), dtype=np.float32)
        table[self.buckets] = self.weights
        return table

    def predict(self, features: Features) -> dict[str, float]:
        """Returns the probability of each label."""
        buckets, values = _hash_features(features)
        scores = values @ self._weights_by_bucket[buckets] + self.bias
        return dict(zip(self.labels, to_probabilities(scores).tolist(), strict=True))

    @classmethod
    def train(
        cls,
        examples: Sequence[Features],
        labels: Sequence[str],
        *,
        c: float = 10.0,
        sample_weight: Sequence[float] | None = None,
        min_examples: int = 1,
    ) -> Self:
        """Fits a model. `c` is the inverse of the regularisation strength, as in scikit-learn.

        Features that occur in fewer than `min_examples` examples are left out.
        """
        from scipy.sparse import csr_matrix
        from sklearn.linear_model import LogisticRegression

        buckets, values = zip(*map(_hash_features, examples), strict=True)
        used, columns = np.unique(np.concatenate(buckets), return_inverse=True)
        rows = np.repeat(np.arange(len(examples)), [len(row) for row in buckets])
        matrix = csr_matrix((np.concatenate(values), (rows, columns)), shape=(len(examples), len(used)))
        is_common = np.bincount(columns) >= min_examples
        fit = LogisticRegression(C=c, max_iter=2000).fit(matrix[:, is_common], labels, sample_weight)
        # With two labels, scikit-learn gives only the second label's scores. The first label's are zero.
        missing = len(fit.classes_) - len(fit.intercept_)
        weights = np.pad(fit.coef_.T, ((0, 0), (missing, 0))).astype(np.float32)
        bias = np.pad(fit.intercept_, (missing, 0)).astype(np.float32)
        return cls(tuple(map(str, fit.classes_)), used[is_common].astype(np.uint32), weights, bias)

    def scale_scores(self, factor: float) -> Self:
        """Returns a model that gives the same answers, with more confidence if the factor is above 1."""
        return replace(self, weights=self.weights * np.float32(factor), bias=self.bias * np.float32(factor))

    def prune(self, min_weight: float = 1e-3) -> Self:
        """Returns the model without the features whose weights are all tiny, so that its file is smaller."""
        is_kept = np.abs(self.weights).max(axis=1) > min_weight
        return replace(self, buckets=self.buckets[is_kept], weights=self.weights[is_kept])


def to_probabilities(scores: Array) -> Array:
    """Returns the softmax of each row of scores."""
    probabilities: Array = np.exp(scores - scores.max(axis=-1, keepdims=True))
    probabilities /= probabilities.sum(axis=-1, keepdims=True)
    return probabilities


def fit_score_scale(held_out: Sequence[Probabilities], labels: Sequence[str]) -> float:
    """Returns the factor on a model's scores that makes the true labels likeliest (temperature scaling)."""
    names = sorted({*labels, *(name for prediction in held_out for name in prediction)})
    scores = np.log([[max(prediction.get(name, 0), 1e-9) for name in names] for prediction in held_out])
    true = scores[np.arange(len(labels)), [names.index(label) for label in labels]]
    losses = [np.mean(np.log(np.exp(scores * scale).sum(axis=1)) - true * scale) for scale in _SCORE_SCALES]
    return float(_SCORE_SCALES[np.argmin(losses)])
