"""Predicts a message's Matter Type, or that the message is irrelevant.

`Classifier` is shipped. `UserModel` is trained on the user's corrections and approvals, and adjusts it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lore_pipelines.llm.encoder.embeddings import Encoder
from lore_pipelines.llm.linear import to_probabilities
from lore_pipelines.llm.weights import AS_FLOAT16, Array
from lore_pipelines.matters.model.features import WORD, encode_mails, extract_features
from lore_pipelines.matters.model.schema import IRRELEVANT, LABELS, MailToRead, UserExample

USER_MODEL_VERSION = 1
"""Increase this when `UserModel.train` changes, so that no home uses the one that it has kept."""

_CERTAIN, _CERTAINLY_IRRELEVANT = 0.97, 0.85
_CORRECTION_WEIGHT, _APPROVAL_WEIGHT = 3000.0, 200.0
"""The sample weights of a correction and of an approval."""
_MIN_PROBABILITY = 1e-3
"""Added to every shipped probability, so that the user's examples can always overturn the shipped answer."""
_SENDER_WEIGHT = 0.2


def find_uncertain(scores: Array) -> NDArray[np.intp]:
    """Returns the rows for which the words leave enough doubt to be worth the encoder's time."""
    probabilities = to_probabilities(scores)
    best, irrelevant = probabilities.max(axis=1), probabilities[:, LABELS.index(IRRELEVANT)]
    return np.flatnonzero((best < _CERTAIN) & (irrelevant < _CERTAINLY_IRRELEVANT))


@dataclass(frozen=True)
class Classifier:
    """A linear model over a message's features and its encoder vector. Scores are in `LABELS` order."""

    feature_names: tuple[str, ...]
    rarity: Array = field(metadata=AS_FLOAT16)
    """Each feature's rarity, from 0 if every training example has it to 1 if none does."""
    weights: Array = field(metadata=AS_FLOAT16)
    """A row for each feature, and a last row for the bias."""
    encoder_weights: Array = field(metadata=AS_FLOAT16)
    """A row that scales the word scores, a row for each dimension of the vector, and a row for the bias.

    It has no rows in the model that is shipped for use without the encoder.
    """
    digest: str = ""
    """A hash of the training examples and features, by which a test notices that the weights are stale."""

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.feature_names)}

    def get_rarity(self, name: str) -> float:
        return float(self.rarity[self._rows[name]]) if name in self._rows else 1.0

    def score_words(self, features: Mapping[str, float]) -> Array:
        known = {self._rows[name]: value for name, value in features.items() if name in self._rows}
        scores: Array = np.array(list(known.values()), np.float32) @ self.weights[list(known)]
        scores += self.weights[-1]
        return scores

    def add_encoder_scores(self, scores: Array, vectors: Array) -> Array:
        weights = self.encoder_weights
        combined: Array = scores * weights[0] + vectors @ weights[1:-1] + weights[-1]
        return combined

    def score(self, mails: Sequence[MailToRead], encoder: Encoder | None) -> Array:
        """Returns a row of scores for each message. Only those that the words leave in doubt are encoded."""
        rows = [self.score_words(extract_features(mail)) for mail in mails]
        scores = np.array(rows, np.float32).reshape(len(mails), len(LABELS))
        if encoder and len(uncertain := find_uncertain(scores)):
            vectors = encode_mails([mails[row] for row in uncertain], encoder)
            scores[uncertain] = self.add_encoder_scores(scores[uncertain], vectors)
        return scores


@dataclass(frozen=True)
class UserModel:
    """Adds to the shipped scores. It relies on rare words, so it affects only mail like its examples."""

    feature_names: tuple[str, ...]
    weights: Array

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.feature_names)}

    def apply(self, mail: MailToRead, scores: Array, classifier: Classifier) -> Array:
        features = _extract_user_features(mail, classifier)
        known = {self._rows[name]: value for name, value in features.items() if name in self._rows}
        shift: Array = np.array(list(known.values()), np.float32) @ self.weights[list(known)]
        return _soften(scores) + shift

    @classmethod
    def train(cls, examples: Sequence[UserExample], classifier: Classifier, encoder: Encoder | None) -> Self:
        """Fits a logistic regression that starts from the shipped scores and is regularised towards them."""
        from scipy.optimize import minimize
        from sklearn.feature_extraction import DictVectorizer

        mails = [example.mail for example in examples]
        vectorizer = DictVectorizer()
        matrix = vectorizer.fit_transform([_extract_user_features(mail, classifier) for mail in mails])
        start = _soften(classifier.score(mails, encoder))
        allowed = np.array([[label in example.labels for label in LABELS] for example in examples])
        sample_weight = np.array(
            [_CORRECTION_WEIGHT if example.is_correction else _APPROVAL_WEIGHT for example in examples]
        )

        def measure_loss(flat: Array) -> tuple[float, Array]:
            probabilities = to_probabilities(start + matrix @ flat.reshape(-1, len(LABELS)))
            correct = (probabilities * allowed).sum(axis=1, keepdims=True) + 1e-12
            errors = probabilities - probabilities * allowed / correct
            gradient = matrix.T @ (sample_weight[:, None] * errors)
            return flat @ flat / 2 - sample_weight @ np.log(correct[:, 0]), flat + gradient.ravel()

        zeros = np.zeros(matrix.shape[1] * len(LABELS))
        fit = minimize(measure_loss, zeros, jac=True, method="L-BFGS-B", options={"maxiter": 40})
        return cls(tuple(vectorizer.feature_names_), fit.x.reshape(-1, len(LABELS)).astype(np.float32))


def _soften(scores: Array) -> Array:
    softened: Array = np.log(to_probabilities(scores) + _MIN_PROBABILITY)
    return softened


def _extract_user_features(mail: MailToRead, classifier: Classifier) -> dict[str, float]:
    words = {
        name: classifier.get_rarity(name) ** 2 for name in extract_features(mail) if name.startswith(WORD)
    }
    length = float(np.linalg.norm(list(words.values())))
    return {name: value / length for name, value in words.items()} | {f"sender:{mail.sender}": _SENDER_WEIGHT}
