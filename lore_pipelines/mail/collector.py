"""Copies originals into the file store, and records in the ledger where each was found."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any

import sqlalchemy as sa

from lore_pipelines.errors import StorageError
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.mail.cut_copies import is_start_of
from lore_pipelines.mail.erased import ErasureMarks
from lore_pipelines.mail.message import Original, ReadFailure, SourceItem
from lore_pipelines.mail.parsers import parse_header_summary
from lore_pipelines.mail.pst_copies import reuse_earlier_copies
from lore_pipelines.mail.sources.folders import read_mail_file
from lore_pipelines.mail.sources.listing import MailFile
from lore_pipelines.mail.sources.mbox import Bookmark
from lore_pipelines.mail.tables import mail_files, mail_months, mail_sightings
from lore_pipelines.months import UNDATED, to_month
from lore_pipelines.sources import Source, save_cursor
from lore_pipelines.storage.ledger.database import insert_new, upsert
from lore_pipelines.storage.receipt import Failure

_BATCH_BYTES = 64 * 2**20
_BATCH_MESSAGES = 2000
_FACTS = ("sha256", "fallback_date", "conversation_id")
"""What the archive reads of a sighting."""


@dataclass
class CollectionResult:
    """What a collector did. Each input is counted once: as new, duplicate, erased or a failure."""

    new: int = 0
    duplicate: int = 0
    erased: int = 0
    failures: list[Failure] = field(default_factory=list)


class Collector:
    """Stores originals in batches.

    A file's stamp or a server's cursor is saved only with or after its messages, so a crash loses no mail.
    """

    def __init__(self, home: Home, source: Source) -> None:
        self.home, self.source = home, source
        self.result = CollectionResult()
        self._marks = ErasureMarks.of(home)
        self._taken = 0
        self._stamps: list[dict[str, Any]] = []
        self._originals: list[Original] = []
        self._size = 0

    def add_file(self, file: MailFile, stamp: str, bookmark: Bookmark) -> None:
        """Adds a file's messages. If any fails, the file's stamp is not saved, so it will be read again."""
        failed_before, erased_before, taken_before = (
            len(self.result.failures),
            self.result.erased,
            self._taken,
        )
        self.add(reuse_earlier_copies(self.home, file.location, read_mail_file(file, bookmark)))
        # A file of erased mail alone gets no stamp either, as its name is often the subject or the sender.
        is_erased = self.result.erased > erased_before and self._taken == taken_before
        if len(self.result.failures) == failed_before and not is_erased:
            progress = {"stamp": stamp, "bookmark": asdict(bookmark) if bookmark.passed else None}
            self._stamps.append({"source": self.source.name, "location": file.location, **progress})

    def add(self, items: Iterable[SourceItem]) -> None:
        for item in items:
            if item.content and self._marks.covers(item.content):
                self.result.erased += 1
                continue
            if isinstance(item, ReadFailure):
                self._add_failure(item)
                continue
            self._taken += 1
            self._originals.append(item)
            self._size += len(item.content)
            if self._size > _BATCH_BYTES or len(self._originals) >= _BATCH_MESSAGES:
                self.commit()

    def _add_failure(self, item: ReadFailure) -> None:
        kept = f" (kept as {self.home.files.put_originals([item.content])[0]})" if item.content else ""
        where = f"{self.source.name}: {item.location}"
        self.result.failures.append(Failure(where, item.reason + kept, item.retry))

    def commit(self, cursor: str | None = None) -> None:
        if not (self._originals or self._stamps or cursor is not None):
            return
        hashes = self.home.files.put_originals([original.content for original in self._originals])
        rows = list(map(self._to_sighting, self._originals, hashes))
        with self.home.ledger.write() as connection:
            new = _save_sightings(connection, rows, self._move_cut_copies(connection, rows))
            upsert(connection, mail_files, self._stamps)
            if cursor is not None:
                save_cursor(connection, self.source, cursor)
        self.result.new += new
        self.result.duplicate += len(hashes) - new
        self._originals, self._stamps, self._size = [], [], 0

    def _move_cut_copies(self, connection: sa.Connection, rows: Sequence[dict[str, Any]]) -> set[str]:
        """Moves a copy that was cut before its date to its whole mail's month. Returns the changed months."""
        dated = {row["location"]: row for row in rows if row["month"] != UNDATED}
        query = sa.select(*mail_sightings.c["location", "sha256"]).filter_by(month=UNDATED)
        # The source is compared as an expression, so that the index of months is the one that is used.
        is_here = (mail_sightings.c.source + "" == self.source.name) & mail_sightings.c.location.in_(dated)
        changed = set()
        for location, cut in connection.execute(query.where(is_here)).all():
            whole = dated[location]
            with suppress(StorageError):
                if is_start_of(self.home.files.get(cut), self.home.files.get(whole["sha256"])):
                    moved = {"month": whole["month"], "kin": None}
                    connection.execute(sa.update(mail_sightings).filter_by(sha256=cut), moved)
                    changed |= {UNDATED, whole["month"]}
        return changed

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


def _save_sightings(connection: sa.Connection, rows: Sequence[dict[str, Any]], changed: set[str]) -> int:
    """Stores sightings, gives the months that they change a new version, and counts the new originals."""
    hashes = {row["sha256"] for row in rows}
    query = sa.select(*mail_sightings.c[_FACTS]).where(mail_sightings.c.sha256.in_(hashes))
    known = set(map(tuple, connection.execute(query)))
    insert_new(connection, mail_sightings, rows)
    # Known bytes in one more place, as when a Maildir flag renames a file, change no month.
    news = [row for row in rows if tuple(row[name] for name in _FACTS) not in known]
    moved = _move_copies_to_one_month(connection, {row["kin"] for row in rows if row["kin"]})
    last_id = connection.scalar(sa.select(sa.func.max(mail_sightings.c.id)))
    version = hash_values(last_id, [row["sha256"] for row in news])
    months = changed.union(moved, (row["month"] for row in news))
    upsert(connection, mail_months, [{"month": month, "version": version} for month in sorted(months)])
    is_empty = ~sa.exists().where(mail_sightings.c.month == mail_months.c.month)
    connection.execute(sa.delete(mail_months).where(mail_months.c.month.in_(months), is_empty))
    return len(hashes.difference(sha256 for sha256, *_ in known))


def _move_copies_to_one_month(connection: sa.Connection, header_hashes: Iterable[str]) -> set[str]:
    """Moves all copies of each undated message to the month of the earliest, so that they are merged.

    Without a Date header each copy is dated by its arrival, which may be in different months. Returns the
    months that lost or gained a copy.
    """
    changed: set[str] = set()
    for header_hash in header_hashes:
        is_copy = mail_sightings.c.kin == header_hash
        copies = connection.execute(
            sa.select(*mail_sightings.c["month", "fallback_date"]).where(is_copy)
        ).all()
        earliest = to_month(min((date for _, date in copies if date), default=None))
        if left := {month for month, _ in copies} - {earliest}:
            connection.execute(sa.update(mail_sightings).where(is_copy).values(month=earliest))
            changed |= {earliest, *left}
    return changed
