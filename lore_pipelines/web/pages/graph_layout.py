"""Lays out a decision's surroundings: a tree that grows to the right, with a row for each leaf."""

from collections import defaultdict
from dataclasses import dataclass

from lore_pipelines.decisions.graph import Relation
from lore_pipelines.decisions.queries.explorer import Branch, Surroundings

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
