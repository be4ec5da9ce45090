"""The shipped model of what a message is about."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lore_pipelines.llm.encoder.embeddings import Encoder
from lore_pipelines.matters.model.features import encode_mails, extract_features
from lore_pipelines.matters.model.inputs import MailToRead
from lore_pipelines.matters.model.schema import IRRELEVANT, LABELS

Array = NDArray[np.float32]

_SURE, _SURELY_IRRELEVANT = 0.97, 0.85


def to_odds(scores: Array) -> Array:
    odds: Array = np.exp(scores - scores.max(axis=-1, keepdims=True))
    odds /= odds.sum(axis=-1, keepdims=True)
    return odds


def find_unsure(scores: Array) -> NDArray[np.intp]:
    """The rows whose words leave enough doubt to be worth the encoder's time."""
    odds = to_odds(scores)
    return np.flatnonzero(
        (odds.max(axis=1) < _SURE) & (odds[:, LABELS.index(IRRELEVANT)] < _SURELY_IRRELEVANT)
    )


@dataclass(frozen=True)
class Classifier:
    """Linear in a message's features, and in its vector. Scores are in the order of `LABELS`."""

    names: Sequence[str]
    rarity: Array
    """Of each feature, from 0 if every example has it to 1 if none does."""
    weights: Array
    """A row for each feature, and a last one for the bias."""
    meaning: Array
    """A row for the scores of the words, one for each dimension of the encoder, and one for the bias."""
    digest: str = ""
    """Of what it was trained on."""

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.names)}

    def get_rarity(self, name: str) -> float:
        return float(self.rarity[self._rows[name]]) if name in self._rows else 1.0

    def score_words(self, features: Mapping[str, float]) -> Array:
        known = {self._rows[name]: value for name, value in features.items() if name in self._rows}
        scores: Array = np.array(list(known.values()), np.float32) @ self.weights[list(known)]
        scores += self.weights[-1]
        return scores

    def add_meaning(self, scores: Array, vectors: Array) -> Array:
        joined: Array = scores * self.meaning[0] + vectors @ self.meaning[1:-1] + self.meaning[-1]
        return joined

    def score(self, mails: Sequence[MailToRead], encoder: Encoder | None) -> Array:
        rows = [self.score_words(extract_features(mail)) for mail in mails]
        scores = np.array(rows, np.float32).reshape(len(mails), len(LABELS))
        if encoder and len(unsure := find_unsure(scores)):
            vectors = encode_mails([mails[row] for row in unsure], encoder)
            scores[unsure] = self.add_meaning(scores[unsure], vectors)
        return scores

    def save(self, path: Path) -> None:
        np.savez_compressed(
            path,
            names=np.array("\n".join(self.names).encode()),
            rarity=self.rarity.astype(np.float16),
            weights=self.weights.astype(np.float16),
            meaning=self.meaning.astype(np.float16),
            digest=np.array(self.digest),
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as saved:
            rarity, weights, meaning = (saved[k].astype(np.float32) for k in ("rarity", "weights", "meaning"))
            names = saved["names"].item().decode().split("\n")
            return cls(names, rarity, weights, meaning, saved["digest"].item())
