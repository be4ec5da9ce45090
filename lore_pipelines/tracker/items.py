"""Builds the `tracker_items` stage: archives a source's current payloads, then parses what changed."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from lore_pipelines.errors import InputError, LoreError, StorageError
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.sources import Family, Source, get_source, list_sources
from lore_pipelines.stages.stage import Changes, Output
from lore_pipelines.storage.receipt import Failure
from lore_pipelines.tracker.archive import list_parsed
from lore_pipelines.tracker.backlog import Remainder
from lore_pipelines.tracker.drafts import Contents
from lore_pipelines.tracker.exports import ImportResult, import_export, list_export, mark_tables, report_empty

_listings: dict[Source, dict[str, str]] = {}
"""The files of each export at its last fingerprint, which spares the build that follows a second walk."""


def fingerprint_sources(home: Home) -> dict[str, str | None]:
    return {source.name: _fingerprint(home, source) for source in list_sources(home, Family.TRACKER)}


def _fingerprint(home: Home, source: Source) -> str | None:
    """Returns None, which forces a build, for a server and for an export that cannot be read.

    Only a request shows whether a server has changed, and the build reports the export's error.
    """
    _listings.pop(source, None)
    if source.kind != "tracker":
        return None
    try:
        _listings[source] = stamps = list_export(Path(source.location))
    except InputError:
        return None
    return hash_values(source, stamps, home.config.tracker.model_dump())


def build_items(home: Home, name: str, changes: Changes | None = None) -> Output:
    """Builds a source's tables. If the source fails, they come from the archive, with the error attached.

    With `changes`, only the payloads that differ from those of the last build are parsed.
    """
    from lore_pipelines.tracker.revision import revise_tables

    source = get_source(home, name, Family.TRACKER)
    imported, remainder, error = ImportResult(), Remainder(), None
    try:
        imported, remainder, error = _import_source(home, source, is_thorough=changes is None)
    except StorageError:
        raise
    except LoreError as raised:
        error = raised
    hashes = imported.hashes or list_parsed(home, source)
    if error and not hashes:
        raise error

    def parse(location: str) -> Contents:
        contents = imported.contents.get(location) or _read_archived(home, location, hashes[location])
        return report_empty(source, location, contents)

    read_old = partial(home.lake.read_arrow, partition=name) if changes else None
    output = revise_tables(name, mark_tables(home, source, hashes), parse, read_old)
    if output is None:
        assert changes
        failures = [failure for failure in changes.previous.failures if not failure.transient]
        output = Output({}, changes.previous.counts, failures)
    failures = [*imported.failures, *output.failures]
    return replace(output, failures=failures, error=error, details=remainder.encode())


def _import_source(
    home: Home, source: Source, *, is_thorough: bool
) -> tuple[ImportResult, Remainder, LoreError | None]:
    if source.kind == "tracker":
        stamps = _listings.pop(source, None) or list_export(Path(source.location))
        return import_export(home, source, stamps, is_thorough=is_thorough), Remainder(), None
    from lore_pipelines.tracker.remote.download import fetch_changes

    fetched = fetch_changes(home, source)
    return ImportResult(failures=fetched.failures), fetched.remainder, fetched.error


def _read_archived(home: Home, location: str, sha256: str) -> Contents:
    from lore_pipelines.tracker.payloads.formats import read_payload

    try:
        return read_payload(home.files.get(sha256), location, home.config.tracker)
    except InputError as error:
        return Contents(failures=[Failure(location, error.message)])
