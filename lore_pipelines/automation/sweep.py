"""Finds what a sensor misses: a file replaced under its old size and time, and work that it has given up."""

from collections.abc import Iterator
from datetime import datetime

from lore_pipelines.automation.due_work import READERS
from lore_pipelines.catalog.repair import AnyStage, mend_stage
from lore_pipelines.catalog.stages import STAGES
from lore_pipelines.errors import LoreError
from lore_pipelines.home import Home
from lore_pipelines.mail.inventory import forget_touched_files
from lore_pipelines.sources import Family
from lore_pipelines.stages.build import build_stage
from lore_pipelines.stages.stage import Built, Stage


def sweep_home(home: Home, since: datetime) -> Iterator[tuple[AnyStage, Built]]:
    """Yields what it builds. A failing source does not hold up the rest: its error is raised at the end."""
    forget_touched_files(home, since)
    errors = []
    for stage in STAGES:
        try:
            yield from ((stage, built) for built in _sweep_stage(home, stage) if built.recomputed)
        except LoreError as error:
            errors.append(error)
    if errors:
        raise errors[0]


def _sweep_stage(home: Home, stage: AnyStage) -> Iterator[Built]:
    yield from mend_stage(home, stage)
    if isinstance(stage, Stage):
        # Stages that go by source judge it by stamps and cursors; any other fingerprint covers the content.
        yield from build_stage(home, stage, force=stage in READERS and isinstance(stage.grain, Family))
