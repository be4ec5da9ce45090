"""Puts a few entries in the index at once, outside a sync, if that needs no waiting."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass

from lore_pipelines.errors import LoreError
from lore_pipelines.home import Home
from lore_pipelines.search.section import Content, IndexSection
from lore_pipelines.search.writer import Writer

STAGE_NAME = "search_index"
"""The stage that writes the index. Its lock admits the one writer."""
_WAIT_FOR_READERS_MS = 250


@dataclass(frozen=True)
class Patch:
    section: IndexSection
    partition: str
    ids: Collection[str] | None
    """The IDs whose contents are replaced. None replaces the whole partition."""
    contents: Iterable[Content]


def try_patches(home: Home, patches: Iterable[Patch]) -> None:
    """Applies the patches, unless the index is being written, is unsealed or cannot be written.

    Their slices stay stale in any case, so the next sync reads them again and reports any error.
    """
    with suppress(LoreError), home.locks.try_hold(STAGE_NAME) as is_held:
        # Opening an unsealed index for writing would first read all of it.
        if is_held and home.index.is_sealed() and (due := list(patches)):
            _apply(home, due)


def _apply(home: Home, patches: Iterable[Patch]) -> None:
    with home.index.update() as connection:
        connection.executescript(
            f"PRAGMA foreign_keys = ON; PRAGMA busy_timeout = {_WAIT_FOR_READERS_MS};"
            # The checkpoint that follows flushes the log, so the commit need not.
            " PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE;"
        )
        writer = Writer(connection)
        for patch in patches:
            (slice,) = connection.execute(
                "INSERT INTO slices (section, partition, fingerprint) VALUES (?, ?, '')"
                " ON CONFLICT DO UPDATE SET fingerprint = '' RETURNING number",
                (patch.section.name, patch.partition),
            ).fetchone()
            keys = None if patch.ids is None else list(patch.ids)
            writer.replace(slice, keys, ((content.id, content) for content in patch.contents))
        writer.finish()
        connection.execute("COMMIT")
