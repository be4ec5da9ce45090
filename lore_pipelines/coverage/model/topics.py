"""Scores a span for each shipped category, and for saying nothing.

It is a kernel ridge regression, whose scores are near 1 for yes and 0 for no. One part weighs the span's
words. With the encoder, another weighs its nearness to each training example; without, a table of word
pieces brings in words that no example has.
"""

import unicodedata
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lore_pipelines.llm.linear import extract_character_features, extract_word_features

Array = NDArray[np.float32]

NOTHING = "nothing"
WORD_START = "▁"

_LONGEST_PIECE = 16
_NARROWNESS = 2


@lru_cache(maxsize=4096)
def extract_features(text: str) -> dict[str, float]:
    """Of unit length. Runs of two characters stand in for words in scripts that have no spaces."""
    wide = [text[n : n + 2] for n in range(len(text) - 1) if "\u3040" <= text[n] <= "\ud7af"]
    pairs = {f"^{pair}": 0.5 * len(set(wide)) ** -0.5 for pair in wide}
    features = extract_word_features(text) | extract_character_features(text) | pairs
    length = sum(value**2 for value in features.values()) ** 0.5
    return {name: value / length for name, value in features.items()}


def split_pieces(text: str, is_piece: Callable[[str], bool]) -> Iterator[str]:
    """The longest known pieces, from the left."""
    for word in unicodedata.normalize("NFKC", text).lower().split():
        rest = WORD_START + word
        while rest:
            sizes = range(min(len(rest), _LONGEST_PIECE), 0, -1)
            size = next((size for size in sizes if is_piece(rest[:size])), 0)
            if size:
                yield rest[:size]
            rest = rest[size or 1 :]


def compare_vectors(some: Array, others: Array) -> Array:
    nearness: Array = np.exp(_NARROWNESS * (some @ others.T - 1))
    return nearness


def hash_name(name: str) -> int:
    return zlib.crc32(name.encode(errors="replace"))


@dataclass(frozen=True)
class WeightTable:
    """A row of weights for each hashed name."""

    keys: NDArray[np.uint32]
    weights: Array

    @cached_property
    def _places(self) -> dict[int, int]:
        return {key: place for place, key in enumerate(self.keys.tolist())}

    def has(self, name: str) -> bool:
        return hash_name(name) in self._places

    def add_up(self, features: Sequence[tuple[str, float]]) -> Array:
        known = [
            (self._places[key], value) for name, value in features if (key := hash_name(name)) in self._places
        ]
        values = np.array([value for _, value in known], np.float32)
        return values @ self.weights[[place for place, _ in known]]


@dataclass(frozen=True)
class TopicModel:
    topics: tuple[str, ...]
    """The shipped categories, and `NOTHING` last."""
    bias: Array
    words: WeightTable
    pieces: WeightTable
    """Empty with the encoder."""
    anchors: Array
    """The training examples' vectors; none without the encoder."""
    anchor_weights: Array

    def score(self, spans: Sequence[str], vectors: Array | None) -> Array:
        """A row for each span, and a column for each topic."""
        scores: Array = np.array([self.words.add_up(list(extract_features(span).items())) for span in spans])
        if vectors is not None:
            scores += compare_vectors(vectors, self.anchors) @ self.anchor_weights
        else:
            split = (list(split_pieces(span, self.pieces.has)) for span in spans)
            scores += [self.pieces.add_up([(piece, len(own) ** -0.5) for piece in own]) for own in split]
        scores += self.bias
        return scores

    def save(self, path: Path) -> None:
        tables = {"words": self.words.weights, "pieces": self.pieces.weights, "anchors": self.anchors}
        steps = np.array([np.abs(values).max(initial=1e-6) / 127 for values in tables.values()], np.float32)
        words, pieces, anchors = (
            np.rint(values / step).astype(np.int8).T.copy()
            for values, step in zip(tables.values(), steps, strict=True)
        )
        np.savez_compressed(
            path,
            topics=self.topics,
            bias=self.bias,
            steps=steps,
            words=words,
            word_keys=np.diff(self.words.keys, prepend=np.uint32(0)),
            pieces=pieces,
            piece_keys=np.diff(self.pieces.keys, prepend=np.uint32(0)),
            anchors=anchors,
            anchor_weights=self.anchor_weights.astype(np.float16),
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as saved:
            names = ("words", "pieces", "anchors")
            words, pieces, anchors = (
                saved[name].T * step for name, step in zip(names, saved["steps"], strict=True)
            )
            return cls(
                tuple(saved["topics"].tolist()),
                saved["bias"],
                WeightTable(saved["word_keys"].cumsum(dtype=np.uint32), words),
                WeightTable(saved["piece_keys"].cumsum(dtype=np.uint32), pieces),
                anchors,
                saved["anchor_weights"].astype(np.float32),
            )
