"""Builds the `tracker_items` stage: archives a source's current payloads, then parses the archive."""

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
from lore_pipelines.tracker import records
from lore_pipelines.tracker.archive import list_archived
from lore_pipelines.tracker.drafts import Contents
from lore_pipelines.tracker.exports import ImportResult, import_export, list_export

VERSION = 4
TABLES: tuple[Table[Any], ...] = (
    records.TRACKER_ITEMS,
    records.ITEM_DIGESTS,
    records.TRACKER_THREADS,
    records.TRACKER_EVENTS,
    records.TRACKER_LINKS,
    records.TRACKER_MONTHS,
    records.TRACKER_ORIGINS,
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
    from lore_pipelines.tracker.assembly import assemble_tracker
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
    hashes = {location: payload.sha256 for location, payload in archived.items()}
    origin = records.Origin(hash_values(VERSION, hashes))
    # A server is built on every sync, often with nothing new. An export is built only when it must be parsed.
    output = _reuse_rows(home, name, origin) if source.kind != "tracker" else None
    if output is None:
        parsed = imported.contents
        payloads = [parsed.get(where) or _read_archived(home, where, hashes[where]) for where in hashes]
        output = assemble_tracker(name, payloads)
    rows = {**output.rows, records.TRACKER_ORIGINS: [origin]}
    return replace(output, rows=rows, failures=[*imported.failures, *output.failures], error=error)


def _reuse_rows(home: Home, name: str, origin: records.Origin) -> Output | None:
    """Returns the rows already in the lake, if they are intact and were made from the same payloads."""
    receipt = home.lake.read_receipts("tracker_items").get(name)
    sizes = {table.name: home.lake.list_partitions(table).get(name) for table in TABLES}
    if not receipt or receipt.sizes != sizes:
        return None
    try:
        if home.lake.read(records.TRACKER_ORIGINS, name) != [origin]:
            return None
        rows = {table: home.lake.read(table, name) for table in TABLES}
    except StorageError:
        return None
    return Output(rows, receipt.counts, [failure for failure in receipt.failures if not failure.transient])


def _read_archived(home: Home, location: str, sha256: str) -> Contents:
    from lore_pipelines.tracker.payloads.formats import read_payload

    try:
        return read_payload(home.files.get(sha256), location)
    except InputError as error:
        return Contents(failures=[Failure(location, error.message)])
