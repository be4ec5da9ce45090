"""Stores a tracker's raw payloads as files, and records in the ledger which of them are current."""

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


def list_hashes(home: Home, source: Source) -> dict[str, str]:
    """Returns the SHA-256 of the current payload at each location, sorted by location."""
    return dict(sorted(_list_current(home, source, payloads.c.sha256).items()))


def list_stamps(home: Home, source: Source, *, is_thorough: bool) -> dict[str, str]:
    """Returns the stamp of the current payload at each location.

    If `is_thorough`, a payload whose file is lost has an empty stamp, so that it is read again.
    """
    stamps = _list_current(home, source, payloads.c.stamp)
    hashes = list_hashes(home, source) if is_thorough else {}
    return stamps | {location: "" for location, sha256 in hashes.items() if not home.files.has(sha256)}


def _list_current(home: Home, source: Source, column: sa.ColumnElement[str]) -> dict[str, str]:
    query = sa.select(payloads.c.location, column).filter_by(source=source.name, is_current=True)
    with home.ledger.read() as connection:
        return dict(connection.execute(query).all())


def archive_payloads(home: Home, source: Source, new: Sequence[Payload], gone: Collection[str] = ()) -> None:
    """Stores each payload as its location's current one. The locations in `gone` are left with none."""
    retired = [{"retired": location} for location in (*gone, *(payload.location for payload in new))]
    if not retired:
        return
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
