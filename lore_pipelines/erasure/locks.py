"""Keeps every sync and model run away from mail while it is erased."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from copy import copy
from dataclasses import dataclass

from lore_pipelines.catalog.stages import STAGES, find_downstream
from lore_pipelines.home import Home
from lore_pipelines.storage.locks import Locks

_OF_MAIL = {"mail_inventory", "projects", *find_downstream("mail_inventory")}
# A model run takes the lock of its answers before that of its stage, so this order cannot deadlock with it.
_NAMES = (
    "erasure",
    "written_answers",
    "mail_classification.answers",
    *(stage.name for stage in STAGES if stage.name in _OF_MAIL),
)


@dataclass(frozen=True)
class _HeldLocks:
    """Lets the erasure itself build the stages whose locks it holds."""

    locks: Locks

    def hold(self, name: str, *, shared: bool = False) -> AbstractContextManager[object]:
        return nullcontext() if name in _NAMES else self.locks.hold(name, shared=shared)

    def try_hold(self, name: str) -> AbstractContextManager[bool]:
        return nullcontext(True) if name in _NAMES else self.locks.try_hold(name)

    def claim(self, name: str) -> AbstractContextManager[bool]:
        return self.locks.claim(name)


@contextmanager
def lock_mail(home: Home, on_wait: Callable[[str], object] = lambda _: None) -> Iterator[Home]:
    """Waits for the runs under way, and yields a home through which to work while the locks are held."""
    home.check_stores()
    with ExitStack() as held:
        for name in _NAMES:
            if not held.enter_context(home.locks.try_hold(name)):
                on_wait(name)
                held.enter_context(home.locks.hold(name))
        locked = copy(home)
        locked.locks = _HeldLocks(home.locks)
        yield locked
