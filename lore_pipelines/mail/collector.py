"""Copies originals into the file store, and records in the ledger where each was found."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from lore_pipelines.home import Home
from lore_pipelines.mail.message import Original, ReadFailure
from lore_pipelines.mail.parsers import parse_header_summary
from lore_pipelines.mail.sources.folders import MailFile, read_mail_file
from lore_pipelines.mail.tables import mail_files, mail_sightings
from lore_pipelines.months import to_month
from lore_pipelines.sources import Source, save_cursor
from lore_pipelines.storage.ledger.database import insert_new, upsert
from lore_pipelines.storage.receipt import Failure

_BATCH_BYTES = 64 * 2**20
_BATCH_MESSAGES = 2000


@dataclass
class CollectionResult:
    """What a collector did. Each input is counted once: as new, as a duplicate or as a failure."""

    new: int = 0
    duplicate: int = 0
    failures: list[Failure] = field(default_factory=list)


class Collector:
    """Stores originals in batches.

    A file's stamp or a server's cursor is saved only with or after its messages, so a crash loses no mail.
    """

    def __init__(self, home: Home, source: Source) -> None:
        self.home, self.source = home, source
        self.result = CollectionResult()
        self._stamps: list[dict[str, str]] = []
        self._originals: list[Original] = []
        self._size = 0

    def add_file(self, file: MailFile, stamp: str) -> None:
        """Adds a file's messages. If any fails, the file's stamp is not saved, so it will be read again."""
        failed_before = len(self.result.failures)
        self.add(read_mail_file(file))
        if len(self.result.failures) == failed_before:
            self._stamps.append({"source": self.source.name, "location": file.location, "stamp": stamp})

    def add(self, items: Iterable[Original | ReadFailure]) -> None:
        for item in items:
            if isinstance(item, ReadFailure):
                self._add_failure(item)
                continue
            self._originals.append(item)
            self._size += len(item.content)
            if self._size > _BATCH_BYTES or len(self._originals) >= _BATCH_MESSAGES:
                self.commit()

    def _add_failure(self, item: ReadFailure) -> None:
        kept = f" (kept as {self.home.files.put_originals([item.content])[0]})" if item.content else ""
        self.result.failures.append(
            Failure(f"{self.source.name}: {item.location}", item.reason + kept, item.retry)
        )

    def commit(self, cursor: str | None = None) -> None:
        hashes = self.home.files.put_originals([original.content for original in self._originals])
        rows = list(map(self._to_sighting, self._originals, hashes))
        with self.home.ledger.write() as connection:
            known = connection.scalars(
                sa.select(mail_sightings.c.sha256).where(mail_sightings.c.sha256.in_(hashes))
            )
            new = len(set(hashes).difference(known))
            insert_new(connection, mail_sightings, rows)
            _move_copies_to_one_month(connection, {row["kin"] for row in rows if row["kin"]})
            upsert(connection, mail_files, self._stamps)
            if cursor is not None:
                save_cursor(connection, self.source, cursor)
        self.result.new += new
        self.result.duplicate += len(hashes) - new
        self._originals, self._stamps, self._size = [], [], 0

    def _to_sighting(self, original: Original, sha256: str) -> dict[str, Any]:
        summary = parse_header_summary(original.content)
        fallback = None if summary.date else summary.received or original.envelope_date
        return {
            "source": self.source.name,
            "folder": original.folder,
            "location": original.location,
            "sha256": sha256,
            "month": to_month(summary.date or fallback),
            "fallback_date": fallback,
            "kin": None if summary.date else summary.header_hash,
            "conversation_id": original.conversation_id,
        }


def _move_copies_to_one_month(connection: sa.Connection, header_hashes: Iterable[str]) -> None:
    """Moves all copies of each undated message to the month of the earliest, so that they are merged.

    Without a Date header each copy is dated by its arrival, which may be in different months.
    """
    for header_hash in header_hashes:
        earliest = connection.scalar(
            sa.select(sa.func.min(mail_sightings.c.fallback_date)).filter_by(kin=header_hash)
        )
        connection.execute(
            sa.update(mail_sightings).filter_by(kin=header_hash).values(month=to_month(earliest))
        )
