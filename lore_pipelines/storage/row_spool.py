"""Keeps the records of a large partition in a temporary file until they are written to the lake."""

import os
import pickle
import tempfile
import weakref
from collections.abc import Sequence
from functools import cached_property
from typing import IO, Any, TypeVar

from lore_pipelines.errors import StorageError

R = TypeVar("R")

_ROWS_IN_MEMORY = 1000


class RowSpool(Sequence[R]):
    """A list of records, of which only the first are in memory. The lake reads one row group at a time."""

    def __init__(self) -> None:
        self._rows: list[R | int] = []
        """Each record, or its offset in the file."""

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return list(map(self._load, self._rows[index]))
        return self._load(self._rows[index])

    def __setitem__(self, index: int, row: R) -> None:
        self._rows[index] = self._keep(row)

    def append(self, row: R) -> None:
        self._rows.append(self._keep(row))

    def reorder(self, indexes: Sequence[int]) -> None:
        self._rows = [self._rows[index] for index in indexes]

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile(prefix="lore-rows-")  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def _keep(self, row: R) -> R | int:
        if len(self._rows) < _ROWS_IN_MEMORY:
            return row
        try:
            offset = self._file.seek(0, os.SEEK_END)
            pickle.dump(row, self._file)
            self._file.flush()
        except OSError as error:
            raise StorageError(
                f"A temporary file cannot be written: {error}",
                "Free some space, or name another folder in TMPDIR, then run again.",
            ) from error
        return offset

    def _load(self, row: R | int) -> object:
        if not isinstance(row, int):
            return row
        self._file.seek(row)
        return pickle.load(self._file)
