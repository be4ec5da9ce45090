"""Finds who wrote the words that the report quotes, and when."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

from lore_pipelines.days import to_local_day
from lore_pipelines.home import Home
from lore_pipelines.mail.records import COMMUNICATIONS
from lore_pipelines.matters.records import READINGS
from lore_pipelines.matters.report.entries import Citation
from lore_pipelines.matters.routing.titles import name_address
from lore_pipelines.text.sentences import squash

_COLUMNS = ["id", "sender_name", "sender", "sent_at"]
_UNDATED = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Origin:
    sender: str = ""
    address: str = ""
    sent_at: datetime | None = None
    authors: dict[str, str] = field(default_factory=dict)
    """The words that the mail only passes on, each with who wrote them."""


def read_origins(home: Home, ids: Collection[str]) -> dict[str, Origin]:
    origins, lake = dict[str, Origin](), home.lake
    for month in lake.list_partitions(COMMUNICATIONS) if ids else ():
        rows = lake.read_arrow(COMMUNICATIONS, month, _COLUMNS, ("id", ids))
        found = {
            id: Origin(name or _name(address), address, sent_at)
            for id, name, address, sent_at in COMMUNICATIONS.to_tuples(rows, _COLUMNS)
        }
        if found:
            columns = ["communication_id", "requests"]
            for row in lake.read_arrow(READINGS, month, columns, (columns[0], list(found))).to_pylist():
                passed_on = (each for each in row.get("requests") or () if each["author"])
                found[row[columns[0]]].authors.update((squash(it["quote"]), it["author"]) for it in passed_on)
        origins |= found
    return origins


def complete_evidence(evidence: Iterable[Citation], origins: Mapping[str, Origin]) -> tuple[Citation, ...]:
    """Adds who wrote each quotation and when, and drops words that a longer one from its mail has."""
    kept: list[tuple[datetime, Citation]] = []
    for each in sorted(evidence, key=lambda it: -len(it.quote)):
        quote, id = squash(each.quote), each.communication_id
        if not any(other.communication_id == id and quote in other.quote for _, other in kept):
            origin = origins.get(id, Origin())
            kept.append((origin.sent_at or _UNDATED, _attribute(quote, id, origin)))
    return tuple(citation for _, citation in sorted(kept, key=lambda pair: pair[0]))


def _attribute(quote: str, id: str, origin: Origin) -> Citation:
    day = origin.sent_at and to_local_day(origin.sent_at)
    authors = (who for words, who in origin.authors.items() if quote and (words in quote or quote in words))
    author = next(authors, origin.sender)
    if author in (origin.sender, origin.address):
        return Citation(quote, id, origin.sender, day)
    return Citation(quote, id, _name(author), day, forwarded_by=origin.sender)


def _name(address: str) -> str:
    return name_address(address) or address
