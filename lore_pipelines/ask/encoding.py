"""Gives the passages of one month of the index their vectors. A text that has one is not encoded again."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lore_pipelines.ask.records import PassageVector
from lore_pipelines.ask.vector_store import (
    LISTING,
    VectorStore,
    hash_text,
    open_store,
    pack_vector,
    to_signs,
    unpack_vectors,
)
from lore_pipelines.ask.windows import cut_windows, is_encoded, read_window, to_prose, to_topic
from lore_pipelines.home import Home
from lore_pipelines.llm.encoder.embeddings import Encoder
from lore_pipelines.progress import track
from lore_pipelines.search.months import read_months
from lore_pipelines.search.section import Role

_TEXTS_PER_WRITE = 128
_CHUNKS = """
SELECT kind, id, project, title, chunk_digests.digest, role, text, overlap,
    row_number() OVER (PARTITION BY entry, role ORDER BY chunks.number) - 1
FROM chunk_digests JOIN chunks ON chunks.number = chunk JOIN entries ON entries.number = entry
    JOIN chunk_texts USING (chunk)
WHERE month = ? ORDER BY date DESC, kind, id, project, chunks.number
"""


class Located(NamedTuple):
    """A passage's text, and where it is."""

    kind: str
    id: str
    project: str | None
    chunk: int
    """The chunk's digest."""
    text: str


def encode_month(home: Home, encoders: Sequence[Encoder], month: str) -> tuple[list[PassageVector], int]:
    """Returns the month's vectors, and how many texts an encoder had not seen before."""
    checksum, digests, passages = list_passages(home, month)
    rows: list[PassageVector] = []
    encoded: set[int] = set()
    for encoder in encoders:
        readable = [each for each in passages if encoder.can_read(each.text)]
        keys = [hash_text(each.text) for each in readable]
        with open_store(home, encoder, to_write=True) as store:
            known = store.read_vectors(keys)
            new = {key: each.text for key, each in zip(keys, readable, strict=True) if key not in known}
            known |= _encode(store, encoder, new, f"passages of {month}")
            listing = np.zeros(len(keys), LISTING)
            listing["digest"], listing["key"] = [each.chunk for each in readable], keys
            listing["signs"] = to_signs(unpack_vectors([known[key] for key in keys]))
            store.write_month(month, checksum, digests, listing)
        encoded.update(new)
        rows += [
            PassageVector(each.kind, each.id, each.project, each.text, encoder.model.repository, known[key])
            for key, each in zip(keys, readable, strict=True)
        ]
    return rows, len(encoded)


def list_passages(home: Home, month: str) -> tuple[str, list[int], list[Located]]:
    """Returns the month's checksum, the digests of its chunks, and their passages, newest first."""
    digests, passages = [], []
    with home.index.connect() as connection:
        connection.execute("BEGIN")
        summary = read_months(connection).get(month)
        for *entry, title, digest, role, text, overlap, earlier in connection.execute(_CHUNKS, [month]):
            digests.append(digest)
            texts = [to_topic(title)] if role == Role.TEXT and not earlier else []
            if is_encoded(Role(role), title, earlier):
                texts += [to_prose(read_window(text, each)) for each in cut_windows(text, overlap)]
            kind, id, project = entry
            passages += [Located(kind, id, project, digest, each) for each in texts if each]
    return summary.checksum if summary else "", digests, passages


def _encode(store: VectorStore, encoder: Encoder, texts: dict[int, str], label: str) -> dict[int, bytes]:
    """Stores the vectors batch by batch, so that an interrupted run loses a second or two of work."""
    keys = list(texts)
    vectors: dict[int, bytes] = {}
    for place, key in enumerate(track(keys, label)):
        if key not in vectors:
            batch = keys[place : place + _TEXTS_PER_WRITE]
            encoded = encoder.encode_uncached([texts[each] for each in batch])
            packed = dict(zip(batch, map(pack_vector, encoded), strict=True))
            store.add_vectors(packed)
            vectors |= packed
    return vectors
