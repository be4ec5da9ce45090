"""Blends the similarity of two items' words with that of their meanings, and with their nearness in time."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lore_pipelines.triage.records import VECTOR_TYPE, IssueVector

# `benchmarks/triage.py` names the trackers on which these three were chosen.
_MEANING_SHARE = 0.4
_TIME_SHARE = 0.2
_HALVING_DAYS = 30
_SECONDS_A_DAY = 86_400
_NO_MODEL = -1

Lifetime = tuple[datetime | None, datetime | None]
"""When an item was opened, and when it was closed."""


class Blend:
    """The vectors and lifetimes of some items, by position."""

    def __init__(self, vectors: Sequence[IssueVector | None], lifetimes: Sequence[Lifetime]) -> None:
        names = sorted({each.model for each in vectors if each})
        self._models = np.array([names.index(each.model) if each else _NO_MODEL for each in vectors])
        size = max((len(each.vector) for each in vectors if each), default=0)
        packed = b"".join(each.vector if each else bytes(size) for each in vectors)
        self._vectors = np.frombuffer(packed, VECTOR_TYPE).reshape(len(vectors), -1).astype(np.float32)
        self._opened = np.array([_to_days(opened, -np.inf) for opened, _ in lifetimes])
        self._closed = np.array([_to_days(closed, np.inf) for _, closed in lifetimes])

    def add_meaning(self, similarities: NDArray[np.float32], first: int) -> NDArray[np.float32]:
        """Takes the similarities of the items from `first` on to all items. Without vectors they stay."""
        if not self._vectors.size:
            return similarities
        rows = slice(first, first + len(similarities))
        own = self._models[rows, np.newaxis]
        meanings = self._vectors[rows] @ self._vectors.T
        blended = (1 - _MEANING_SHARE) * similarities + _MEANING_SHARE * meanings
        return np.where((own == self._models) & (own != _NO_MODEL), blended, similarities)

    def weigh_time(self, ones: NDArray[np.intp], others: NDArray[np.intp]) -> NDArray[Any]:
        """Returns 1 for items that were open at the same time, and less the longer one followed the other."""
        gaps = np.maximum(
            self._opened[ones] - self._closed[others], self._opened[others] - self._closed[ones]
        )
        return 1 - _TIME_SHARE + _TIME_SHARE / (1 + np.maximum(gaps, 0) / _HALVING_DAYS)  # type: ignore[no-any-return]


def _to_days(moment: datetime | None, default: float) -> float:
    return moment.timestamp() / _SECONDS_A_DAY if moment else default
