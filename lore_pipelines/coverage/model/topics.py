"""The topic model, which scores a span for each shipped category and for saying nothing.

It is a kernel ridge regression, whose scores are near 1 for yes and near 0 for no. One part of a score comes
from the span's words. With the encoder, the other part comes from the span's similarity to each training
example. Without it, the other part comes from a table of word pieces, which covers words that no example has.
"""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from lore_pipelines.llm.linear import extract_character_features, extract_word_features, hash_name
from lore_pipelines.llm.weights import AS_DIFFERENCES, AS_FLOAT16, AS_INT8, Array

NOTHING = "nothing"
WORD_START = "▁"

_LONGEST_PIECE = 16
_KERNEL_GAMMA = 2


@lru_cache(maxsize=4096)
def extract_features(text: str) -> dict[str, float]:
    """Returns a unit vector of word and character features, with character pairs for CJK scripts."""
    cjk_pairs = [
        text[index : index + 2] for index in range(len(text) - 1) if "\u3040" <= text[index] <= "\ud7af"
    ]
    pairs = {f"^{pair}": 0.5 * len(set(cjk_pairs)) ** -0.5 for pair in cjk_pairs}
    features = extract_word_features(text) | extract_character_features(text) | pairs
    length = sum(value**2 for value in features.values()) ** 0.5
    return {name: value / length for name, value in features.items()}


def split_pieces(text: str, is_piece: Callable[[str], bool]) -> Iterator[str]:
    """Splits each word from the left into the longest known pieces. Unknown characters are skipped."""
    for word in unicodedata.normalize("NFKC", text).lower().split():
        rest = WORD_START + word
        while rest:
            sizes = range(min(len(rest), _LONGEST_PIECE), 0, -1)
            size = next((size for size in sizes if is_piece(rest[:size])), 0)
            if size:
                yield rest[:size]
            rest = rest[size or 1 :]


def compare_vectors(some: Array, others: Array) -> Array:
    """Returns the Gaussian kernel of two sets of unit vectors."""
    similarity: Array = np.exp(_KERNEL_GAMMA * (some @ others.T - 1))
    return similarity


@dataclass(frozen=True)
class TopicModel:
    topics: tuple[str, ...]
    """The names of the shipped categories, followed by `NOTHING`. Each table has a column per topic."""
    bias: Array
    word_hashes: NDArray[np.uint32] = field(metadata=AS_DIFFERENCES)
    word_weights: Array = field(metadata=AS_INT8)
    piece_hashes: NDArray[np.uint32] = field(metadata=AS_DIFFERENCES)
    """The hashes of the word pieces. The model that uses the encoder has none."""
    piece_weights: Array = field(metadata=AS_INT8)
    anchors: Array = field(metadata=AS_INT8)
    """The vectors of the training examples. The model that does not use the encoder has none."""
    anchor_weights: Array = field(metadata=AS_FLOAT16)

    @cached_property
    def _words(self) -> "_WeightTable":
        return _WeightTable(self.word_hashes, self.word_weights)

    @cached_property
    def _pieces(self) -> "_WeightTable":
        return _WeightTable(self.piece_hashes, self.piece_weights)

    def score(self, spans: Sequence[str], vectors: Array | None) -> Array:
        """Returns a matrix with a row for each span and a column for each topic."""
        scores: Array = np.array([self._words.score(extract_features(span).items()) for span in spans])
        if vectors is not None:
            scores += compare_vectors(vectors, self.anchors) @ self.anchor_weights
        else:
            split = (list(split_pieces(span, self._pieces.has)) for span in spans)
            scores += [self._pieces.score((piece, len(each) ** -0.5) for piece in each) for each in split]
        scores += self.bias
        return scores


class _WeightTable:
    """Looks up rows of weights by the hash of a feature's name."""

    def __init__(self, hashes: NDArray[np.uint32], weights: Array) -> None:
        self._rows = {key: row for row, key in enumerate(hashes.tolist())}
        self._weights = weights

    def has(self, name: str) -> bool:
        return hash_name(name) in self._rows

    def score(self, features: Iterable[tuple[str, float]]) -> Array:
        known = [
            (self._rows[key], value) for name, value in features if (key := hash_name(name)) in self._rows
        ]
        return np.array([value for _, value in known], np.float32) @ self._weights[[row for row, _ in known]]
