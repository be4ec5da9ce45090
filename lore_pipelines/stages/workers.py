"""Builds a stage's partitions in parallel, in worker processes on this machine."""

import gc
import importlib
import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import TypeVar

from lore_pipelines.home import Home

J = TypeVar("J")
T = TypeVar("T")

_SPARE_CORES = min(os.cpu_count() or 1, 8) - 1
_WORTH_STARTING_SECONDS = 2.5

_pool: ContextVar[ProcessPoolExecutor | None] = ContextVar("workers", default=None)


@contextmanager
def start_workers(*modules: str) -> Iterator[None]:
    """Starts workers for the `with` block. They import `modules` while this process does other work."""
    if _pool.get() or not _SPARE_CORES:
        yield
        return
    # Workers are spawned, not forked, because this process has threads and open SQLite connections.
    pool = ProcessPoolExecutor(
        _SPARE_CORES, multiprocessing.get_context("spawn"), _prepare_worker, (modules,)
    )
    for _ in range(_SPARE_CORES):
        pool.submit(int)
    token = _pool.set(pool)
    try:
        yield
    finally:
        _pool.reset(token)
        pool.shutdown(cancel_futures=True)


def map_in_workers(work: Callable[[Home, J], T], home: Home, jobs: Collection[J]) -> Iterator[T]:
    """Runs the jobs here and in workers, in any order. Starts no workers if the jobs are quick."""
    waiting = deque(jobs)
    began = time.monotonic()
    while waiting and not _pool.get():
        yield work(home, waiting.popleft())
        seconds_per_job = (time.monotonic() - began) / (len(jobs) - len(waiting))
        if len(waiting) > 2 and seconds_per_job * len(waiting) > _WORTH_STARTING_SECONDS:
            break
    if waiting:
        with start_workers():
            yield from _share(work, home, waiting)


def _share(work: Callable[[Home, J], T], home: Home, waiting: deque[J]) -> Iterator[T]:
    pool = _pool.get()
    running: set[Future[T]] = set()
    try:
        while waiting or running:
            # Each worker gets a second job in advance, because this process is busy with a job of its own.
            while pool and len(running) < min(2 * _SPARE_CORES, len(waiting) - 1):
                running.add(pool.submit(_work_in_home, work, home.root, home.config_path, waiting.pop()))
            if waiting:
                yield work(home, waiting.popleft())
            finished, running = wait(running, 0 if waiting else None, FIRST_COMPLETED)
            yield from (future.result() for future in finished)
    finally:
        # No job may outlive the stage's lock.
        wait([future for future in running if not future.cancel()])


def _prepare_worker(modules: tuple[str, ...]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    gc.set_threshold(100_000)
    for module in modules:
        importlib.import_module(module)
    gc.freeze()


def _exit_with_parent() -> None:
    """Ends the worker when its parent dies, because it would go on writing without the stage's lock."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


_open_home = cache(Home)


def _work_in_home(work: Callable[[Home, J], T], root: Path, config_path: Path, job: J) -> T:
    return work(_open_home(root, config_path), job)
