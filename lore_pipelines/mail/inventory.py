"""Builds the `mail_inventory` stage, which finds what is new in each mail source and has it collected."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import accumulate
from pathlib import Path

import pyarrow as pa
import sqlalchemy as sa

from lore_pipelines.errors import LoreError
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.mail.collector import CollectionResult, Collector
from lore_pipelines.mail.erased import SKIPPED
from lore_pipelines.mail.records import FOLDER_COUNTS, FolderCount
from lore_pipelines.mail.sources.listing import FileGroup, list_file_groups
from lore_pipelines.mail.sources.mailbox import open_mailbox
from lore_pipelines.mail.sources.mbox import Bookmark
from lore_pipelines.mail.tables import mail_files, mail_sightings
from lore_pipelines.progress import track
from lore_pipelines.sources import Family, Source, get_source, list_sources, read_cursor, resolve_path
from lore_pipelines.stages.stage import Changes, Output
from lore_pipelines.stages.workers import map_in_workers
from lore_pipelines.storage.ledger.database import upsert
from lore_pipelines.storage.receipt import Failure


class _Listings(threading.local):
    """Hands the listing that a fingerprint made to the build that follows, so a folder is walked once."""

    def __init__(self) -> None:
        self._groups: dict[str, list[FileGroup]] = {}

    def walk(self, source: Source) -> list[FileGroup]:
        self.forget(source)
        return self.recall(source)

    def recall(self, source: Source) -> list[FileGroup]:
        if source.location not in self._groups:
            self._groups[source.location] = list_file_groups(resolve_path(source.location))
        return self._groups[source.location]

    def forget(self, source: Source) -> None:
        self._groups.pop(source.location, None)


_listings = _Listings()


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
        return hash_values(source.location, [group.compute_digest() for group in _listings.walk(source)])
    except LoreError:
        # With no fingerprint the source is built, and the build meets the same error and reports it.
        return None


def list_group_digests(home: Home, name: str) -> pa.Table:
    """Lists a key for each group of files. A server has none, as its cursor tells what is new."""
    source = get_source(home, name, Family.MAIL)
    groups = _listings.recall(source) if source.kind == "mail" else []
    digests = pa.array([group.compute_digest() for group in groups], pa.string())
    return pa.table({"key": digests, "digest": digests})


def take_inventory(home: Home, name: str, changes: Changes | None = None) -> Output:
    """Collects a source's new originals, and returns its counts by folder and month."""
    source = get_source(home, name, Family.MAIL)
    is_folder = source.kind == "mail"
    results = _collect_files(home, source, changes) if is_folder else [_collect_mailbox(home, source)]
    failures = sorted((each for result in results for each in result.failures), key=lambda each: each.item)
    counts = {
        "new": sum(result.new for result in results),
        "duplicate": sum(result.duplicate for result in results),
        "failed": len(failures),
    }
    if erased := sum(result.erased for result in results):
        counts[SKIPPED] = erased
    return Output({FOLDER_COUNTS: count_folders(home, name)}, counts, failures)


def count_folders(home: Home, name: str) -> list[FolderCount]:
    where = (mail_sightings.c.source, mail_sightings.c.folder, mail_sightings.c.month)
    query = sa.select(*where, sa.func.count(mail_sightings.c.sha256.distinct())).filter_by(source=name)
    with home.ledger.read() as connection:
        return [FolderCount(*row) for row in connection.execute(query.group_by(*where).order_by(*where))]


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
            for group in list_file_groups(resolve_path(source.location)) if source.kind == "mail" else []:
                cleared = [
                    {"source": source.name, "location": file.location, "stamp": "", "bookmark": None}
                    for file in group.list_files()
                    if file.stamp and Path(file.path).stat().st_ctime > since.timestamp()
                ]
                if cleared:
                    with home.ledger.write() as connection:
                        upsert(connection, mail_files, cleared)


def _collect_mailbox(home: Home, source: Source) -> CollectionResult:
    collector = Collector(home, source)
    mailbox = open_mailbox(source.kind, source.location, source.secret_env)
    for batch in track(mailbox.fetch(read_cursor(home, source)), f"fetching {source.name}"):
        collector.add(batch.items)
        collector.commit(batch.cursor)
    return collector.result


def _collect_files(home: Home, source: Source, changes: Changes | None) -> list[CollectionResult]:
    groups = _listings.recall(source)
    _listings.forget(source)
    if changes:
        failed = set(_list_failed_locations(source, changes.previous.failures))
        groups = [
            group
            for group in groups
            if group.compute_digest() in changes.changed or (failed and failed & set(group.list_locations()))
        ]
    results = map_in_workers(partial(_collect_group, source), home, groups)
    return list(track(results, f"reading {source.name}", len(groups)))


def _list_failed_locations(source: Source, failures: Iterable[Failure]) -> Iterator[str]:
    """Yields the files that may have failed. A `#` starts a place in a file, or is part of its name."""
    for failure in failures:
        pieces = failure.item.removeprefix(f"{source.name}: ").split("#")
        yield from accumulate(pieces, "{}#{}".format)


def _collect_group(source: Source, home: Home, group: FileGroup) -> CollectionResult:
    is_in_group = mail_files.c.location.in_(group.list_locations())
    query = sa.select(mail_files).filter_by(source=source.name).where(is_in_group)
    with home.ledger.read() as connection:
        known = {row.location: (row.stamp, row.bookmark) for row in connection.execute(query)}
    collector = Collector(home, source)
    for file in group.list_files():
        known_stamp, bookmark = known.get(file.location, (None, None))
        if (stamp := hash_values(source.location, file.stamp)) != known_stamp:
            collector.add_file(file, stamp, Bookmark(**bookmark or {}))
    collector.commit()
    return collector.result
