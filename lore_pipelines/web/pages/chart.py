"""Lays out stacked bars."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from lore_pipelines.discourse.queries.trend import Period

_WIDTH, _HEIGHT = 1000, 320
_LEFT, _TOP, _BOTTOM = 48, 12, 28
_WIDEST_BAR = 56
_MOST_LABELS = 14


@dataclass(frozen=True)
class Segment:
    kind: str
    count: int
    y: float
    height: float


@dataclass(frozen=True)
class Bar:
    name: str
    middle: float
    segments: list[Segment]
    is_labelled: bool


@dataclass(frozen=True)
class Chart:
    bars: list[Bar]
    bar_width: float
    levels: dict[int, float]
    """The height of each line of the scale, by its count."""
    left: int = _LEFT
    width: int = _WIDTH
    height: int = _HEIGHT


def plot(periods: Sequence[Period]) -> Chart:
    most = max(1, *(sum(period.counts.values()) for period in periods))
    step = next(s * 10**power for power in range(12) for s in (1, 2, 5) if most <= 5 * s * 10**power)
    ceiling = math.ceil(most / step) * step
    floor, pitch = _HEIGHT - _BOTTOM, (_WIDTH - _LEFT) / len(periods)
    unit = (floor - _TOP) / ceiling
    bars = []
    for place, period in enumerate(periods):
        segments, below = [], 0
        for kind, count in period.counts.items():
            below += count
            segments.append(Segment(kind, count, round(floor - below * unit, 1), round(count * unit, 1)))
        is_labelled = place % math.ceil(len(periods) / _MOST_LABELS) == 0
        bars.append(Bar(period.name, round(_LEFT + (place + 0.5) * pitch, 1), segments, is_labelled))
    levels = {count: round(floor - count * unit, 1) for count in range(0, ceiling + 1, step)}
    return Chart(bars, min(round(pitch * 0.7), _WIDEST_BAR), levels)
