"""Moves stored files in pieces, for those that may be too large for memory, such as Documents."""

import hashlib
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

from lore_pipelines.errors import StorageError
from lore_pipelines.storage.files import HOW_TO_REPAIR, Files, to_path

_PIECE = 2**20


def put_original(files: Files, source: BinaryIO) -> str:
    """Stores all of a file that can seek, and returns its hash. It is safely on disk when this returns."""
    digest = hashlib.sha256()
    for piece in _split(source):
        digest.update(piece)
    sha256 = digest.hexdigest()
    name = to_path(sha256)
    if files.folder.get_size(name) != source.tell():
        files.folder.write(name, _split(source))
    files.folder.flush(name)
    return sha256


def measure(files: Files, sha256: str) -> int:
    """Returns a stored file's size without reading it, or 0 if it is missing."""
    return files.folder.get_size(to_path(sha256)) or 0


def measure_intact(files: Files, sha256: str) -> int:
    """Reads a stored file and returns its size. It raises if the file is missing or damaged."""
    digest, size = hashlib.sha256(), 0
    for piece in read_pieces(files, sha256):
        digest.update(piece)
        size += len(piece)
    if digest.hexdigest() != sha256:
        raise StorageError(f"The stored file {files.locate(sha256)} is damaged", HOW_TO_REPAIR)
    return size


def read_pieces(files: Files, sha256: str) -> Iterator[bytes]:
    """Yields a stored file unchecked. Call `measure_intact` first, as a piece cannot be taken back."""
    path = files.locate(sha256)
    try:
        with files.folder.filesystem.open_input_file(path) as file:
            yield from _split(file)
    except OSError as error:
        raise StorageError(f"The stored file {path} is missing or unreadable", HOW_TO_REPAIR) from error


def _split(file: BinaryIO) -> Iterator[bytes]:
    file.seek(0)
    yield from iter(partial(file.read, _PIECE), b"")
