"""Keeps records compressed in memory until they are written, for a partition with much text."""

import pickle
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa

R = TypeVar("R")

_PLAIN_ROWS = 2000
"""Packing takes time, so a partition's first rows are kept as they are."""


class _Packed(NamedTuple):
    size: int
    content: bytes


class PackedRows(Sequence[R]):
    """A list of records that are unpacked when they are read. The lake reads one row group at a time."""

    def __init__(self) -> None:
        self._rows: list[R | _Packed] = []

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int | slice) -> Any:
        return (
            list(map(_unpack, self._rows[index])) if isinstance(index, slice) else _unpack(self._rows[index])
        )

    def __setitem__(self, index: int, row: R) -> None:
        self._rows[index] = self._pack(row)

    def append(self, row: R) -> None:
        self._rows.append(self._pack(row))

    def reorder(self, indexes: Sequence[int]) -> None:
        self._rows = [self._rows[index] for index in indexes]

    def _pack(self, row: R) -> R | _Packed:
        if len(self._rows) < _PLAIN_ROWS:
            return row
        content = pickle.dumps(row)
        return _Packed(len(content), pa.compress(content, "lz4_raw").to_pybytes())


def _unpack(row: object) -> object:
    return pickle.loads(pa.decompress(row.content, row.size, "lz4_raw")) if isinstance(row, _Packed) else row
