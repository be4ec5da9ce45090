"""Defines `Stage`, with which a subject declares one step of the pipeline, and the results of building it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

import pyarrow as pa

from lore_pipelines.errors import LoreError
from lore_pipelines.home import Home
from lore_pipelines.sources import Family
from lore_pipelines.storage.lake_table import Table
from lore_pipelines.storage.receipt import Failure, Receipt

WHOLE = "all"
"""The name of the only partition of an unpartitioned stage."""


class Grain(Enum):
    MONTH = "month"
    WHOLE = "whole"


@dataclass(frozen=True)
class Output:
    """Everything that one partition holds after a build."""

    rows: Mapping[Table[Any], Sequence[Any] | pa.Table] = field(default_factory=dict)
    """Each table's records or Arrow rows, in an order that must not depend on the order of import."""
    counts: Mapping[str, int] = field(default_factory=dict)
    """Figures to show besides the number of rows in each table."""
    failures: Sequence[Failure] = ()
    version: str = ""
    """A fingerprint of whatever the build wrote outside the lake."""
    complete: bool = True
    """False if some work is left for the next run. The partition then stays stale."""
    error: LoreError | None = None
    """The error that ended the build early. It is raised after the rows are stored and marked stale."""
    details: str = ""
    """Stored in the receipt as it is."""


@dataclass(frozen=True)
class Changes:
    """The keys of a partition's inputs that differ from those of its last build."""

    changed: frozenset[str]
    """The keys that are new, or that have another digest."""
    removed: frozenset[str]
    previous: Receipt
    listing: pa.Table = None
    """All that `list_keys` returned. Its other columns let `update` use what listing had to compute."""

    @property
    def keys(self) -> frozenset[str]:
        return self.changed | self.removed


@dataclass(frozen=True)
class Increment:
    """How a stage updates a partition that it has built before, at the cost of what changed."""

    list_keys: Callable[[Home, str], pa.Table] | None
    """Lists a partition's inputs cheaply, as a unique text `key` and a `digest` of all that is read of it.

    None is for a stage that learns what changed only by reading its source. Its `update` is given no keys,
    and also follows a build that left the partition stale.
    """
    update: Callable[[Home, str, Changes], Output]
    """Returns the partition's new content. A table that the output leaves out stays as it is."""
    is_exact: bool = True
    """False if `update` keeps global statistics, such as term weights, from the last full build.

    The sweep then builds the partition in full. So does a run, once a tenth of the keys has changed.
    """


@dataclass(frozen=True)
class Stage:
    name: str
    grain: Grain | Family
    """How the stage is partitioned. A `Family` means one partition for each source of that family."""
    reads: tuple[str, ...]
    """The names of all assets that the stage depends on. Dagster shows them as its lineage."""
    tables: tuple[Table[Any], ...]
    """The lake tables that the stage writes. The Dagster UI previews the first."""
    fingerprint: Callable[[Home], Mapping[str, str | None]]
    """Cheaply fingerprints the inputs of each partition. None means that only a build can detect changes.

    Every sync calls this, without Dagster. A partition that is missing from the result is deleted.
    """
    build: Callable[[Home, str], Output]
    """Builds a partition in full."""
    version: int = 1
    """Increase this when the same inputs would give different output."""
    parallel: bool = False
    """Whether to build partitions in worker processes. The stage's functions must then be importable."""
    is_intact: Callable[[Home], bool] | None = None
    """Checks that whatever the stage wrote outside the lake is undamaged."""
    discard: Callable[[Home, str], None] | None = None
    """Deletes what the stage wrote outside the lake for a partition whose input is gone."""
    increment: Increment | None = None
    target: str | None = None
    """The name in `lore enrich` of a stage that runs the encoder. No sync, sweep or action builds it."""
    weigh: Callable[[Home], Mapping[str, int]] | None = None
    """The amount of work in each month of a stage that may take hours. Its newest months are built first."""


@dataclass(frozen=True)
class BuildResult:
    """The result of bringing one partition up to date."""

    partition: str
    receipt: Receipt | None
    """None if the partition has no input, and so no data."""
    recomputed: bool
