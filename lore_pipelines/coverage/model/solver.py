"""The `local` backend's solver for the coverage task.

A topic model scores each span of an answer. A classifier then decides from those scores, and from other
features, whether a passage gives information on a category.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from lore_pipelines.coverage.model import WEIGHTS
from lore_pipelines.coverage.model.features import Candidate, Encode, FeatureExtractor
from lore_pipelines.coverage.model.passages import split_passages
from lore_pipelines.coverage.model.schema import AnswerReading, Exchange, Finding
from lore_pipelines.coverage.model.topics import TopicModel
from lore_pipelines.llm.encoder.embeddings import Encoder
from lore_pipelines.llm.linear import LinearModel
from lore_pipelines.llm.weights import Array, load_weights

INFORMS = "informs"

_THRESHOLD = 0.45


@dataclass(frozen=True)
class CoverageSolver:
    topics: TopicModel
    classifier: LinearModel
    encoder: Encoder | None

    @classmethod
    def load(cls, encoder: Encoder | None = None, folder: Path = WEIGHTS) -> Self:
        topics = load_weights(folder, "topics", TopicModel, with_encoder=encoder is not None)
        classifier = load_weights(folder, "classifier", LinearModel, with_encoder=encoder is not None)
        return cls(topics, classifier, encoder)

    def solve(self, exchanges: Sequence[Exchange]) -> list[AnswerReading]:
        encode = encode_ahead(self.encoder, exchanges) if self.encoder else None
        extractor = FeatureExtractor(self.topics, encode)
        return [classify_candidates(self.classifier, extractor.extract(each)) for each in exchanges]


def encode_ahead(encoder: Encoder, exchanges: Iterable[Exchange]) -> Encode:
    """Encodes all the exchanges' texts in one call, which uses every core, and returns a cached encoder."""
    spans = [
        text
        for exchange in exchanges
        for passage in split_passages(exchange.answer)
        for text in (exchange.question, *passage.spans)
    ]
    known = dict(zip(spans, encoder.encode(spans), strict=True))

    def encode(texts: Sequence[str]) -> Array:
        if new := [text for text in texts if text not in known]:
            known.update(zip(new, encoder.encode(new), strict=True))
        return np.array([known[text] for text in texts])

    return encode


def classify_candidates(classifier: LinearModel, candidates: Iterable[Candidate]) -> AnswerReading:
    """Returns a finding for each category whose likeliest passage reaches the threshold."""
    best: dict[str, Finding] = {}
    for candidate in candidates:
        category, confidence = candidate.category, round(classifier.predict(candidate.features)[INFORMS], 2)
        if confidence >= _THRESHOLD and (category not in best or confidence > best[category].confidence):
            best[category] = Finding(category=category, quote=candidate.quote, confidence=confidence)
    return AnswerReading(findings=tuple(best.values()))
