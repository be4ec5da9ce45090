"""Looks up in the search index the duplicates that people marked. It imports no slow library."""

from collections.abc import Sequence

from lore_pipelines.home import Home
from lore_pipelines.tracker.cards import ENTITY, Entity, Related

MARK = "duplicate_mark"
"""The kind of the card whose body is the ID of a duplicate and that of its original. Both are its keys."""


def add_marked_duplicates(home: Home, item_id: str, related: Sequence[Related]) -> list[Related]:
    """Returns an item's related items with those that a person marked, which follow only its closer."""
    marked = {}
    for copy, original in home.index.find_cards(MARK, item_id):
        relation, id = ("duplicates", original) if copy == item_id else ("duplicated_by", copy)
        if card := home.index.read_card(ENTITY, id):
            other = Entity(**card)
            marked[id] = Related(relation, id, other.type, other.iid, other.title, other.state, other.url)
    listed = [*marked.values(), *(each for each in related if each.id not in marked)]
    return sorted(listed, key=lambda each: each.relation != "closed_by")
