"""What a search needs to know about a Project, read from the index alone."""

from lore_pipelines.home import Home
from lore_pipelines.text.codes import to_key

PROJECT_CARD = "project"


def find_hinted_ids(home: Home, code: str) -> tuple[str, list[str]] | None:
    """The Project's own code and the Communications hinted to it, or None if no Project is written so."""
    cards = home.index.find_cards(PROJECT_CARD, to_key(code))
    return (cards[0]["code"], cards[0]["communication_ids"]) if cards else None
