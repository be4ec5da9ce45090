"""Names, renders and reads back the four report files of a graph."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import pydantic_core

from lore_pipelines.decisions.graph import Decision, Graph
from lore_pipelines.decisions.report.fragments import Fragment, Report
from lore_pipelines.decisions.report.pages import (
    render_confidence,
    render_decisions,
    render_factors,
    render_gaps,
    render_section,
    render_summary,
)
from lore_pipelines.home import Home
from lore_pipelines.serialization import to_json
from lore_pipelines.storage.reports import SIGNATURE, prune_files
from lore_pipelines.text.markdown import make_page

FORMAT = 1
MARK = f"{SIGNATURE}. Edits here are lost; use `lore decisions edit`. -->"
_GRAPH_FILE = "decision-graph.json"


def locate_files(home: Home, repository: str) -> Path:
    """Returns the folder in the home that holds a repository's report files."""
    return home.root / "decisions" / quote(repository, safe=" ").replace("..", "%2E%2E")


def delete_files(home: Home, repository: str) -> None:
    """Deletes a repository's report files from the home, and their folder unless it holds anything else."""
    folder = locate_files(home, repository)
    prune_files(folder, (), MARK)
    with suppress(OSError):
        (folder / _GRAPH_FILE).unlink(missing_ok=True)
        folder.rmdir()


def render_files(graph: Graph) -> dict[str, str]:
    fragments = list(map(render_fragment, graph.decisions))
    return join_files(
        Report(graph.summary, fragments, graph.edges, graph.gaps, graph.orphans, graph.conflicts)
    )


def render_fragment(decision: Decision) -> Fragment:
    return Fragment(
        id=decision.id,
        title=decision.title,
        type=decision.type,
        kind=decision.kind,
        tier=decision.kind.tier,
        status=decision.status,
        is_in_force=decision.is_in_force,
        weight=decision.weight,
        model_id=decision.model_id,
        has_document=bool(decision.documents),
        is_corroborated=len(decision.sources) > 1,
        is_reviewed=bool(decision.review),
        summary=render_summary(decision),
        section="\n\n".join(filter(None, render_section(decision))),
        factors=render_factors(decision),
        json=_indent_json(decision).replace("\n", "\n    "),
    )


def join_files(report: Report) -> dict[str, str]:
    return {name: render(report) for name, render in _RENDERERS.items()}


def read_files(folder: Path) -> dict[str, str] | None:
    """Returns the text of each report file in the folder, or None if any is missing or unreadable."""
    try:
        return {name: (folder / name).read_bytes().decode() for name in _RENDERERS}
    except (OSError, UnicodeDecodeError):
        return None


def _indent_json(value: object) -> str:
    # The standard library indents in Python, which takes several times as long.
    return pydantic_core.to_json(pydantic_core.from_json(to_json(value)), indent=2).decode()


def _render_json(report: Report) -> str:
    # JSON has no line break within a string, so this finds the field and never a text.
    field = '\n  "decisions": ['
    start, _, end = _indent_json({"format": FORMAT, **vars(report), "decisions": []}).partition(field)
    listed = ",\n    ".join(fragment.json for fragment in report.decisions)
    return "".join([start, field, *(["\n    ", listed, "\n  "] if listed else []), end, "\n"])


_RENDERERS: dict[str, Callable[[Report], str]] = {
    "DECISIONS.md": lambda report: make_page(MARK, render_decisions(report)),
    _GRAPH_FILE: _render_json,
    "confidence-report.md": lambda report: make_page(MARK, render_confidence(report)),
    "gaps.md": lambda report: make_page(MARK, render_gaps(report)),
}
