"""Actions on a repository's decisions. Each rebuilds that repository's graph and the index."""

from lore_pipelines.actions.refresh import refresh_graph
from lore_pipelines.decisions import corrections
from lore_pipelines.decisions.graph import Decision
from lore_pipelines.decisions.inputs import find_source
from lore_pipelines.decisions.rewrites.tracking import sketch_corrected
from lore_pipelines.home import Home
from lore_pipelines.sources import Family, list_sources

Edit = corrections.Edit
Review = corrections.Review


def correct_decision(
    home: Home, repository: str, decision: Decision, review: Review, edit: Edit | None = None
) -> None:
    corrections.correct_decision(home, repository, decision, review, edit)
    _sketch(home, repository)
    refresh_graph(home, repository)


def add_decision(home: Home, repository: str, title: str, edit: Edit, author: str | None) -> str:
    """Records a decision that no source states, and returns its ID."""
    id = corrections.add_decision(home, repository, title, edit, author)
    _sketch(home, repository)
    refresh_graph(home, repository)
    return id


def reset_decision(home: Home, repository: str, decision: Decision) -> None:
    corrections.reset_decision(home, repository, decision)
    refresh_graph(home, repository)


def _sketch(home: Home, repository: str) -> None:
    folders = (find_source(source) for source in list_sources(home, Family.GIT) if source.name == repository)
    sketch_corrected(home, repository, next(folders, None))
