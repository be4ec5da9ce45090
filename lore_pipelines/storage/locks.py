"""Named locks between processes. A process that is killed loses its locks."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import sqlalchemy as sa
from filelock import FileLock, Timeout

from lore_pipelines.storage.ledger.postgres import hold_advisory_lock
from lore_pipelines.storage.read_only import ReadOnlyError


class Locks(Protocol):
    def hold(self, name: str, *, shared: bool = False) -> AbstractContextManager[object]:
        """Waits for the lock. On PostgreSQL, `shared` holders do not wait for one another."""

    def try_hold(self, name: str) -> AbstractContextManager[bool]:
        """Takes the lock that `hold` waits for, or yields False at once if it is taken."""

    def claim(self, name: str) -> AbstractContextManager[bool]:
        """Tries to lock a single-use name, such as a run's ID. Yields False at once if it is taken."""


@dataclass(frozen=True)
class FileLocks:
    """Locks for the processes of one machine."""

    folder: Path

    def hold(self, name: str, *, shared: bool = False) -> AbstractContextManager[object]:
        return FileLock(self.folder / name)

    @contextmanager
    def try_hold(self, name: str) -> Iterator[bool]:
        with ExitStack() as held:
            try:
                held.enter_context(FileLock(self.folder / name, blocking=False))
            except Timeout:
                is_acquired = False
            else:
                is_acquired = True
            yield is_acquired

    @contextmanager
    def claim(self, name: str) -> Iterator[bool]:
        with self.try_hold(name) as is_acquired:
            yield is_acquired
        if is_acquired:
            with suppress(OSError):
                (self.folder / name).unlink()


@dataclass(frozen=True)
class ReadOnlyLocks:
    """The locks of a read-only home. Only a writer waits for a lock, so that is refused."""

    folder: Path

    def hold(self, name: str, *, shared: bool = False) -> AbstractContextManager[object]:
        raise ReadOnlyError(self.folder.parent)

    def try_hold(self, name: str) -> AbstractContextManager[bool]:
        return nullcontext(False)

    @contextmanager
    def claim(self, name: str) -> Iterator[bool]:
        """Only looks whether the name is taken, as by a user who can write to the home."""
        is_free = True
        if sys.platform != "win32":
            import fcntl

            try:
                with (self.folder / name).open("rb") as file:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except OSError as error:
                is_free = not isinstance(error, BlockingIOError)
        yield is_free


@dataclass(frozen=True)
class DatabaseLocks:
    """Locks for all the machines that share a ledger on PostgreSQL."""

    url: sa.URL

    def hold(self, name: str, *, shared: bool = False) -> AbstractContextManager[object]:
        return hold_advisory_lock(self.url, name, wait=True, shared=shared)

    def try_hold(self, name: str) -> AbstractContextManager[bool]:
        return hold_advisory_lock(self.url, name, wait=False, shared=False)

    def claim(self, name: str) -> AbstractContextManager[bool]:
        return self.try_hold(name)
