"""A second model, trained on the user's corrections and approvals, that adjusts the shipped one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from lore_pipelines.llm.encoder.embeddings import Encoder
from lore_pipelines.llm.linear import to_probabilities
from lore_pipelines.llm.weights import Array
from lore_pipelines.matters.model.classifier import Classifier
from lore_pipelines.matters.model.features import WORD, extract_features
from lore_pipelines.matters.model.schema import LABELS, MailToRead, UserExample

_CORRECTION_WEIGHT, _APPROVAL_WEIGHT = 3000.0, 200.0
"""The sample weights of a correction and of an approval."""
_MIN_PROBABILITY = 1e-3
"""Added to every shipped probability, so that the user's examples can always overturn the shipped answer."""
_SENDER_WEIGHT = 0.2


@dataclass(frozen=True)
class UserModel:
    """Adds to the shipped scores. It relies on rare words, so it affects only mail like its examples."""

    classifier: Classifier
    columns: Mapping[str, int]
    weights: Array

    def apply(self, mail: MailToRead, scores: Array) -> Array:
        features = _extract_user_features(mail, self.classifier)
        known = {self.columns[name]: value for name, value in features.items() if name in self.columns}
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
        return cls(classifier, vectorizer.vocabulary_, fit.x.reshape(-1, len(LABELS)).astype(np.float32))


def _soften(scores: Array) -> Array:
    softened: Array = np.log(to_probabilities(scores) + _MIN_PROBABILITY)
    return softened


def _extract_user_features(mail: MailToRead, classifier: Classifier) -> dict[str, float]:
    words = {
        name: classifier.get_rarity(name) ** 2 for name in extract_features(mail) if name.startswith(WORD)
    }
    length = float(np.linalg.norm(list(words.values())))
    return {name: value / length for name, value in words.items()} | {f"sender:{mail.sender}": _SENDER_WEIGHT}
