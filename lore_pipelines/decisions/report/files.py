"""Names, renders and reads back the four report files of a graph."""

from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

import pydantic_core

from lore_pipelines.decisions.graph import Graph
from lore_pipelines.decisions.report.pages import render_confidence, render_decisions, render_gaps
from lore_pipelines.home import Home
from lore_pipelines.serialization import to_json
from lore_pipelines.storage.reports import SIGNATURE
from lore_pipelines.text.markdown import make_page

FORMAT = 1
MARK = f"{SIGNATURE}. Edits here are lost; use `lore decisions edit`. -->"


def locate_files(home: Home, repository: str) -> Path:
    """Returns the folder in the home that holds a repository's report files."""
    return home.root / "decisions" / quote(repository, safe=" ").replace("..", "%2E%2E")


def render_files(graph: Graph) -> dict[str, str]:
    return {name: render(graph) for name, render in _RENDERERS.items()}


def read_files(folder: Path) -> dict[str, str] | None:
    """Returns the text of each report file in the folder, or None if any is missing or unreadable."""
    try:
        return {name: (folder / name).read_bytes().decode() for name in _RENDERERS}
    except (OSError, UnicodeDecodeError):
        return None


def _render_json(graph: Graph) -> str:
    # The standard library indents in Python, which takes several times as long.
    plain = pydantic_core.from_json(to_json({"format": FORMAT, **vars(graph)}))
    return pydantic_core.to_json(plain, indent=2).decode() + "\n"


_RENDERERS: dict[str, Callable[[Graph], str]] = {
    "DECISIONS.md": lambda graph: make_page(MARK, render_decisions(graph)),
    "decision-graph.json": _render_json,
    "confidence-report.md": lambda graph: make_page(MARK, render_confidence(graph)),
    "gaps.md": lambda graph: make_page(MARK, render_gaps(graph)),
}
