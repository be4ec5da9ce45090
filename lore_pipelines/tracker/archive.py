"""Keeps a tracker's raw payloads in Files, and in the ledger which of them are its present state."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import sqlalchemy as sa

from lore_pipelines.home import Home
from lore_pipelines.sources import Source
from lore_pipelines.storage.ledger.database import upsert
from lore_pipelines.tracker.tables import tracker_payloads as payloads


@dataclass(frozen=True)
class Payload:
    location: str
    stamp: str
    content: bytes


@dataclass(frozen=True)
class Archived:
    sha256: str
    stamp: str


def list_archived(home: Home, source: Source) -> dict[str, Archived]:
    """The current payload of each location, in the order of the locations."""
    query = sa.select(payloads.c.location, payloads.c.sha256, payloads.c.stamp)
    with home.ledger.read() as connection:
        rows = connection.execute(query.filter_by(source=source.name, is_current=True))
        return {location: Archived(sha256, stamp) for location, sha256, stamp in sorted(rows)}


def archive_payloads(home: Home, source: Source, read: Sequence[Payload], gone: Collection[str] = ()) -> None:
    """Makes each payload its location's current one, and leaves the locations in `gone` without any."""
    retired = [{"retired": location} for location in (*gone, *(payload.location for payload in read))]
    if not retired:
        return
    hashes = home.files.put_originals([payload.content for payload in read])
    shared = {"source": source.name, "is_current": True, "seen_at": datetime.now(UTC)}
    rows = [
        {**shared, "location": payload.location, "sha256": sha256, "stamp": payload.stamp}
        for payload, sha256 in zip(read, hashes, strict=True)
    ]
    at_location = (payloads.c.source == source.name) & (payloads.c.location == sa.bindparam("retired"))
    with home.ledger.write() as connection:
        connection.execute(sa.update(payloads).where(at_location).values(is_current=False), retired)
        upsert(connection, payloads, rows)
