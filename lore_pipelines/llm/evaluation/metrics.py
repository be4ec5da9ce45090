"""Compares guesses with labels. A guess is None where the backend failed, which counts as wrong."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from lore_pipelines.llm.evaluation.definition import Guess

NO_ANSWER = "(none)"

_BANDS = ((0, 0.5), (0.5, 0.6), (0.6, 0.7), (0.7, 0.8), (0.8, 0.9), (0.9, 1))

Judged = Sequence[tuple[frozenset[str], Guess | None]]
"""Each example's true labels, and the guess at them."""


@dataclass(frozen=True)
class ClassScore:
    support: int
    """The examples that have the label."""
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Scores:
    accuracy: float
    macro_f1: float
    """Over the labels that some example has."""
    micro_f1: float
    classes: Mapping[str, ClassScore]


@dataclass(frozen=True)
class Band:
    low: float
    high: float
    answers: int
    confidence: float
    accuracy: float


@dataclass(frozen=True)
class Calibration:
    bands: tuple[Band, ...]
    error: float | None
    """The mean gap between confidence and accuracy. None if no answer has a confidence."""


def score_guesses(judged: Judged, labels: Sequence[str]) -> Scores:
    true = Counter(label for truth, _ in judged for label in truth)
    said = Counter(label for _, guess in judged if guess for label in guess.labels)
    right = Counter(label for truth, guess in judged if guess for label in truth & guess.labels)
    classes = {
        label: _score_class(right[label], said[label], true[label])
        for label in labels
        if true[label] or said[label]
    }
    return Scores(
        accuracy=_mean([guess is not None and guess.labels == truth for truth, guess in judged]),
        macro_f1=_mean([each.f1 for each in classes.values() if each.support]),
        micro_f1=_score_class(right.total(), said.total(), true.total()).f1,
        classes=classes,
    )


def count_confusions(judged: Judged, labels: Sequence[str]) -> dict[str, dict[str, int]]:
    """For examples with one label each: by true label, how often each was given."""
    pairs = Counter(
        (min(truth), min(guess.labels if guess else (), default=NO_ANSWER)) for truth, guess in judged
    )
    seen = {label for pair in pairs for label in pair}
    columns = [label for label in (*labels, NO_ANSWER) if label in seen]
    return {true: {said: pairs[true, said] for said in columns} for true in labels if true in seen}


def measure_calibration(judged: Judged) -> Calibration:
    stated = [
        (guess.confidence, guess.labels == truth)
        for truth, guess in judged
        if guess and guess.confidence is not None
    ]
    bands = []
    for low, high in _BANDS:
        if within := [(sure, right) for sure, right in stated if low <= sure < high or sure == high == 1]:
            bands.append(Band(low, high, len(within), *map(_mean, zip(*within, strict=True))))
    gaps = sum(band.answers * abs(band.confidence - band.accuracy) for band in bands)
    return Calibration(tuple(bands), round(gaps / len(stated), 4) if stated else None)


def _score_class(right: int, said: int, true: int) -> ClassScore:
    shares = (right / (said or 1), right / (true or 1), 2 * right / (said + true or 1))
    return ClassScore(true, *(round(share, 4) for share in shares))


def _mean(values: Sequence[float]) -> float:
    return round(fmean(values), 4) if values else 0.0
