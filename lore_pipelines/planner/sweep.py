"""The nightly sweep, which builds what sensors miss.

Sensors do not notice a file that was replaced with the same size and time, and they stop retrying a partition
that keeps failing.
"""

from collections.abc import Iterator
from datetime import datetime

from lore_pipelines.catalog.repair import repair_stage
from lore_pipelines.catalog.stages import STAGES, AnyStage
from lore_pipelines.errors import LoreError
from lore_pipelines.home import Home
from lore_pipelines.mail.inventory import reset_changed_file_stamps
from lore_pipelines.planner.pacing import SOURCE_STAGES
from lore_pipelines.sources import Family
from lore_pipelines.stages.build import build_stage
from lore_pipelines.stages.stage import BuildResult, Stage


def sweep_home(home: Home, since: datetime) -> Iterator[tuple[AnyStage, BuildResult]]:
    """Yields each partition that it builds. The first error is raised after every stage has been tried."""
    reset_changed_file_stamps(home, since)
    errors = []
    for stage in STAGES:
        try:
            yield from ((stage, built) for built in _sweep_stage(home, stage) if built.recomputed)
        except LoreError as error:
            errors.append(error)
    if errors:
        raise errors[0]


def _sweep_stage(home: Home, stage: AnyStage) -> Iterator[BuildResult]:
    yield from repair_stage(home, stage)
    if isinstance(stage, Stage):
        # A stage partitioned by source is forced, because its fingerprint covers only file sizes, times and
        # server cursors. Every other fingerprint covers the content.
        yield from build_stage(home, stage, force=stage in SOURCE_STAGES and isinstance(stage.grain, Family))
