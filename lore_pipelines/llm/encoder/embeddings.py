"""The encoder's interface for solvers. The model is loaded only when a text is not in the cache."""

from __future__ import annotations

import hashlib
import os
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from lore_pipelines.config.file import read_config_json
from lore_pipelines.errors import InputError, StorageError
from lore_pipelines.hashes import hash_bytes
from lore_pipelines.home import Home
from lore_pipelines.llm.encoder import model_files
from lore_pipelines.llm.encoder.model_files import Model
from lore_pipelines.storage.read_only import is_read_only
from lore_pipelines.storage.sqlite_errors import advise

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from lore_pipelines.llm.encoder.inference import Network

DIMENSIONS = 384

_MAX_CHARACTERS = 2000
_TEXTS_PER_WRITE = 256
_GRAPH_VERSION = 1
"""Increase this when `build_graph` changes."""

_WAIT_SECONDS = 60
_NOT_LATIN = re.compile(r"[^\W\x00-\u024f]")


@dataclass(frozen=True)
class Encoder:
    folder: Path
    cache_folder: Path
    model: Model

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Returns a unit vector for each text, from its first 128 tokens. Longer texts take more time."""
        import numpy as np

        truncated = [text[:_MAX_CHARACTERS].encode(errors="replace") for text in texts]
        keys = [hashlib.sha256(text).digest()[:16] for text in truncated]
        texts_by_key = dict(zip(keys, truncated, strict=True))
        with _open_cache(self._cache_path) as cache:
            query = "SELECT key, vector FROM vectors WHERE key = ?"
            known = dict(row for key in texts_by_key for row in cache.execute(query, [key]))
            new = [key for key in texts_by_key if key not in known]
            for start in range(0, len(new), _TEXTS_PER_WRITE):
                batch = new[start : start + _TEXTS_PER_WRITE]
                vectors = self.encode_uncached([texts_by_key[key].decode() for key in batch])
                encoded = list(zip(batch, (each.astype("<f2").tobytes() for each in vectors), strict=True))
                cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", encoded)
                cache.commit()
                known.update(encoded)
        rows = np.frombuffer(b"".join(known[key] for key in keys), "<f2")
        return rows.reshape(len(keys), DIMENSIONS).astype(np.float32)

    def encode_uncached(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        """Works like `encode`, for questions and for callers that store the vectors themselves."""
        with _explain_errors(self.folder):
            return _load_network(self.folder, self._cache_path).run(texts)

    def can_read(self, text: str) -> bool:
        """Tells whether the text is in a script that the model knows. An English one allows a few others."""
        return self.model.is_multilingual or 20 * len(_NOT_LATIN.findall(text)) <= len(text)

    @property
    def _cache_path(self) -> Path:
        return self.cache_folder / f"{self.model.fingerprint}.sqlite"


def find_encoder(home: Home) -> Encoder | None:
    """Returns the encoder that `enrichment.encoder` selects, or None if it is off or not fetched."""
    setting, vectors = _read_setting(home), home.root / "vectors"
    if isinstance(setting, bool):
        return find_fetched_encoder(vectors) if setting else None
    folder = home.config_path.parent / Path(setting).expanduser()
    model_files.check_folder(folder)
    return Encoder(folder, _choose_cache(vectors), model_files.ENCODER)


def _read_setting(home: Home) -> bool | str:
    """Checks the whole configuration only for an unusual setting, as that would slow every question."""
    match read_config_json(home.config_path).get("enrichment", {}):
        case {"encoder": bool(setting)}:
            return setting
        case dict(section) if "encoder" not in section:
            return True
    return home.config.enrichment.encoder


def find_fetched_encoder(cache_folder: Path | None = None, model: Model | None = None) -> Encoder | None:
    """Returns a downloaded model, by default the sentence encoder, or None if it has not been fetched.

    Training and benchmarks have no home, so they give no folder, and their vectors go to the user's cache.
    """
    model = model or model_files.ENCODER
    folder = model.locate_download()
    return Encoder(folder, _choose_cache(cache_folder), model) if model.is_in(folder) else None


def find_passage_encoders(home: Home) -> list[Encoder]:
    """Returns the sentence encoder, and after it the English one if that has been fetched too."""
    if not (encoder := find_encoder(home)):
        return []
    english = find_fetched_encoder(encoder.cache_folder, model_files.ENGLISH_ENCODER)
    return [encoder, english] if english else [encoder]


def _choose_cache(folder: Path | None) -> Path:
    from platformdirs import user_cache_path

    configured = os.environ.get("LORE_VECTORS")
    folder = None if folder and is_read_only(folder) else folder
    return Path(configured or folder or user_cache_path("lore", appauthor=False) / "vectors")


@lru_cache(maxsize=2)
def _load_network(folder: Path, cache_path: Path) -> Network:
    from lore_pipelines.llm.encoder.inference import Network

    with _open_cache(cache_path) as cache:
        # The graph is kept, because the library that builds it takes a second to import.
        stored = cache.execute(
            "SELECT graph, sha256 FROM graphs WHERE version = ?", [_GRAPH_VERSION]
        ).fetchone()
        if stored and hash_bytes(stored[0]) == stored[1]:
            return Network(folder, stored[0])
        from lore_pipelines.llm.encoder.graph import build_graph

        graph = build_graph(folder)
        cache.execute("REPLACE INTO graphs VALUES (?, ?, ?)", [_GRAPH_VERSION, graph, hash_bytes(graph)])
        cache.commit()
    return Network(folder, graph)


@contextmanager
def _explain_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except StorageError:
        raise
    except Exception as error:
        # The three libraries that read the files have no error type in common.
        raise InputError(
            f"The encoder in {folder} cannot be read: {error}",
            "`lore models fetch --force` downloads it again.",
        ) from error


@contextmanager
def _open_cache(path: Path) -> Iterator[sqlite3.Connection]:
    """Opens the cache of vectors, which is keyed by the text's hash. Its file can be deleted at any time."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=_WAIT_SECONDS)) as connection:
            connection.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
            connection.execute("CREATE TABLE IF NOT EXISTS graphs (version PRIMARY KEY, graph BLOB, sha256)")
            yield connection
    except sqlite3.Error as error:
        raise StorageError(
            f"{path} cannot be used: {error}", advise(error, "Delete it: it is only a cache.")
        ) from error
