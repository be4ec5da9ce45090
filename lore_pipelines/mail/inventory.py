"""Builds the `mail_inventory` stage: finds what is new in each source and passes it to a `Collector`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path

import sqlalchemy as sa

from lore_pipelines.errors import LoreError
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.mail.collector import CollectionResult, Collector
from lore_pipelines.mail.records import FOLDER_COUNTS, FolderCount
from lore_pipelines.mail.sources.folders import MailFile, list_mail_files
from lore_pipelines.mail.sources.mailbox import open_mailbox
from lore_pipelines.mail.tables import mail_files, mail_sightings
from lore_pipelines.progress import track
from lore_pipelines.sources import Family, Source, get_source, list_sources, read_cursor, resolve_path
from lore_pipelines.stages.stage import Output
from lore_pipelines.stages.workers import map_in_workers
from lore_pipelines.storage.ledger.database import upsert

_FILES_IN_A_JOB = 250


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
            touched = [
                file.location
                for file in files
                if file.stamp and Path(file.path).stat().st_ctime > since.timestamp()
            ]
            with home.ledger.write() as connection:
                upsert(
                    connection,
                    mail_files,
                    [{"source": source.name, "location": each, "stamp": ""} for each in touched],
                )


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
    files = [
        (file, hash_values(source.location, file.stamp))
        for file in list_mail_files(resolve_path(source.location))
    ]
    changed = [(file, stamp) for file, stamp in files if known.get(file.location) != stamp]
    jobs = [changed[start : start + _FILES_IN_A_JOB] for start in range(0, len(changed), _FILES_IN_A_JOB)]
    results = map_in_workers(partial(_collect_batch, source), home, jobs)
    return list(track(results, f"reading {source.name}", len(jobs)))


def _collect_batch(source: Source, home: Home, files: Sequence[tuple[MailFile, str]]) -> CollectionResult:
    collector = Collector(home, source)
    for file, stamp in files:
        collector.add_file(file, stamp)
    collector.commit()
    return collector.result
