"""The chats' section of the search index: an entry for each thread, and a card that says where it is."""

from collections.abc import Iterator, Set

import pyarrow as pa

from lore_pipelines.errors import NotFoundError
from lore_pipelines.home import Home
from lore_pipelines.search.section import Card, Entry
from lore_pipelines.tracker.records import CHAT_DIGESTS, CHAT_THREADS, Discussion

_SOURCE = "chat_source"


def list_chat_keys(home: Home, source: str) -> pa.Table:
    return home.lake.scan(CHAT_DIGESTS, ["id", "digest"], [source]).rename_columns(["key", "digest"])


def read_chat_entries(home: Home, source: str, ids: Set[str]) -> Iterator[tuple[str, Entry | Card]]:
    for thread in _read_threads(home, source, ids):
        id, first = thread.id, thread.notes[0]
        if text := "\n\n".join(note.body for note in thread.notes if not note.system):
            yield (
                id,
                Entry("thread", id, thread.title, text, first.author, first.created_at, source, first.url),
            )
        yield id, Card(_SOURCE, id, source)


def find_chat_thread(home: Home, id: str) -> Discussion:
    source = home.index.read_card(_SOURCE, id)
    for thread in _read_threads(home, source, {id}) if source else ():
        return thread
    raise NotFoundError(f'There is no thread "{id}"', "If it is new, run `lore sync`.")


def _read_threads(home: Home, source: str, ids: Set[str]) -> list[Discussion]:
    return CHAT_THREADS.to_records(home.lake.read_arrow(CHAT_THREADS, source, match=("id", ids)))
