"""Reads the lines by which a commit message names a decision, such as `Supersedes: DEC-3f2a91c0d4`."""

import re
from collections.abc import Iterator

from lore_pipelines.decisions.graph import Relation

_TRAILER = re.compile(r"^[ \t*-]{0,8}(supersedes|amends|reverts|keeps)[ \t:：]{1,8}(DEC-.*)", re.I | re.M)
_ID = re.compile(r"DEC-([0-9a-f]{10})\b", re.I)


def list_named_decisions(message: str) -> Iterator[tuple[Relation | None, str]]:
    """Yields each ID with what the message does to that decision. None means that it keeps the decision."""
    for verb, ids in _TRAILER.findall(message):
        relation = None if verb.lower() == "keeps" else Relation(verb.lower())
        yield from ((relation, f"DEC-{id.lower()}") for id in _ID.findall(ids))
