"""Copies originals into Files, and notes in the ledger where each was seen."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from lore_pipelines.home import Home
from lore_pipelines.mail.message import Original, Unread
from lore_pipelines.mail.parsers import read_postmark
from lore_pipelines.mail.sources.folders import MailFile, read_mail_file
from lore_pipelines.mail.tables import mail_files, mail_sightings
from lore_pipelines.months import to_month
from lore_pipelines.sources import (
    Source,
    save_cursor,
)
from lore_pipelines.storage.ledger.database import insert_new, upsert
from lore_pipelines.storage.receipt import Failure

_BATCH_BYTES = 64 * 2**20
_BATCH_MESSAGES = 2000


@dataclass
class Tally:
    """Every input is counted once."""

    new: int = 0
    duplicate: int = 0
    failures: list[Failure] = field(default_factory=list)


class Collector:
    """Stores originals in batches. A file's stamp or a cursor is saved only with or after its messages."""

    def __init__(self, home: Home, source: Source) -> None:
        self.home, self.source = home, source
        self.tally = Tally()
        self._stamps: list[dict[str, str]] = []
        self._originals: list[Original] = []
        self._size = 0

    def add_file(self, file: MailFile, stamp: str) -> None:
        """A file with a failure gets no stamp, and so is read again."""
        failed_before = len(self.tally.failures)
        self.add(read_mail_file(file))
        if len(self.tally.failures) == failed_before:
            self._stamps.append({"source": self.source.name, "location": file.location, "stamp": stamp})

    def add(self, items: Iterable[Original | Unread]) -> None:
        for item in items:
            if isinstance(item, Unread):
                self._report(item)
                continue
            self._originals.append(item)
            self._size += len(item.content)
            if self._size > _BATCH_BYTES or len(self._originals) >= _BATCH_MESSAGES:
                self.commit()

    def _report(self, item: Unread) -> None:
        kept = f" (kept as {self.home.files.put_originals([item.content])[0]})" if item.content else ""
        self.tally.failures.append(
            Failure(f"{self.source.name}: {item.location}", item.reason + kept, item.retry)
        )

    def commit(self, cursor: str | None = None) -> None:
        hashes = self.home.files.put_originals([original.content for original in self._originals])
        rows = list(map(self._describe, self._originals, hashes))
        with self.home.ledger.write() as connection:
            known = connection.scalars(
                sa.select(mail_sightings.c.sha256).where(mail_sightings.c.sha256.in_(hashes))
            )
            new = len(set(hashes).difference(known))
            insert_new(connection, mail_sightings, rows)
            _gather_kin(connection, {row["kin"] for row in rows if row["kin"]})
            upsert(connection, mail_files, self._stamps)
            if cursor is not None:
                save_cursor(connection, self.source, cursor)
        self.tally.new += new
        self.tally.duplicate += len(hashes) - new
        self._originals, self._stamps, self._size = [], [], 0

    def _describe(self, original: Original, sha256: str) -> dict[str, Any]:
        postmark = read_postmark(original.content)
        fallback = None if postmark.date else postmark.received or original.envelope_date
        return {
            "source": self.source.name,
            "folder": original.folder,
            "location": original.location,
            "sha256": sha256,
            "month": to_month(postmark.date or fallback),
            "fallback_date": fallback,
            "kin": None if postmark.date else postmark.kin,
            "conversation_id": original.conversation_id,
        }


def _gather_kin(connection: sa.Connection, kins: Iterable[str]) -> None:
    """Copies of an undated message may have arrived in different months; they must meet in one."""
    for kin in kins:
        earliest = connection.scalar(
            sa.select(sa.func.min(mail_sightings.c.fallback_date)).filter_by(kin=kin)
        )
        connection.execute(sa.update(mail_sightings).filter_by(kin=kin).values(month=to_month(earliest)))
