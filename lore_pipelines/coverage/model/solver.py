"""Answers the coverage task on this machine."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from lore_pipelines.coverage.model.features import Encode, Signal, SignalReader
from lore_pipelines.coverage.model.passages import split_passages
from lore_pipelines.coverage.model.schema import AnswerReading, Exchange, Finding
from lore_pipelines.coverage.model.topics import Array, TopicModel
from lore_pipelines.llm.encoder.embeddings import Encoder
from lore_pipelines.llm.linear import LinearModel, locate_weights

WEIGHTS = Path(__file__).with_name("weights")
INFORMS = "informs"

_THRESHOLD = 0.45


@dataclass(frozen=True)
class CoverageSolver:
    encoder: Encoder | None

    def solve(self, exchanges: Sequence[Exchange]) -> list[AnswerReading]:
        topics, judge = _load_weights(encoded=self.encoder is not None)
        reader = SignalReader(topics, encode_ahead(self.encoder, exchanges) if self.encoder else None)
        return [judge_signals(judge, reader.read(exchange)) for exchange in exchanges]


@cache
def _load_weights(*, encoded: bool) -> tuple[TopicModel, LinearModel]:
    topics, judge = (locate_weights(WEIGHTS, name, encoded=encoded) for name in ("topics", "judge"))
    return TopicModel.load(topics), LinearModel.load(judge)


def encode_ahead(encoder: Encoder, exchanges: Iterable[Exchange]) -> Encode:
    """Encodes all that the exchanges hold in one go, which uses every core."""
    texts = [
        text
        for exchange in exchanges
        for passage in split_passages(exchange.answer)
        for text in (exchange.question, *passage.spans)
    ]
    known = dict(zip(texts, encoder.encode(texts), strict=True))

    def encode(wanted: Sequence[str]) -> Array:
        if new := [text for text in wanted if text not in known]:
            known.update(zip(new, encoder.encode(new), strict=True))
        return np.array([known[text] for text in wanted])

    return encode


def judge_signals(judge: LinearModel, signals: Iterable[Signal]) -> AnswerReading:
    """A category counts if its strongest passage does."""
    found: dict[str, Finding] = {}
    for signal in signals:
        chance = round(judge.predict(signal.features)[INFORMS], 2)
        earlier = found.get(signal.category)
        if chance >= _THRESHOLD and not (earlier and earlier.confidence >= chance):
            found[signal.category] = Finding(category=signal.category, quote=signal.quote, confidence=chance)
    return AnswerReading(findings=tuple(found.values()))
