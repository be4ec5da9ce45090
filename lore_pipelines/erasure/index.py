"""Rids the search index of erased mail."""

from collections.abc import Iterator
from contextlib import suppress

from lore_pipelines.catalog.stages import SEARCH_INDEX
from lore_pipelines.erasure.compaction import compact
from lore_pipelines.erasure.lake import update_stage
from lore_pipelines.errors import DamageError
from lore_pipelines.home import Home
from lore_pipelines.matters.index import DOCUMENTS, WORK
from lore_pipelines.search.shards import rewrite_terms

_NAMING = """
SELECT DISTINCT kind, id, title
FROM entries JOIN chunks ON entry = entries.number JOIN chunk_texts ON chunk = chunks.number
WHERE kind NOT IN ('mail', 'matter', 'task') AND instr(lower(coalesce(author, '') || ' ' || text), ?)
ORDER BY kind, id
"""


def erase_entries(home: Home) -> None:
    with home.index.update() as connection:
        # These sections follow the audit log, which has no event for each text that was cleaned.
        connection.execute(
            "UPDATE slices SET fingerprint = '' WHERE section IN (?, ?)", (WORK.name, DOCUMENTS.name)
        )
    update_stage(home, SEARCH_INDEX, force=True)
    with home.index.update() as connection:
        connection.execute("BEGIN IMMEDIATE")
        rewrite_terms(connection)
        connection.execute("COMMIT")
        compact(connection, home.index.path)


def find_naming_records(home: Home, address: str) -> Iterator[tuple[str, str, str]]:
    """Yields the kind, ID and title of each Document, note, issue or commit that has the address."""
    with suppress(DamageError), home.index.connect() as connection:
        yield from connection.execute(_NAMING, [address]).fetchall()
