"""Finds a Project in the search index, so that a search need not open the ledger."""

from lore_pipelines.home import Home
from lore_pipelines.text.codes import to_key

PROJECT_CARD = "project"


def find_project_code(home: Home, given: str) -> str | None:
    """Returns the Project's own code, or None if no Project has this code or variant."""
    cards = home.index.find_cards(PROJECT_CARD, to_key(given))
    return cards[0]["code"] if cards else None
