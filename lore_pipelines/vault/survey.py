"""Finds the notes of each month. A note's month may depend on its text, so it is remembered between runs."""

import os
import time
from collections import defaultdict
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import NamedTuple

import msgspec

from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.months import UNDATED, to_month
from lore_pipelines.sources import Family, Source, list_sources
from lore_pipelines.storage.receipt import Failure
from lore_pipelines.vault.dates import Dating, settle_days
from lore_pipelines.vault.notes import is_note, list_files, make_printable, read_note
from lore_pipelines.vault.strays import find_linked_files, list_strays

VERSION = 6
"""Increase this when the same note would give other links or another date."""

_PATH = "_surveys/worklog.json"
_SETTLING_SECONDS = 2
"""A note that changed more recently is not remembered, as one more edit might leave it the same stamp."""


class _Finding(NamedTuple):
    stamp: str
    dating: Dating
    digest: str
    """Empty for a weekly report, which is Lore's own writing and no part of the work log."""
    linked_files: tuple[str, ...]


class DatedNote(NamedTuple):
    source: Source
    path: str
    digest: str
    day: date | None


class Survey:
    """The notes of all vaults. Only those whose stamp differs from the saved survey's are read."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._saved: dict[str, _Finding] = {}
        self._found: dict[str, _Finding] = {}
        self.months: dict[str, list[DatedNote]] = defaultdict(list)
        self.failures: dict[str, list[Failure]] = defaultdict(list)
        """For each month, the notes whose date is in doubt. Files that are no notes count as undated."""
        sources = list_sources(home, Family.VAULT)
        if sources:
            # Without a readable survey every note is read.
            with suppress(OSError, UnicodeDecodeError, msgspec.DecodeError):
                self._saved = msgspec.json.decode(home.lake.folder.read(_PATH), type=dict[str, _Finding])
        for source in sources:
            self._add(source)

    def _add(self, source: Source) -> None:
        vault = hash_values(VERSION, source.name, source.location)[:12]
        notes, others = {}, []
        for path, entry in list_files(source):
            if not is_note(path):
                others.append(path)
            elif (finding := self._find(f"{vault} {path!a}", source, path, _make_stamp(entry))).digest:
                notes[path] = finding
        days, doubts = settle_days(Path(source.location), {path: each.dating for path, each in notes.items()})
        for path, day in days.items():
            self.months[to_month(day)].append(DatedNote(source, path, notes[path].digest, day))
        for path, doubt in doubts.items():
            self.failures[to_month(days[path])].append(
                Failure(f"{source.name}/{make_printable(path)}", doubt)
            )
        linked = {name for finding in notes.values() for name in finding.linked_files}
        for failure in list_strays(source.name, others, linked):
            self.failures[UNDATED].append(failure)

    def _find(self, key: str, source: Source, path: str, stamp: str) -> _Finding:
        finding = self._saved.get(key)
        if not (finding and finding.stamp == stamp):
            note = read_note(source, path)
            digest = "" if note.is_report else hash_values(note, Path(source.location).name)
            finding = _Finding(
                "" if note.problem else stamp, note.dating, digest, find_linked_files(note.text)
            )
        if finding.stamp:
            self._found[key] = finding
        return finding

    def save(self) -> None:
        if self._found != self._saved:
            self._home.lake.folder.write(_PATH, msgspec.json.encode(self._found))
            self._saved = self._found


def forget_survey(home: Home) -> None:
    """Makes the next survey read every note."""
    home.lake.folder.delete(_PATH)


def _make_stamp(entry: os.DirEntry[str]) -> str:
    """Returns a file's size and times, or an empty string. A copying tool can keep mtime, but not ctime."""
    try:
        status = entry.stat()
    except OSError:
        return ""
    is_settled = abs(time.time() - max(status.st_mtime, status.st_ctime)) >= _SETTLING_SECONDS
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}" if is_settled else ""
