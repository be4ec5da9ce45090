"""Reads which items ended as duplicates, so that triage agrees with what `lore explain` says of them."""

from collections.abc import Collection, Sequence

from lore_pipelines.home import Home
from lore_pipelines.search.section import Card
from lore_pipelines.tracker.index import read_index_entries
from lore_pipelines.tracker.records import TRACKER_CLOSINGS, Link, Relation


def add_ending_links(home: Home, name: str, ids: Collection[str], links: Sequence[Link]) -> list[Link]:
    """Returns the links, led by one from each of these items that ended as a duplicate to its original.

    "Closed in favour of #7" and "Duplicate, see #7" end an issue so, but are no `duplicates` link.
    """
    closings = home.lake.read_columns(TRACKER_CLOSINGS, ["item_id", "is_duplicate"], [name])
    possible = {id for id, is_duplicate in closings if is_duplicate}
    possible.update(link.target_id for link in links if link.relation is Relation.SUPERSEDES)
    own = possible.intersection(ids)
    found = []
    for id, card in read_index_entries(home, name, own) if own else ():
        ending = card.body.get("ending") if isinstance(card, Card) and isinstance(card.body, dict) else None
        if ending and ending.how == "duplicate" and ending.item_id:
            found.append(Link(id, Relation.DUPLICATES, ending.item_id))
    return [*sorted(found, key=lambda link: link.item_id), *links]
