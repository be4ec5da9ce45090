"""Decisions: the graph, one decision with its evidence, why, and gaps."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query, Response

from lore_pipelines.decisions.graph import Relation
from lore_pipelines.decisions.queries.explorer import (
    Branch,
    Explorer,
    Surroundings,
    list_newest,
    list_repositories,
    read_weaknesses,
)
from lore_pipelines.decisions.queries.why import ask_why
from lore_pipelines.errors import AmbiguousError, NotFoundError, UsageError
from lore_pipelines.matters.queries.pagination import cut_page
from lore_pipelines.web.api.decisions import open_repository
from lore_pipelines.web.pages.page_context import PAGE_SIZE, Leaf, Visit
from lore_pipelines.web.renderer import to_advice

router = APIRouter(prefix="/decisions")

Opened = Annotated[list[str], Query(alias="open", max_length=40, default_factory=list)]


def _show(visit: Visit, template: str, repo: str, **values: object) -> Response:
    names = [each.repository for each in list_repositories(visit.home)]
    return visit.show(template, repo=repo, repositories=names, **values)


@router.get("")
def list_decisions(visit: Visit, leaf: Leaf, opened: Opened, repo: str = "") -> Response:
    if not list_repositories(visit.home):
        return _show(visit, "decisions.html", "", total=0)
    cards = open_repository(visit.home, repo)
    decisions, total = list_newest(cards, PAGE_SIZE, leaf.offset)
    explorer = Explorer(cards)
    hub = None if leaf.offset else explorer.find_hub()
    picture = draw(explorer.explore(hub, opened)) if hub else None
    values = {"decisions": decisions, "total": total, "leaf": leaf, "picture": picture, "opened": opened}
    return _show(visit, "decisions.html", cards.name, summary=cards.summary, **values)


@router.get("/why")
def show_why(visit: Visit, repo: str = "", target: str = "") -> Response:
    cards = open_repository(visit.home, repo)
    why, problem = None, None
    try:
        why = ask_why(cards, target.strip(), limit=20) if target.strip() else None
    except (NotFoundError, AmbiguousError, UsageError) as error:
        # A mistyped path is put right in the form, so it stays on the page.
        problem = error.message, to_advice(error.suggestion)
    return _show(visit, "why.html", cards.name, target=target, why=why, problem=problem)


@router.get("/gaps")
def show_gaps(visit: Visit, leaf: Leaf, repo: str = "") -> Response:
    cards = open_repository(visit.home, repo)
    found = read_weaknesses(cards)
    ids = [
        *(each.decision for each in found.orphans),
        *(id for each in found.conflicts for id in each.decisions),
    ]
    titles = {decision.id: decision.title for decision in cards.find_decisions(ids)}
    gaps = cut_page(list(found.gaps), leaf)
    return _show(visit, "gaps.html", cards.name, found=found, gaps=gaps, leaf=leaf, titles=titles)


@router.get("/{id}")
def show_decision(visit: Visit, id: str, opened: Opened, repo: str = "") -> Response:
    cards = open_repository(visit.home, repo)
    decision = cards.get_decision(id)
    surroundings = Explorer(cards).explore(decision, opened)
    return _show(
        visit,
        "decision.html",
        cards.name,
        decision=decision,
        trails=ask_why(cards, decision.id).trails,
        ties=[each.tie for each in surroundings.branches if each.depth == 1 and each.tie.edge],
        picture=draw(surroundings),
        opened=opened,
    )


WIDTH, HEIGHT = 290, 68
_COLUMN, _ROW, _MARGIN = WIDTH + 84, HEIGHT + 12, 16
_BOW = 44


@dataclass(frozen=True)
class Box:
    branch: Branch
    x: int
    y: int


@dataclass(frozen=True)
class Line:
    path: str
    """From the later decision to the earlier one."""
    relation: Relation | None
    """None if the two only share a file."""


@dataclass(frozen=True)
class Picture:
    boxes: list[Box]
    lines: list[Line]
    width: int
    height: int
    box_width: int = WIDTH
    box_height: int = HEIGHT


def draw(surroundings: Surroundings) -> Picture:
    children = defaultdict(list)
    for branch in surroundings.branches:
        children[branch.parent].append(branch)
    boxes: dict[str, Box] = {}

    def place(branch: Branch, top: int) -> int:
        """Gives the first free row below it. A parent is level with its first child, so it stays in view."""
        boxes[branch.tie.decision.id] = Box(branch, _MARGIN + branch.depth * _COLUMN, _MARGIN + top * _ROW)
        bottom = top
        for child in children[branch.tie.decision.id]:
            bottom = place(child, bottom)
        return max(bottom, top + 1)

    rows = place(surroundings.branches[0], 0)
    by_file = [box for box in boxes.values() if box.branch.tie.file]
    lines = [
        *(Line(_join(boxes[box.branch.parent or ""], box), None) for box in by_file),
        *(Line(_join(boxes[edge.from_], boxes[edge.to]), edge.relation) for edge in surroundings.edges),
    ]
    width = max(box.x for box in boxes.values()) + WIDTH + _BOW
    return Picture(list(boxes.values()), lines, width, rows * _ROW + 2 * _MARGIN - (_ROW - HEIGHT))


def _join(start: Box, end: Box) -> str:
    """Between the sides that face each other; within a column, a bow on the right."""
    x1, x2 = start.x + WIDTH * (start.x <= end.x), end.x + WIDTH * (end.x <= start.x)
    y1, y2 = start.y + HEIGHT // 2, end.y + HEIGHT // 2
    if start.x == end.x:
        y1, y2 = y1 + 18, y2 + 18
    middle = x1 + _BOW if start.x == end.x else (x1 + x2) // 2
    return f"M{x1},{y1} C{middle},{y1} {middle},{y2} {x2},{y2}"
