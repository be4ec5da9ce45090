"""Keeps a user's query within its memory and temporary disk space, and lets Ctrl-C stop it at once."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Thread
from typing import TypeVar

import duckdb
import psutil

from lore_pipelines.errors import ConfigError, LoreError, StorageError, UsageError

T = TypeVar("T")

MEMORY, DISK = "LORE_SQL_MEMORY", "LORE_SQL_DISK"
DEFAULTS = {MEMORY: "2GB", DISK: "4GB"}
_SIZE = re.compile(r"([0-9]{1,6}(?:\.[0-9]{1,3})?) ?([MGT])(?:i?B)?", re.IGNORECASE)
_BYTES_PER_THREAD = 2**29
_POLL_SECONDS, _STOP_SECONDS = 0.02, 0.3
_CHECK_JOINS = "Check that each join has its condition, and select fewer rows or columns."


@dataclass(frozen=True)
class Allowance:
    """What one query may use: bytes of memory, and bytes in a temporary folder of its own."""

    memory: int
    disk: int
    folder: Path

    @property
    def largest_row(self) -> int:
        """A row takes several times its size once it is Python objects and JSON."""
        return self.memory // 16

    def configure(self, connection: duckdb.DuckDBPyConnection) -> None:
        """Gives DuckDB half of the memory. The rest is for the result, and for what DuckDB does not count."""
        threads = max(1, min(os.cpu_count() or 1, self.memory // _BYTES_PER_THREAD))
        connection.execute(f"SET memory_limit = '{self.memory // 2}B'; SET threads = {threads}")
        connection.execute("SET temp_directory = ?", [str(self.folder / "spill")])
        connection.execute(f"SET max_temp_directory_size = '{self.disk}B'")

    def refuse_memory(self) -> UsageError:
        return _refuse(f"The query needs more than {_format(self.memory)} of memory", MEMORY, self.memory)

    def refuse_disk(self) -> UsageError:
        return _refuse(
            f"The query needs more than {_format(self.disk)} of temporary disk space", DISK, self.disk
        )

    def refuse_row(self) -> UsageError:
        return _refuse(
            f"One row of the result has more than {_format(self.largest_row)}", MEMORY, self.memory
        )

    def explain(self, error: Exception) -> LoreError | None:
        """Recognises a lack of room. An error that DuckDB passes on through Arrow keeps only its text."""
        text = str(error)
        if text.startswith("Out of Memory") or isinstance(error, MemoryError):
            return self.refuse_disk() if "max_temp_directory_size" in text else self.refuse_memory()
        if isinstance(error, OSError | duckdb.IOException) and "space" in text.replace(str(self.folder), ""):
            return StorageError(
                f"The query has filled the disk of {self.folder.parent}",
                f"{_CHECK_JOINS} Or set TMPDIR to a folder with more free space.",
            )
        return None


@contextmanager
def grant_allowance() -> Iterator[Allowance]:
    memory, disk = _read_size(MEMORY), _read_size(DISK)
    with tempfile.TemporaryDirectory(prefix="lore-sql-", ignore_cleanup_errors=True) as folder:
        yield Allowance(memory, disk, Path(folder))


def run_watched(allowance: Allowance, work: Callable[[], T], interrupt: Callable[[], None]) -> T:
    """Runs `work` in a thread, and gives it up on Ctrl-C or when the process has grown too much.

    DuckDB neither counts the memory of a single value, nor stops while it computes one.
    """
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    process = psutil.Process()
    ceiling = process.memory_info().rss + allowance.memory
    Thread(target=run, name="lore-sql", daemon=True).start()
    try:
        while not wait([outcome], _POLL_SECONDS).done:
            if process.memory_info().rss > ceiling:
                raise allowance.refuse_memory()
    except BaseException:
        with suppress(duckdb.Error):
            interrupt()
        wait([outcome], _STOP_SECONDS)
        raise
    return outcome.result()


def _read_size(variable: str) -> int:
    given = os.environ.get(variable, "").strip() or DEFAULTS[variable]
    found = _SIZE.fullmatch(given)
    if not found or not float(found[1]):
        raise ConfigError(f'{variable} is "{given}", which is not a size', "Write it like 500MB or 8GB.")
    return int(float(found[1]) * 1024 ** (2 + "MGT".index(found[2].upper())))


def _format(size: int) -> str:
    return f"{size / 2**30:g} GB" if size >= 2**30 else f"{size / 2**20:g} MB"


def _refuse(message: str, variable: str, size: int) -> UsageError:
    larger = _format(4 * size).replace(" ", "")
    return UsageError(message, f"{_CHECK_JOINS} To allow more, set {variable}={larger}.")
