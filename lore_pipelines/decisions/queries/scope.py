"""Selects a repository and its tracker together. Their names may differ, as `spec` and `wg/spec` do."""

from lore_pipelines.decisions.graph import Summary
from lore_pipelines.decisions.queries.cards import list_repository_cards
from lore_pipelines.home import Home
from lore_pipelines.search.queries import Filters


def select_repository(summary: Summary) -> Filters:
    """Returns the filters for a repository's commits, changelogs and decisions, and its tracker's items."""
    return Filters(project=summary.repository, counterparts=[summary.tracker] if summary.tracker else ())


def list_counterparts(home: Home, name: str) -> list[str]:
    """Returns the tracker of the repository with this name, and the repositories of such a tracker."""
    pairs = [(card.summary.repository, card.summary.tracker) for card in list_repository_cards(home)]
    return sorted({other for pair in pairs if name in pair for other in pair if other and other != name})
