"""The resource through which assets reach a home."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

import dagster as dg
from pydantic import Field

from lore_pipelines.home import Home
from lore_pipelines.stages.stage import BuildResult


@dataclass
class Caller:
    """Collects a run's results for a command in the same process. Dagster would return them only as text."""

    home: Home
    built: list[BuildResult] = field(default_factory=list)
    error: BaseException | None = None


_caller: ContextVar[Caller | None] = ContextVar("caller", default=None)


@contextmanager
def report_to(caller: Caller) -> Iterator[None]:
    token = _caller.set(caller)
    try:
        yield
    finally:
        _caller.reset(token)


def get_caller() -> Caller | None:
    return _caller.get()


class StorageResource(dg.ConfigurableResource["StorageResource"]):
    """The home whose files, ledger, lake and index the assets read and write."""

    home: str | None = Field(
        default=None,
        description="By default LORE_HOME, else the home that contains DAGSTER_HOME, else the default home.",
    )

    def open(self) -> Home:
        if caller := get_caller():
            return caller.home
        return Home.open(self.home or os.environ.get("LORE_HOME") or _find_home_of_instance())


def _find_home_of_instance() -> Path | None:
    instance = Path(os.environ.get("DAGSTER_HOME", ""))
    is_in_home = instance.name == "dagster" and (instance.parent / "ledger.sqlite").exists()
    return instance.parent if is_in_home else None
