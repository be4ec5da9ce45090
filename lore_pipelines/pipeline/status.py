"""`lore status`: what a home holds, what is stale and what models have cost. It uses no network."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from lore_pipelines.catalog.stages import STAGES, AnyStage
from lore_pipelines.errors import LoreError
from lore_pipelines.home import Home
from lore_pipelines.llm.answer_stage import plan_model_stage
from lore_pipelines.llm.backends.selection import choose_backend
from lore_pipelines.llm.encoder.download import EncoderStatus, read_encoder_status
from lore_pipelines.llm.runs import Spend, read_spend
from lore_pipelines.sources import Source, list_sources
from lore_pipelines.stages.build import plan_stage
from lore_pipelines.stages.stage import Stage
from lore_pipelines.storage.receipt import FAILED


@dataclass(frozen=True)
class StageStatus:
    stage: str
    partitions: int
    stale: int | None
    """How many partitions are behind their present inputs. None if only a server knows or no model is set."""
    built_at: datetime | None
    counts: Mapping[str, int]
    """The number of rows in each of the stage's tables."""
    failures: int
    """How many items could not be handled."""
    failed: int
    """How many partitions hold earlier data because their last build failed."""


@dataclass(frozen=True)
class Status:
    home: Path
    provider: str | None
    encoder: EncoderStatus
    sources: tuple[Source, ...]
    stages: tuple[StageStatus, ...]
    spend: Spend


def read_status(home: Home, *, is_quick: bool = False) -> Status:
    """Returns the home's status. `is_quick` omits the stale counts, which need a scan of the sources."""
    provider = home.config.enrichment.provider
    home.check_stores()
    sources = tuple(list_sources(home))
    remote = {source.family for source in sources if source.is_remote}
    stages = tuple(
        _describe(home, stage, is_quick or (stage.grain in remote and not stage.reads)) for stage in STAGES
    )
    return Status(home.root, provider, read_encoder_status(home), sources, stages, read_spend(home))


def _describe(home: Home, stage: AnyStage, skip_stale: bool) -> StageStatus:
    receipts = home.lake.read_receipts(stage.name).values()
    counts: Counter[str] = Counter()
    for receipt in receipts:
        counts.update({name: receipt.counts[name] for name in receipt.sizes})
    return StageStatus(
        stage=stage.name,
        partitions=len(receipts),
        stale=None if skip_stale else _count_stale(home, stage),
        built_at=max((receipt.built_at for receipt in receipts), default=None),
        counts=dict(counts),
        failures=sum(len(receipt.failures) for receipt in receipts),
        failed=sum(receipt.fingerprint == FAILED for receipt in receipts),
    )


def _count_stale(home: Home, stage: AnyStage) -> int | None:
    try:
        if isinstance(stage, Stage):
            return len(plan_stage(home, stage).stale)
        backend = choose_backend(home, stage.task)
        return len(plan_model_stage(home, stage, backend.info.model_id).stale) if backend else None
    except LoreError:
        # A source or backend that fails only makes the count unknown here. `lore doctor` reports the error.
        return None
