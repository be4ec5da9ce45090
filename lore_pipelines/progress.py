"""Progress reporting for long work. Without a watcher, the reports are ignored."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
Watcher = Callable[[str, int, int | None], None]
"""A callback that takes a label, the number of items done, and the total if it is known."""

_SECONDS_BETWEEN_LINES = 30
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watch_progress(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def track(
    items: Iterable[T], label: str, total: int | None = None, sizes: Sequence[int] | None = None
) -> Iterator[T]:
    """Yields the items, and reports each as done when the next is requested.

    With `sizes`, an item counts as that much work, which makes the time left right for items of unequal cost.
    """
    watcher = _watcher.get() or (lambda *_: None)
    if sizes is not None:
        total = sum(sizes)
    elif total is None and isinstance(items, Sized):
        total = len(items)
    done = 0
    watcher(label, done, total)
    for place, item in enumerate(items):
        yield item
        done += 1 if sizes is None else sizes[place]
        watcher(label, done, total)
    watcher(label, done, done)


def report_in_lines(write: Callable[[str], object]) -> Watcher:
    """Returns a watcher for a log. Now and then it says how far long work is, and how much time is left."""
    began: dict[str, float] = {}
    written: dict[str, float] = {}

    def watch(label: str, done: int, total: int | None) -> None:
        now = time.monotonic()
        if not done:
            began[label] = written[label] = now
        elif total and done < total and now - written[label] >= _SECONDS_BETWEEN_LINES:
            minutes = math.ceil((now - began[label]) / done * (total - done) / 60)
            written[label] = now
            write(f"{label}: {done:,} of {total:,}, about {minutes} min left")

    return watch
