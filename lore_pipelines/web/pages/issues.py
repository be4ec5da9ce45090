"""Issues: triage, duplicates, discourse over time, and one item's explanation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query, Response

from lore_pipelines.coverage.queries import list_interviews, read_coverage
from lore_pipelines.discourse.queries.trend import Period, count_discourse
from lore_pipelines.tracker.cards import PROJECT
from lore_pipelines.tracker.records import EntityType
from lore_pipelines.triage.enums import ItemType
from lore_pipelines.triage.queries import read_items
from lore_pipelines.web.api import issues
from lore_pipelines.web.pages.page_context import Leaf, Maybe, Visit

router = APIRouter()


def _choose(visit: Visit, project: str) -> str:
    """Empty if there is no tracker."""
    return issues.choose_project(visit.home, project) if visit.home.index.list_cards(PROJECT) else ""


def _show(visit: Visit, tab: str, project: str, **values: object) -> Response:
    trackers = visit.home.index.list_cards(PROJECT)
    template = f"{tab}.html" if project else "no_tracker.html"
    return visit.show(template, tab=tab, project=project, trackers=trackers, **values)


@router.get("/issues")
def show_triage(
    visit: Visit,
    leaf: Leaf,
    project: str = "",
    kind: Annotated[Maybe[EntityType], Query()] = None,
    type: Annotated[Maybe[ItemType], Query()] = None,
) -> Response:
    project = _choose(visit, project)
    page = issues.list_ranked(visit.home, project, leaf, kind, type) if project else None
    return _show(visit, "triage", project, page=page, leaf=leaf, kind=kind, type=type, types=list(ItemType))


@router.get("/issues/duplicates")
def show_duplicates(visit: Visit, leaf: Leaf, project: str = "") -> Response:
    project = _choose(visit, project)
    page = issues.list_duplicates(visit.home, project, leaf) if project else None
    return _show(visit, "duplicates", project, page=page, leaf=leaf)


@router.get("/issues/discourse")
def show_discourse(visit: Visit, project: str = "") -> Response:
    project = _choose(visit, project)
    periods = count_discourse(visit.home, project)
    return _show(visit, "discourse", project, periods=periods, chart=plot(periods) if periods else None)


@router.get("/issues/{id:path}")
def show_item(visit: Visit, id: str) -> Response:
    briefing = issues.explain_item(visit.home, id)
    triage = next(iter(read_items(visit.home, [briefing.entity.id])), None)
    return visit.show("issue.html", briefing=briefing, triage=triage)


@router.get("/interviews")
def show_coverage(visit: Visit, name: str = "") -> Response:
    names = list_interviews(visit.home)
    coverage = read_coverage(visit.home, name or names[0]) if name or names else None
    return visit.show("interview.html", coverage=coverage, names=names, project="", trackers=[])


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
