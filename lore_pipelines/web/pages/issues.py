"""The pages under Issues (triage, duplicates, discourse, interviews, an item, a chat), and their chart."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Response
from pydantic import BeforeValidator

from lore_pipelines.actions import interviews
from lore_pipelines.coverage.queries import list_interviews, read_coverage
from lore_pipelines.discourse.cards import THREAD, ThreadCard
from lore_pipelines.discourse.queries.trend import Period, count_discourse
from lore_pipelines.home import Home
from lore_pipelines.matters.queries.pagination import Window, cut_page
from lore_pipelines.tracker.chat.index import find_chat_thread
from lore_pipelines.tracker.item_text import read_item_text
from lore_pipelines.tracker.queries import list_projects
from lore_pipelines.tracker.records import EntityType
from lore_pipelines.triage.descriptions import quote_harm
from lore_pipelines.triage.enums import ItemType
from lore_pipelines.triage.queries import list_patterns, list_ranked, read_briefs, read_items
from lore_pipelines.web.api import issues
from lore_pipelines.web.links import link
from lore_pipelines.web.pages.page_context import PAGE_SIZE, Filter, PageContext, PageWindow, Posted
from lore_pipelines.web.parameters import OpenHome

router = APIRouter()


def _choose_project(home: OpenHome, project: str = "") -> str:
    """Returns the tracker project to show, or an empty string if no tracker has been read."""
    return issues.choose_project(home, project) if list_projects(home) else ""


Tracker = Annotated[str, Depends(_choose_project)]


def _render(context: PageContext, tab: str, project: str, **values: object) -> Response:
    template = f"{tab}.html" if project else "no_tracker.html"
    return context.render(template, tab=tab, project=project, trackers=list_projects(context.home), **values)


@router.get("/issues")
def show_triage(
    context: PageContext,
    window: PageWindow,
    project: Tracker,
    kind: Filter[EntityType] = None,
    type: Filter[ItemType] = None,
    upkeep: Annotated[bool | None, BeforeValidator(lambda value: None if value == "" else value)] = None,
) -> Response:
    page = issues.list_ranked(context.home, project, window, kind, type, upkeep) if project else None
    filters = {"kind": kind, "type": type, "upkeep": upkeep, "types": list(ItemType)}
    notable = _read_notable(context.home, project) if project and not window.offset else {}
    return _render(context, "triage", project, page=page, window=window, **filters, **notable)


def _read_notable(home: Home, project: str) -> dict[str, object]:
    """Returns the lists that `lore triage` prints below its ranking. Filters apply to neither."""
    patterns = list_patterns(home, project)
    return {
        "harm": [(row, quote_harm(row)) for row in list_ranked(home, project) if row.may_be_grave],
        "patterns": patterns,
        "briefs": read_briefs(home, {id for each in patterns[:PAGE_SIZE] for id in each.item_ids}),
        "most": PAGE_SIZE,
    }


@router.get("/issues/duplicates")
def show_duplicates(context: PageContext, window: PageWindow, project: Tracker) -> Response:
    page = issues.list_duplicates(context.home, project, window) if project else None
    return _render(context, "duplicates", project, page=page, window=window)


@router.get("/issues/discourse")
def show_discourse(context: PageContext, project: Tracker) -> Response:
    periods = count_discourse(context.home, project)
    chart = _lay_out_chart(periods) if periods else None
    return _render(context, "discourse", project, periods=periods, chart=chart)


@router.get("/issues/{id:path}")
def show_item(context: PageContext, window: PageWindow, id: str, note: str = "") -> Response:
    """`note` is the ID of a note to show, in place of a page number."""
    briefing = issues.explain_item(context.home, id)
    triage = next(iter(read_items(context.home, [briefing.entity.id])), None)
    entity, text = briefing.entity, read_item_text(context.home, briefing.entity.id)
    place = next((place for place, each in enumerate(text.notes) if each.note.id == note), None)
    if place is not None and "page" not in context.request.query_params:
        window = Window(PAGE_SIZE, place - place % PAGE_SIZE)
    own = (each for each in briefing.related if each.title and each.id.startswith(entity.project))
    return context.render(
        "issue.html",
        briefing=briefing,
        triage=triage,
        description=text.description,
        notes=cut_page(list(text.notes), window),
        note_ids={text.opening_id, *(each.note.id for each in text.notes)} - {None},
        is_description_chosen=place is None and note == text.opening_id,
        chosen=None if place is None else text.notes[place],
        window=window,
        mentions={each.id.removeprefix(entity.project): link("issues", each.id) for each in own},
    )


@router.get("/chat/{id:path}")
def show_chat_thread(context: PageContext, id: str) -> Response:
    thread, card = find_chat_thread(context.home, id), context.home.index.read_card(THREAD, id)
    return context.render("chat.html", thread=thread, finding=card and ThreadCard.parse(card).finding)


@router.get("/interviews")
def show_coverage(context: PageContext, name: str = "") -> Response:
    names = list_interviews(context.home)
    coverage = read_coverage(context.home, name or names[0]) if name or names else None
    return context.render("interview.html", coverage=coverage, names=names, project="", trackers=[])


@router.post("/interviews")
def name_interviewers(
    context: PageContext, name: str, interviewers: Posted[list[str] | None] = None
) -> Response:
    interviews.name_interviewers(context.home, name, interviewers or [])
    return context.redirect(link("interviews", name=name))


_WIDTH, _HEIGHT = 1000, 320
_LEFT, _TOP, _BOTTOM = 48, 12, 28
_MAX_BAR_WIDTH = 56
_MAX_LABELS = 14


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
    """The y coordinate of each grid line, by the count that it stands for."""
    left: int = _LEFT
    width: int = _WIDTH
    height: int = _HEIGHT


def _lay_out_chart(periods: Sequence[Period]) -> Chart:
    """Lays out a stacked bar for each period, on a scale whose steps are 1, 2 or 5 times a power of ten."""
    most = max(1, *(sum(period.counts.values()) for period in periods))
    step = next(s * 10**power for power in range(12) for s in (1, 2, 5) if most <= 5 * s * 10**power)
    ceiling = math.ceil(most / step) * step
    floor, pitch = _HEIGHT - _BOTTOM, (_WIDTH - _LEFT) / len(periods)
    unit = (floor - _TOP) / ceiling
    bars = []
    for position, period in enumerate(periods):
        segments, below = [], 0
        for kind, count in period.counts.items():
            below += count
            segments.append(Segment(kind, count, round(floor - below * unit, 1), round(count * unit, 1)))
        is_labelled = position % math.ceil(len(periods) / _MAX_LABELS) == 0
        bars.append(Bar(period.name, round(_LEFT + (position + 0.5) * pitch, 1), segments, is_labelled))
    levels = {count: round(floor - count * unit, 1) for count in range(0, ceiling + 1, step)}
    return Chart(bars, min(round(pitch * 0.7), _MAX_BAR_WIDTH), levels)
