"""Places the boxes and lines of the decision graph."""

from collections import defaultdict
from dataclasses import dataclass

from lore_pipelines.decisions.queries import explorer
from lore_pipelines.decisions.queries.ties import Effect, find_effect

_BOX_WIDTH, _BOX_HEIGHT = 320, 86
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
    effect: Effect | None
    """None if the two decisions only share a file."""


@dataclass(frozen=True)
class Diagram:
    boxes: list[Box]
    lines: list[Line]
    width: int
    height: int
    box_width: int = _BOX_WIDTH
    box_height: int = _BOX_HEIGHT


def lay_out_graph(surroundings: explorer.Neighbourhood) -> Diagram:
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
    for edge in surroundings.edges:
        later, earlier = boxes[edge.from_], boxes[edge.to]
        effect = find_effect(edge, later.branch.tie.decision, earlier.branch.tie.decision)
        lines.append(Line(_connect(later, earlier), effect))
    width = max(box.x for box in boxes.values()) + _BOX_WIDTH + _CURVE_WIDTH
    return Diagram(list(boxes.values()), lines, width, rows * _ROW + 2 * _MARGIN - (_ROW - _BOX_HEIGHT))


def _connect(start: Box, end: Box) -> str:
    """Returns a curve between two boxes' facing sides, or along their right sides if they share a column."""
    x1, x2 = start.x + _BOX_WIDTH * (start.x <= end.x), end.x + _BOX_WIDTH * (end.x <= start.x)
    y1, y2 = start.y + _BOX_HEIGHT // 2, end.y + _BOX_HEIGHT // 2
    if start.x == end.x:
        y1, y2 = y1 + 18, y2 + 18
    elif end.x < start.x:
        # If an arrow arrived where another leaves, the two would look like one with two heads.
        y2 += 18
    middle = x1 + _CURVE_WIDTH if start.x == end.x else (x1 + x2) // 2
    return f"M{x1},{y1} C{middle},{y1} {middle},{y2} {x2},{y2}"
