"""The work logs' section of the search index: an entry for each note."""

from collections.abc import Iterator
from datetime import UTC, datetime, time
from pathlib import PurePosixPath
from urllib.parse import quote

from lore_pipelines.home import Home
from lore_pipelines.search.section import Entry
from lore_pipelines.vault.records import WORKLOG_NOTES


def read_note_entries(home: Home, month: str) -> Iterator[Entry]:
    for note in home.lake.read(WORKLOG_NOTES, month):
        yield Entry(
            kind="note",
            id=f"{note.source}/{note.path}",
            title=PurePosixPath(note.path).stem,
            text=note.text,
            date=datetime.combine(note.noted_on, time(), UTC) if note.noted_on else None,
            url=f"obsidian://open?vault={quote(note.vault, safe='')}&file={quote(note.path, safe='')}",
        )
