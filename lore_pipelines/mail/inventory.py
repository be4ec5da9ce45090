"""Builds the `mail_inventory` stage, which collects what is new in each mail source.

Each original is copied into the file store, and the ledger records where it was found.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from lore_pipelines.errors import LoreError
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.mail.message import Original, ReadFailure, SourceItem
from lore_pipelines.mail.parsers import parse_header_summary
from lore_pipelines.mail.records import FOLDER_COUNTS, FolderCount
from lore_pipelines.mail.sources.folders import MailFile, list_mail_files, read_mail_file
from lore_pipelines.mail.sources.mailbox import open_mailbox
from lore_pipelines.mail.tables import mail_files, mail_sightings
from lore_pipelines.months import to_month
from lore_pipelines.progress import track
from lore_pipelines.sources import (
    Family,
    Source,
    get_source,
    list_sources,
    read_cursor,
    resolve_path,
    save_cursor,
)
from lore_pipelines.stages.stage import Output
from lore_pipelines.stages.workers import map_in_workers
from lore_pipelines.storage.ledger.database import insert_new, upsert
from lore_pipelines.storage.receipt import Failure

_FILES_IN_A_JOB = 250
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

    def add(self, items: Iterable[SourceItem]) -> None:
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
        where = f"{self.source.name}: {item.location}"
        self.result.failures.append(Failure(where, item.reason + kept, item.retry))

    def commit(self, cursor: str | None = None) -> None:
        hashes = self.home.files.put_originals([original.content for original in self._originals])
        rows = list(map(self._to_sighting, self._originals, hashes))
        known = sa.select(mail_sightings.c.sha256).where(mail_sightings.c.sha256.in_(hashes))
        with self.home.ledger.write() as connection:
            new = len(set(hashes).difference(connection.scalars(known)))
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
        is_copy = mail_sightings.c.kin == header_hash
        earliest = connection.scalar(sa.select(sa.func.min(mail_sightings.c.fallback_date)).where(is_copy))
        connection.execute(sa.update(mail_sightings).where(is_copy).values(month=to_month(earliest)))


class _LazyFingerprints(Mapping[str, str | None]):
    """Fingerprints each source only when it is looked up, so that syncing a folder contacts no server."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = {source.name: source for source in sources}

    def __getitem__(self, name: str) -> str | None:
        return _fingerprint_source(self._sources[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._sources)

    def __len__(self) -> int:
        return len(self._sources)


def fingerprint_sources(home: Home) -> Mapping[str, str | None]:
    return _LazyFingerprints(list_sources(home, Family.MAIL))


def _fingerprint_source(source: Source) -> str | None:
    try:
        if source.kind != "mail":
            token = open_mailbox(source.kind, source.location, source.secret_env).probe()
            return token and hash_values(source.location, token)
        files = list_mail_files(resolve_path(source.location))
        return hash_values(source.location, "|".join([f"{file.location} {file.stamp}" for file in files]))
    except LoreError:
        # With no fingerprint the source is built, and the build meets the same error and reports it.
        return None


def take_inventory(home: Home, name: str) -> Output:
    """Collects a source's new originals, and returns its counts by folder and month."""
    source = get_source(home, name, Family.MAIL)
    results = _collect_files(home, source) if source.kind == "mail" else [_collect_mailbox(home, source)]
    failures = sorted((each for result in results for each in result.failures), key=lambda each: each.item)
    counts = {
        "new": sum(result.new for result in results),
        "duplicate": sum(result.duplicate for result in results),
        "failed": len(failures),
    }
    where = (mail_sightings.c.source, mail_sightings.c.folder, mail_sightings.c.month)
    query = sa.select(*where, sa.func.count(mail_sightings.c.sha256.distinct())).filter_by(source=name)
    with home.ledger.read() as connection:
        folders = [FolderCount(*row) for row in connection.execute(query.group_by(*where).order_by(*where))]
    return Output({FOLDER_COUNTS: folders}, counts, failures)


def reset_file_stamps(home: Home) -> None:
    """Makes the next sync read every mail file again, which also restores any lost original."""
    with home.ledger.write() as connection:
        connection.execute(sa.delete(mail_files))


def reset_changed_file_stamps(home: Home, since: datetime) -> None:
    """Makes the next sync read again each mail file that has changed since the given time.

    This uses the file's ctime, because copying tools can preserve its size and mtime but not that.
    """
    for source in list_sources(home, Family.MAIL):
        # An unreadable source is skipped here. `take_inventory` reports the error.
        with suppress(LoreError, OSError):
            files = list_mail_files(resolve_path(source.location)) if source.kind == "mail" else []
            cleared = [
                {"source": source.name, "location": file.location, "stamp": ""}
                for file in files
                if file.stamp and Path(file.path).stat().st_ctime > since.timestamp()
            ]
            with home.ledger.write() as connection:
                upsert(connection, mail_files, cleared)


def _collect_mailbox(home: Home, source: Source) -> CollectionResult:
    collector = Collector(home, source)
    mailbox = open_mailbox(source.kind, source.location, source.secret_env)
    for batch in track(mailbox.fetch(read_cursor(home, source)), f"fetching {source.name}"):
        collector.add(batch.items)
        collector.commit(batch.cursor)
    return collector.result


def _collect_files(home: Home, source: Source) -> list[CollectionResult]:
    query = sa.select(mail_files.c.location, mail_files.c.stamp).filter_by(source=source.name)
    with home.ledger.read() as connection:
        known = dict(connection.execute(query).all())
    files = list_mail_files(resolve_path(source.location))
    stamped = [(file, hash_values(source.location, file.stamp)) for file in files]
    changed = [(file, stamp) for file, stamp in stamped if known.get(file.location) != stamp]
    jobs = [changed[start : start + _FILES_IN_A_JOB] for start in range(0, len(changed), _FILES_IN_A_JOB)]
    results = map_in_workers(partial(_collect_batch, source), home, jobs)
    return list(track(results, f"reading {source.name}", len(jobs)))


def _collect_batch(source: Source, home: Home, files: Sequence[tuple[MailFile, str]]) -> CollectionResult:
    collector = Collector(home, source)
    for file, stamp in files:
        collector.add_file(file, stamp)
    collector.commit()
    return collector.result
