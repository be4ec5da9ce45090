"""Compares predictions with true labels. A prediction is None if the backend failed, and counts as wrong."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from lore_pipelines.llm.evaluation.definition import Prediction

NO_ANSWER = "(none)"

_BANDS = ((0, 0.5), (0.5, 0.6), (0.6, 0.7), (0.7, 0.8), (0.8, 0.9), (0.9, 1))

LabelPairs = Sequence[tuple[frozenset[str], Prediction | None]]
"""Each example's true labels, paired with the prediction for it."""


@dataclass(frozen=True)
class ClassScore:
    support: int
    """The number of examples that have the label."""
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Scores:
    accuracy: float
    macro_f1: float
    """The mean F1 of the labels that at least one example has."""
    micro_f1: float
    classes: Mapping[str, ClassScore]


@dataclass(frozen=True)
class Band:
    """The answers whose confidence is between `low` and `high`, with their mean confidence and accuracy."""

    low: float
    high: float
    answers: int
    confidence: float
    accuracy: float


@dataclass(frozen=True)
class Calibration:
    bands: tuple[Band, ...]
    error: float | None
    """The mean gap between confidence and accuracy, or None if no answer has a confidence."""


def score_predictions(pairs: LabelPairs, labels: Sequence[str]) -> Scores:
    answered = [(truth, prediction.labels) for truth, prediction in pairs if prediction]
    true = Counter(label for truth, _ in pairs for label in truth)
    predicted = Counter(label for _, given in answered for label in given)
    correct = Counter(label for truth, given in answered for label in truth & given)
    classes = {
        label: _score_class(correct[label], predicted[label], true[label])
        for label in labels
        if true[label] or predicted[label]
    }
    return Scores(
        accuracy=_mean([bool(prediction and prediction.labels == truth) for truth, prediction in pairs]),
        macro_f1=_mean([each.f1 for each in classes.values() if each.support]),
        micro_f1=_score_class(correct.total(), predicted.total(), true.total()).f1,
        classes=classes,
    )


def count_confusions(pairs: LabelPairs, labels: Sequence[str]) -> dict[str, dict[str, int]]:
    """Returns the confusion matrix of examples with one label each, by true and then predicted label."""
    counts = Counter(
        (min(truth), min(prediction.labels if prediction else (), default=NO_ANSWER))
        for truth, prediction in pairs
    )
    seen = {label for pair in counts for label in pair}
    columns = [label for label in (*labels, NO_ANSWER) if label in seen]
    return {
        true: {predicted: counts[true, predicted] for predicted in columns} for true in labels if true in seen
    }


def measure_calibration(pairs: LabelPairs) -> Calibration:
    rated = [
        (prediction.confidence, prediction.labels == truth)
        for truth, prediction in pairs
        if prediction and prediction.confidence is not None
    ]
    bands = []
    for low, high in _BANDS:
        within = [(value, correct) for value, correct in rated if low <= value < high or value == high == 1]
        if within:
            bands.append(Band(low, high, len(within), *map(_mean, zip(*within, strict=True))))
    gaps = sum(band.answers * abs(band.confidence - band.accuracy) for band in bands)
    return Calibration(tuple(bands), round(gaps / len(rated), 4) if rated else None)


def _score_class(correct: int, predicted: int, true: int) -> ClassScore:
    shares = (correct / (predicted or 1), correct / (true or 1), 2 * correct / (predicted + true or 1))
    return ClassScore(true, *(round(share, 4) for share in shares))


def _mean(values: Sequence[float]) -> float:
    return round(fmean(values), 4) if values else 0.0
