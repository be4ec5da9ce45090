"""The months that a home spans, and how the lake's partitions fall into Dagster's.

Dagster's months run from the home's first month to the current one. The first also holds whatever is earlier
or undated, and the last whatever is dated in the future.
"""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime

from lore_pipelines.catalog.stages import STAGES, STAGES_BY_NAME, AnyStage
from lore_pipelines.errors import LoreError
from lore_pipelines.home import Home
from lore_pipelines.months import UNDATED, to_month
from lore_pipelines.sources import Family
from lore_pipelines.stages.stage import Grain


def get_current_month() -> str:
    return to_month(datetime.now(UTC))


def is_split_from(stage: AnyStage, upstream: str) -> bool:
    """Returns whether the stage divides into months what `upstream` keeps by source."""
    by_source = upstream in STAGES_BY_NAME and isinstance(STAGES_BY_NAME[upstream].grain, Family)
    return stage.grain is Grain.MONTH and by_source


def find_first_month(home: Home | None) -> str:
    """Returns the earliest month with dated data, built or not. Without a home, any month may have some."""
    if home is None:
        return UNDATED
    months = {get_current_month()}
    for stage in STAGES:
        # A store that cannot be read must not keep the definitions from loading. A run reports it.
        with suppress(LoreError):
            if any(is_split_from(stage, name) for name in stage.reads):
                months.update(stage.fingerprint(home))
            elif stage.grain is Grain.MONTH and not stage.reads:
                months.update(home.lake.stamp_receipts(stage.name))
    return min(months - {UNDATED})


def list_months(first: str) -> Iterator[str]:
    """Yields each month from `first` to the current one."""
    start, end = (12 * int(month[:4]) + int(month[5:]) - 1 for month in (first, get_current_month()))
    return (f"{number // 12}-{number % 12 + 1:02}" for number in range(start, end + 1))


def to_partition_key(grain: Grain | Family, partition: str, first_month: str) -> str | None:
    """Returns Dagster's key for a partition of the lake, which is None for an unpartitioned asset."""
    if grain is Grain.MONTH:
        return min(max(partition, first_month), get_current_month())
    return None if grain is Grain.WHOLE else partition
