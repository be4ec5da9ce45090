"""Finds a Project's mail in the search index, so that a search need not open the ledger."""

from lore_pipelines.home import Home
from lore_pipelines.text.codes import to_key

PROJECT_CARD = "project"


def find_hinted_ids(home: Home, code: str) -> tuple[str, list[str]] | None:
    """Returns the Project's own code and the IDs of its mail, or None if no Project has this code."""
    cards = home.index.find_cards(PROJECT_CARD, to_key(code))
    return (cards[0]["code"], cards[0]["communication_ids"]) if cards else None
