"""The model that says whether one sentence asks for something, and whether it promises something."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from lore_pipelines.llm.encoder.embeddings import Encoder
from lore_pipelines.llm.linear import LinearModel
from lore_pipelines.llm.weights import load_weights
from lore_pipelines.matters.model import WEIGHTS
from lore_pipelines.matters.model.asking_features import extract_asking_features

YES, NO = "yes", "no"


@dataclass(frozen=True)
class AskingModel:
    """Scores sentences from 0 to 1. The best threshold is 0.5, and no score depends on another sentence."""

    requests: LinearModel
    promises: LinearModel

    @classmethod
    def load(cls, encoder: Encoder | None, folder: Path = WEIGHTS) -> Self:
        return cls(
            load_weights(folder, "asking", LinearModel), load_weights(folder, "asking-promises", LinearModel)
        )

    def score(self, sentences: Sequence[str]) -> list[float]:
        """Returns the chance that each sentence calls for an action, an answer or a meeting."""
        return [self.requests.predict(extract_asking_features(sentence))[YES] for sentence in sentences]

    def score_promise(self, sentence: str) -> float:
        """Returns the chance that the writer commits to do something."""
        return self.promises.predict(extract_asking_features(sentence))[YES]
