"""Stores a tracker's raw payloads as files, and records in the ledger which of them are current."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import sqlalchemy as sa

from lore_pipelines.home import Home
from lore_pipelines.sources import Source
from lore_pipelines.storage.ledger.database import upsert
from lore_pipelines.tracker.tables import tracker_payloads as payloads

HIDDEN = "=hidden"
"""In the stamp of a server's item of which only comments or events have arrived so far."""


@dataclass(frozen=True)
class Payload:
    location: str
    stamp: str
    content: bytes


def list_archived(home: Home, source: Source) -> tuple[dict[str, str], dict[str, str]]:
    """Returns the SHA-256 of the current payload at each location, and its stamp."""
    query = sa.select(payloads.c.location, payloads.c.sha256, payloads.c.stamp)
    with home.ledger.read() as connection:
        rows = connection.execute(query.filter_by(source=source.name, is_current=True)).all()
    return {row[0]: row[1] for row in rows}, {row[0]: row[2] for row in rows}


def list_parsed(home: Home, source: Source) -> dict[str, str]:
    """Returns the SHA-256 of each current payload that is to be parsed, sorted by location."""
    hashes, stamps = list_archived(home, source)
    return {location: hashes[location] for location in sorted(hashes) if HIDDEN not in stamps[location]}


def find_lost(home: Home, hashes: Mapping[str, str]) -> list[str]:
    """Returns the locations whose payload is missing from the file store."""
    return [location for location, sha256 in hashes.items() if not home.files.has(sha256)]


def archive_payloads(
    home: Home, source: Source, new: Sequence[Payload], gone: Collection[str] = ()
) -> dict[str, str]:
    """Stores each payload as its location's current one. The locations in `gone` are left with none.

    Returns the SHA-256 of each new payload, by location.
    """
    retired = [{"retired": location} for location in (*gone, *(payload.location for payload in new))]
    if not retired:
        return {}
    hashes = home.files.put_originals([payload.content for payload in new])
    shared = {"source": source.name, "is_current": True, "seen_at": datetime.now(UTC)}
    rows = [
        {**shared, "location": payload.location, "sha256": sha256, "stamp": payload.stamp}
        for payload, sha256 in zip(new, hashes, strict=True)
    ]
    at_location = (payloads.c.source == source.name) & (payloads.c.location == sa.bindparam("retired"))
    with home.ledger.write() as connection:
        connection.execute(sa.update(payloads).where(at_location).values(is_current=False), retired)
        upsert(connection, payloads, rows)
    return {payload.location: sha256 for payload, sha256 in zip(new, hashes, strict=True)}
