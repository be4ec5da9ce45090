"""The `mail_inventory` stage: finds what is new in each source, and has it collected."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path

import sqlalchemy as sa

from lore_pipelines.errors import LoreError
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.mail.collector import Collector, Tally
from lore_pipelines.mail.records import FOLDER_COUNTS, FolderCount
from lore_pipelines.mail.sources.folders import MailFile, list_mail_files
from lore_pipelines.mail.sources.mailbox import open_mailbox
from lore_pipelines.mail.tables import mail_files, mail_sightings
from lore_pipelines.progress import track
from lore_pipelines.sources import (
    Family,
    Source,
    get_source,
    list_sources,
    read_cursor,
    resolve_path,
)
from lore_pipelines.stages.stage import Output
from lore_pipelines.stages.workers import map_in_workers
from lore_pipelines.storage.ledger.database import upsert

_FILES_IN_A_JOB = 250


class _Probes(Mapping[str, str | None]):
    """Probes a source when it is looked up, so that a run for one folder signs in to no server."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = {source.name: source for source in sources}

    def __getitem__(self, name: str) -> str | None:
        return _probe(self._sources[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._sources)

    def __len__(self) -> int:
        return len(self._sources)


def fingerprint_sources(home: Home) -> Mapping[str, str | None]:
    return _Probes(list_sources(home, Family.MAIL))


def _probe(source: Source) -> str | None:
    try:
        if source.kind != "mail":
            token = open_mailbox(source.kind, source.location, source.secret_env).probe()
            return token and hash_values(source.location, token)
        files = list_mail_files(resolve_path(source.location))
        return hash_values(source.location, "|".join([f"{file.location} {file.stamp}" for file in files]))
    except LoreError:
        # Building meets the same error, and reports it in a run of its own.
        return None


def take_inventory(home: Home, name: str) -> Output:
    source = get_source(home, name, Family.MAIL)
    tallies = _collect_files(home, source) if source.kind == "mail" else [_collect_mailbox(home, source)]
    failures = sorted((each for tally in tallies for each in tally.failures), key=lambda each: each.item)
    counts = {
        "new": sum(tally.new for tally in tallies),
        "duplicate": sum(tally.duplicate for tally in tallies),
        "failed": len(failures),
    }
    where = (mail_sightings.c.source, mail_sightings.c.folder, mail_sightings.c.month)
    query = sa.select(*where, sa.func.count(mail_sightings.c.sha256.distinct())).filter_by(source=name)
    with home.ledger.read() as connection:
        folders = [FolderCount(*row) for row in connection.execute(query.group_by(*where).order_by(*where))]
    return Output({FOLDER_COUNTS: folders}, counts, failures)


def forget_read_files(home: Home) -> None:
    """Has every mail file read again next time, which also brings back a lost original."""
    with home.ledger.write() as connection:
        connection.execute(sa.delete(mail_files))


def forget_touched_files(home: Home, since: datetime) -> None:
    """Likewise for files that changed after a time by the disk's own stamp, which no copying tool sets."""
    for source in list_sources(home, Family.MAIL):
        # Reading the source reports what is wrong with it.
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


def _collect_mailbox(home: Home, source: Source) -> Tally:
    collector = Collector(home, source)
    mailbox = open_mailbox(source.kind, source.location, source.secret_env)
    for batch in track(mailbox.fetch(read_cursor(home, source)), f"fetching {source.name}"):
        collector.add(batch.items)
        collector.commit(batch.cursor)
    return collector.tally


def _collect_files(home: Home, source: Source) -> list[Tally]:
    query = sa.select(mail_files.c.location, mail_files.c.stamp).filter_by(source=source.name)
    with home.ledger.read() as connection:
        known = dict(connection.execute(query).all())
    files = [
        (file, hash_values(source.location, file.stamp))
        for file in list_mail_files(resolve_path(source.location))
    ]
    changed = [(file, stamp) for file, stamp in files if known.get(file.location) != stamp]
    jobs = [changed[start : start + _FILES_IN_A_JOB] for start in range(0, len(changed), _FILES_IN_A_JOB)]
    tallies = map_in_workers(partial(_collect_some, source), home, jobs)
    return list(track(tallies, f"reading {source.name}", len(jobs)))


def _collect_some(source: Source, home: Home, files: Sequence[tuple[MailFile, str]]) -> Tally:
    collector = Collector(home, source)
    for file, stamp in files:
        collector.add_file(file, stamp)
    collector.commit()
    return collector.tally
