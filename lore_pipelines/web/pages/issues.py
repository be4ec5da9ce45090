"""Issues: triage, duplicates, discourse over time, and one item's explanation."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from lore_pipelines.discourse.queries.trend import count_discourse
from lore_pipelines.tracker.cards import PROJECT
from lore_pipelines.tracker.records import EntityType
from lore_pipelines.triage.enums import ItemType
from lore_pipelines.triage.queries import read_items
from lore_pipelines.web.api import issues
from lore_pipelines.web.pages.chart import plot
from lore_pipelines.web.pages.page_context import Leaf, Maybe, Visit

router = APIRouter(prefix="/issues")


def _choose(visit: Visit, project: str) -> str:
    """Empty if there is no tracker."""
    return issues.choose_project(visit.home, project) if visit.home.index.list_cards(PROJECT) else ""


def _show(visit: Visit, tab: str, project: str, **values: object) -> Response:
    trackers = visit.home.index.list_cards(PROJECT)
    template = f"{tab}.html" if project else "no_tracker.html"
    return visit.show(template, tab=tab, project=project, trackers=trackers, **values)


@router.get("")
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


@router.get("/duplicates")
def show_duplicates(visit: Visit, leaf: Leaf, project: str = "") -> Response:
    project = _choose(visit, project)
    page = issues.list_duplicates(visit.home, project, leaf) if project else None
    return _show(visit, "duplicates", project, page=page, leaf=leaf)


@router.get("/discourse")
def show_discourse(visit: Visit, project: str = "") -> Response:
    project = _choose(visit, project)
    periods = count_discourse(visit.home, project)
    return _show(visit, "discourse", project, periods=periods, chart=plot(periods) if periods else None)


@router.get("/{id:path}")
def show_item(visit: Visit, id: str) -> Response:
    briefing = issues.explain_item(visit.home, id)
    triage = next(iter(read_items(visit.home, [briefing.entity.id])), None)
    return visit.show("issue.html", briefing=briefing, triage=triage)
