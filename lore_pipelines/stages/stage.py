"""The contract between a subject and the pipeline."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from lore_pipelines.errors import LoreError
from lore_pipelines.home import Home
from lore_pipelines.sources import Family
from lore_pipelines.storage.lake_table import Table
from lore_pipelines.storage.receipt import Failure, Receipt

WHOLE = "all"
"""The one partition of a stage that is not partitioned."""


class Grain(Enum):
    MONTH = "month"
    WHOLE = "whole"


@dataclass(frozen=True)
class Output:
    """Everything that one partition holds after a build."""

    rows: Mapping[Table[Any], Sequence[Any]] = field(default_factory=dict)
    """In an order that does not depend on the order of import. The first table is previewed in the UI."""
    counts: Mapping[str, int] = field(default_factory=dict)
    """Figures worth showing, besides the number of rows in each table."""
    failures: Sequence[Failure] = ()
    version: str = ""
    """A fingerprint of what the build wrote elsewhere than to the lake."""
    complete: bool = True
    """False if work was left for next time."""
    error: LoreError | None = None
    """What cut the build short. It is raised after these rows are stored, and the partition stays stale."""


@dataclass(frozen=True)
class Stage:
    name: str
    grain: Grain | Family
    """A family means one partition for each of its sources."""
    reads: tuple[str, ...]
    """Every asset that it depends on. This is the lineage that Dagster shows."""
    tables: tuple[Table[Any], ...]
    fingerprint: Callable[[Home], Mapping[str, str | None]]
    """A cheap fingerprint of the inputs of every partition that has any; None where only building can tell.

    It runs on every sync, without Dagster. A partition that it stops listing is deleted.
    """
    build: Callable[[Home, str], Output]
    version: int = 1
    """Raise it when the same inputs would give other output."""
    parallel: bool = False
    """Whether partitions are worth building in other processes. Its functions must then be importable."""
    is_intact: Callable[[Home], bool] | None = None
    """Whether what it wrote elsewhere than to the lake is still as it was left."""


@dataclass(frozen=True)
class Built:
    partition: str
    receipt: Receipt | None
    """None if the partition has no input, and so no data."""
    recomputed: bool
