"""Keeps records compressed in memory until they are written, for a partition with much text."""

import pickle
from collections.abc import Sequence
from typing import Any, TypeVar

import pyarrow as pa

R = TypeVar("R")

_CODEC = pa.Codec("lz4_raw")
_SIZE_BYTES = 8


def pack(record: object) -> bytes:
    content = pickle.dumps(record)
    packed: bytes = _CODEC.compress(content, asbytes=True)
    return len(content).to_bytes(_SIZE_BYTES) + packed


def unpack(packed: bytes) -> Any:
    return pickle.loads(_CODEC.decompress(packed[_SIZE_BYTES:], int.from_bytes(packed[:_SIZE_BYTES])))


class PackedRows(Sequence[R]):
    """Records that are unpacked when they are read. The lake reads them one row group at a time."""

    def __init__(self, packed: list[bytes]) -> None:
        self._packed = packed

    def __len__(self) -> int:
        return len(self._packed)

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return list(map(unpack, self._packed[index]))
        return unpack(self._packed[index])
