"""A second, personal model: what the user's decisions say that the shipped one did not know."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from lore_pipelines.llm.encoder.embeddings import Encoder
from lore_pipelines.llm.linear import to_probabilities
from lore_pipelines.llm.weights import Array
from lore_pipelines.matters.model.classifier import Classifier
from lore_pipelines.matters.model.features import WORD, extract_features
from lore_pipelines.matters.model.inputs import Lesson, MailToRead
from lore_pipelines.matters.model.schema import LABELS

_CORRECTION, _APPROVAL = 3000.0, 200.0
"""How closely each kind of lesson is followed."""
_LEAST_ODDS = 1e-3
"""The shipped model is never so sure that the user cannot talk it round."""
_SENDER = 0.2


@dataclass(frozen=True)
class UserModel:
    """Adds to the shipped scores. Rare words carry it, so it reaches only mail that resembles a lesson."""

    classifier: Classifier
    columns: Mapping[str, int]
    weights: Array

    def apply(self, mail: MailToRead, scores: Array) -> Array:
        described = _describe(mail, self.classifier)
        known = {self.columns[name]: value for name, value in described.items() if name in self.columns}
        shift: Array = np.array(list(known.values()), np.float32) @ self.weights[list(known)]
        return _soften(scores) + shift

    @classmethod
    def train(cls, lessons: Sequence[Lesson], classifier: Classifier, encoder: Encoder | None) -> Self:
        """Logistic regression that starts from the shipped scores, and is drawn back to them."""
        from scipy.optimize import minimize
        from sklearn.feature_extraction import DictVectorizer

        mails = [lesson.mail for lesson in lessons]
        vectorizer = DictVectorizer()
        matrix = vectorizer.fit_transform([_describe(mail, classifier) for mail in mails])
        start = _soften(classifier.score(mails, encoder))
        allowed = np.array([[label in lesson.labels for label in LABELS] for lesson in lessons])
        sample_weight = np.array([_CORRECTION if lesson.is_correction else _APPROVAL for lesson in lessons])

        def measure_loss(flat: Array) -> tuple[float, Array]:
            odds = to_probabilities(start + matrix @ flat.reshape(-1, len(LABELS)))
            right = (odds * allowed).sum(axis=1, keepdims=True) + 1e-12
            slope = matrix.T @ (sample_weight[:, None] * (odds - odds * allowed / right))
            return flat @ flat / 2 - sample_weight @ np.log(right[:, 0]), flat + slope.ravel()

        zeros = np.zeros(matrix.shape[1] * len(LABELS))
        fit = minimize(measure_loss, zeros, jac=True, method="L-BFGS-B", options={"maxiter": 40})
        return cls(classifier, vectorizer.vocabulary_, fit.x.reshape(-1, len(LABELS)).astype(np.float32))


def _soften(scores: Array) -> Array:
    softened: Array = np.log(to_probabilities(scores) + _LEAST_ODDS)
    return softened


def _describe(mail: MailToRead, classifier: Classifier) -> dict[str, float]:
    words = {
        name: classifier.get_rarity(name) ** 2 for name in extract_features(mail) if name.startswith(WORD)
    }
    length = float(np.linalg.norm(list(words.values())))
    return {name: value / length for name, value in words.items()} | {f"sender:{mail.sender}": _SENDER}
