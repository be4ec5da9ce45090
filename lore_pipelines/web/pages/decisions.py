"""The pages about decisions (the graph, one decision, why and gaps), and the layout of the graph."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query, Response

from lore_pipelines.decisions.graph import Relation
from lore_pipelines.decisions.queries import explorer
from lore_pipelines.decisions.queries.why import ask_why
from lore_pipelines.errors import AmbiguousError, NotFoundError, UsageError
from lore_pipelines.matters.queries.pagination import cut_page
from lore_pipelines.web.api.decisions import open_repository
from lore_pipelines.web.pages.page_context import PAGE_SIZE, PageContext, PageWindow
from lore_pipelines.web.renderer import to_advice

router = APIRouter(prefix="/decisions")

Expanded = Annotated[list[str], Query(alias="open", max_length=40, default_factory=list)]


def _render(context: PageContext, template: str, repo: str, **values: object) -> Response:
    names = [each.repository for each in explorer.list_repositories(context.home)]
    return context.render(template, repo=repo, repositories=names, **values)


@router.get("")
def list_decisions(context: PageContext, window: PageWindow, opened: Expanded, repo: str = "") -> Response:
    if not explorer.list_repositories(context.home):
        return _render(context, "decisions.html", "", total=0)
    cards = open_repository(context.home, repo)
    decisions, total = explorer.list_newest(cards, PAGE_SIZE, window.offset)
    graph = explorer.Explorer(cards)
    hub = None if window.offset else graph.find_hub()
    diagram = _lay_out_graph(graph.explore(hub, opened)) if hub else None
    values = {"decisions": decisions, "total": total, "window": window, "diagram": diagram, "opened": opened}
    return _render(context, "decisions.html", cards.name, summary=cards.summary, **values)


@router.get("/why")
def show_why(context: PageContext, repo: str = "", target: str = "") -> Response:
    cards = open_repository(context.home, repo)
    why, problem = None, None
    try:
        why = ask_why(cards, target.strip(), limit=20) if target.strip() else None
    except (NotFoundError, AmbiguousError, UsageError) as error:
        # A mistyped path is corrected in the form, so the error is shown beside that form.
        problem = error.message, to_advice(error.suggestion)
    return _render(context, "why.html", cards.name, target=target, why=why, problem=problem)


@router.get("/gaps")
def show_gaps(context: PageContext, window: PageWindow, repo: str = "") -> Response:
    cards = open_repository(context.home, repo)
    found = explorer.read_weaknesses(cards)
    ids = [each.decision for each in found.orphans]
    ids += [id for each in found.conflicts for id in each.decisions]
    titles = {decision.id: decision.title for decision in cards.find_decisions(ids)}
    gaps = cut_page(list(found.gaps), window)
    return _render(context, "gaps.html", cards.name, found=found, gaps=gaps, window=window, titles=titles)


@router.get("/{id}")
def show_decision(context: PageContext, id: str, opened: Expanded, repo: str = "") -> Response:
    cards = open_repository(context.home, repo)
    decision = cards.get_decision(id)
    surroundings = explorer.Explorer(cards).explore(decision, opened)
    return _render(
        context,
        "decision.html",
        cards.name,
        decision=decision,
        trails=ask_why(cards, decision.id).trails,
        ties=[each.tie for each in surroundings.branches if each.depth == 1 and each.tie.edge],
        diagram=_lay_out_graph(surroundings),
        opened=opened,
    )


_BOX_WIDTH, _BOX_HEIGHT = 290, 68
_COLUMN, _ROW, _MARGIN = _BOX_WIDTH + 84, _BOX_HEIGHT + 12, 16
_CURVE_WIDTH = 44


@dataclass(frozen=True)
class Box:
    branch: explorer.Branch
    x: int
    y: int


@dataclass(frozen=True)
class Line:
    path: str
    """An SVG path from the later decision to the earlier one."""
    relation: Relation | None
    """None if the two decisions only share a file."""


@dataclass(frozen=True)
class Diagram:
    boxes: list[Box]
    lines: list[Line]
    width: int
    height: int
    box_width: int = _BOX_WIDTH
    box_height: int = _BOX_HEIGHT


def _lay_out_graph(surroundings: explorer.Neighbourhood) -> Diagram:
    """Lays out a decision's surroundings as a tree that grows to the right, with a row for each leaf."""
    children = defaultdict(list)
    for branch in surroundings.branches:
        children[branch.parent].append(branch)
    boxes: dict[str, Box] = {}

    def place(branch: explorer.Branch, top: int) -> int:
        """Places a subtree and returns the next free row. A parent stays in view beside its first child."""
        boxes[branch.tie.decision.id] = Box(branch, _MARGIN + branch.depth * _COLUMN, _MARGIN + top * _ROW)
        bottom = top
        for child in children[branch.tie.decision.id]:
            bottom = place(child, bottom)
        return max(bottom, top + 1)

    rows = place(surroundings.branches[0], 0)
    by_file = [box for box in boxes.values() if box.branch.tie.file]
    lines = [Line(_connect(boxes[box.branch.parent or ""], box), None) for box in by_file]
    lines += [Line(_connect(boxes[edge.from_], boxes[edge.to]), edge.relation) for edge in surroundings.edges]
    width = max(box.x for box in boxes.values()) + _BOX_WIDTH + _CURVE_WIDTH
    return Diagram(list(boxes.values()), lines, width, rows * _ROW + 2 * _MARGIN - (_ROW - _BOX_HEIGHT))


def _connect(start: Box, end: Box) -> str:
    """Returns a curve between two boxes' facing sides, or along their right sides if they share a column."""
    x1, x2 = start.x + _BOX_WIDTH * (start.x <= end.x), end.x + _BOX_WIDTH * (end.x <= start.x)
    y1, y2 = start.y + _BOX_HEIGHT // 2, end.y + _BOX_HEIGHT // 2
    if start.x == end.x:
        y1, y2 = y1 + 18, y2 + 18
    middle = x1 + _CURVE_WIDTH if start.x == end.x else (x1 + x2) // 2
    return f"M{x1},{y1} C{middle},{y1} {middle},{y2} {x2},{y2}"
