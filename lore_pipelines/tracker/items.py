"""Builds the `tracker_items` stage: archives a source's current payloads, then parses the archive."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from lore_pipelines.errors import InputError, LoreError, StorageError
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.sources import Family, Source, get_source, list_sources
from lore_pipelines.stages.stage import Output
from lore_pipelines.storage.lake_table import Table
from lore_pipelines.storage.receipt import Failure
from lore_pipelines.tracker.archive import ArchivedPayload, list_archived
from lore_pipelines.tracker.drafts import Contents
from lore_pipelines.tracker.exports import ImportResult, import_export, list_export
from lore_pipelines.tracker.records import (
    TRACKER_EVENTS,
    TRACKER_ITEMS,
    TRACKER_LINKS,
    TRACKER_MONTHS,
    TRACKER_ORIGINS,
    TRACKER_THREADS,
    Discussion,
    MonthHash,
    Origin,
)

VERSION = 2
TABLES: tuple[Table[Any], ...] = (
    TRACKER_ITEMS,
    TRACKER_THREADS,
    TRACKER_EVENTS,
    TRACKER_LINKS,
    TRACKER_MONTHS,
    TRACKER_ORIGINS,
)


def fingerprint_sources(home: Home) -> dict[str, str | None]:
    return {source.name: _fingerprint(source) for source in list_sources(home, Family.TRACKER)}


def _fingerprint(source: Source) -> str | None:
    """Returns None, which forces a build, for a server and for an export that cannot be read.

    Only a request shows whether a server has changed, and the build reports the export's error.
    """
    try:
        return hash_values(source, list_export(Path(source.location))) if source.kind == "tracker" else None
    except InputError:
        return None


def build_items(home: Home, name: str) -> Output:
    """Builds a source's tables. If the source fails, they come from the archive, with the error attached."""
    from lore_pipelines.tracker.remote.download import fetch_changes

    source = get_source(home, name, Family.TRACKER)
    imported, error = ImportResult(), None
    try:
        if source.kind == "tracker":
            imported = import_export(home, source)
        else:
            imported.failures += fetch_changes(home, source)
    except StorageError:
        raise
    except LoreError as raised:
        error = raised
    archived = list_archived(home, source)
    if error and not archived:
        raise error
    origin = Origin(hash_values(VERSION, {location: each.sha256 for location, each in archived.items()}))
    # A server is built on every sync, often with nothing new. An export is built only when it must be parsed.
    reused = _reuse_rows(home, name, origin) if source.kind != "tracker" else None
    output = reused or _make_rows(home, name, archived, imported, origin)
    return replace(output, failures=[*imported.failures, *output.failures], error=error)


def _reuse_rows(home: Home, name: str, origin: Origin) -> Output | None:
    """Returns the rows already in the lake, if they are intact and were made from the same payloads."""
    receipt = home.lake.read_receipts("tracker_items").get(name)
    if not receipt or receipt.sizes != {
        each.name: home.lake.list_partitions(each).get(name) for each in TABLES
    }:
        return None
    try:
        if home.lake.read(TRACKER_ORIGINS, name) != [origin]:
            return None
        rows = {table: home.lake.read(table, name) for table in TABLES}
    except StorageError:
        return None
    return Output(
        rows=rows,
        counts=receipt.counts,
        failures=[failure for failure in receipt.failures if not failure.transient],
    )


def _make_rows(
    home: Home, name: str, archived: Mapping[str, ArchivedPayload], imported: ImportResult, origin: Origin
) -> Output:
    from lore_pipelines.tracker.assembly import assemble_tracker

    payloads = [
        imported.contents.get(location) or _read_archived(home, location, payload.sha256)
        for location, payload in archived.items()
    ]
    tracker = assemble_tracker(name, payloads)
    return Output(
        rows={
            TRACKER_ITEMS: tracker.items,
            TRACKER_THREADS: tracker.discussions,
            TRACKER_EVENTS: tracker.events,
            TRACKER_LINKS: tracker.links,
            TRACKER_MONTHS: _hash_months(tracker.discussions),
            TRACKER_ORIGINS: [origin],
        },
        counts={"notes": sum(len(discussion.notes) for discussion in tracker.discussions)},
        failures=tracker.failures,
    )


def _read_archived(home: Home, location: str, sha256: str) -> Contents:
    from lore_pipelines.tracker.payloads.formats import read_payload

    try:
        return read_payload(home.files.get(sha256), location)
    except InputError as error:
        return Contents(failures=[Failure(location, error.message)])


def _hash_months(discussions: Sequence[Discussion]) -> list[MonthHash]:
    by_month = defaultdict(list)
    for discussion in discussions:
        by_month[discussion.month].append(discussion)
    return [MonthHash(month, hash_values(each)) for month, each in sorted(by_month.items())]
