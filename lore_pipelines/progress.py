"""Progress reporting for long work. Without a watcher, the reports are ignored."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
Watcher = Callable[[str, int, int | None], None]
"""A callback that takes a label, the number of items done, and the total if it is known."""

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watch_progress(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def track(items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    """Yields the items, and reports each as done when the next is requested."""
    watcher = _watcher.get() or (lambda *_: None)
    if total is None and isinstance(items, Sized):
        total = len(items)
    done = 0
    watcher(label, done, total)
    for done, item in enumerate(items, 1):
        yield item
        watcher(label, done, total)
    watcher(label, done, done)
