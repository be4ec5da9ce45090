"""Looks up tracker projects and items in the search index."""

from lore_pipelines.home import Home
from lore_pipelines.tracker.cards import PROJECT


def list_projects(home: Home) -> list[str]:
    return home.index.list_cards(PROJECT)
