"""The models that say whether one sentence asks for something, and whether it promises something.

Both are logistic regressions. Their scores are calibrated on held-out sentences, with near-duplicates held
out together, then shifted so that 0.5 gives the best F1 when 30% of sentences are requests. The encoder is
not used: it adds less than 0.01 to F1 in English and nothing in Chinese, at forty times the cost.

A polite formula such as "Please find attached" asks nothing unless another verb follows. The public
sentences count most such formulas as requests, so those sentences are scored but not trained on.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lore_pipelines.llm.linear import hash_name
from lore_pipelines.llm.weights import AS_DIFFERENCES, AS_FLOAT16, Array, load_weights
from lore_pipelines.matters.model import WEIGHTS
from lore_pipelines.matters.model.asking_features import FeatureGroups, extract_asking_features

REQUEST_WEIGHTS, PROMISE_WEIGHTS = "asking", "asking-promises"
_REMEMBERED = 50_000


@dataclass(frozen=True)
class SentenceModel:
    """A logistic regression with two labels. It stores the hashes of its features, and no words."""

    hashes: NDArray[np.uint32] = field(metadata=AS_DIFFERENCES)
    weights: Array = field(metadata=AS_FLOAT16)
    bias: float

    @cached_property
    def _weigh(self) -> Callable[[str], float]:
        """Gives a feature's weight. Most features recur, so their hashes are not computed again."""
        weights = dict(zip(self.hashes.tolist(), self.weights.tolist(), strict=True))
        return lru_cache(maxsize=_REMEMBERED)(lambda name: weights.get(hash_name(name), 0))

    def compute_log_odds(self, features: FeatureGroups) -> float:
        # The order of a set differs between processes, and `fsum` gives the same sum in any order.
        sums = (value * math.fsum(map(self._weigh, names)) for names, value in features)
        return self.bias + sum(sums)

    def score(self, sentence: str) -> float:
        if not any(map(str.isalpha, sentence)):
            return 0.0
        return 1 / (1 + math.exp(-self.compute_log_odds(extract_asking_features(sentence))))


@dataclass(frozen=True)
class AskingModel:
    """Scores sentences from 0 to 1. The best threshold is 0.5, and no score depends on another sentence."""

    requests: SentenceModel
    promises: SentenceModel

    @classmethod
    def load(cls, folder: Path = WEIGHTS) -> Self:
        """These models use no encoder: its vectors add less than 0.01 to F1, at 50 times the cost."""
        return cls(
            *(load_weights(folder, name, SentenceModel) for name in (REQUEST_WEIGHTS, PROMISE_WEIGHTS))
        )

    def score(self, sentences: Sequence[str]) -> list[float]:
        """Returns the chance that each sentence calls for an action, an answer or a meeting."""
        return [self.requests.score(sentence) for sentence in sentences]

    def score_promise(self, sentence: str) -> float:
        """Returns the chance that the writer commits to do something."""
        return self.promises.score(sentence)
