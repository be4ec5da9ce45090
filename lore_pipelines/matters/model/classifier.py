"""The shipped classifier that predicts a message's Matter Type, or that the message is irrelevant."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lore_pipelines.llm.encoder.embeddings import Encoder
from lore_pipelines.llm.linear import to_probabilities
from lore_pipelines.llm.weights import AS_FLOAT16, Array
from lore_pipelines.matters.model.features import encode_mails, extract_features
from lore_pipelines.matters.model.schema import IRRELEVANT, LABELS, MailToRead

_CERTAIN, _CERTAINLY_IRRELEVANT = 0.97, 0.85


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
