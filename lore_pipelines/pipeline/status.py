"""`lore status`: how each source fares, what is stale and what models have cost. It uses no network."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from pathlib import Path

from lore_pipelines.attempts.problems import Problem, explain_backend
from lore_pipelines.attempts.store import read_backend_attempts
from lore_pipelines.catalog.failures import StageFailure, list_failures
from lore_pipelines.catalog.stages import MODEL_STAGES, READERS, STAGES, AnyStage
from lore_pipelines.errors import LoreError
from lore_pipelines.home import Home
from lore_pipelines.llm.answer_stage import plan_model_stage
from lore_pipelines.llm.backends.selection import choose_backend
from lore_pipelines.llm.encoder.download import EncoderStatus, read_encoder_status
from lore_pipelines.llm.runs import Spend, read_spend
from lore_pipelines.mail.erased import has_unfinished_erasure
from lore_pipelines.pipeline.source_status import SourceStatus, State, describe_sources
from lore_pipelines.sources import Source
from lore_pipelines.stages.build import plan_stage
from lore_pipelines.stages.stage import Stage
from lore_pipelines.storage.receipt import FAILED
from lore_pipelines.text.reasons import phrase

_MOST_FAILURES = 1000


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
class BackendStatus:
    target: str
    """The task's name in `lore enrich`."""
    provider: str
    worked_at: datetime | None
    problem: Problem | None


class Verdict(StrEnum):
    """The state of the whole home. It is the first of these that applies."""

    ERASING = "erasing"
    NO_SOURCES = "no_sources"
    FAILING = "failing"
    READING = "reading"
    NEVER_READ = "never_read"
    UNCHECKED = "unchecked"
    """Only with `is_quick`."""
    BEHIND = "behind"
    INCOMPLETE = "incomplete"
    """Some items have failed."""
    UNKNOWN = "unknown"
    SERVERS_NOT_ASKED = "servers_not_asked"
    UP_TO_DATE = "up_to_date"


@dataclass(frozen=True)
class Status:
    home: Path
    provider: str | None
    encoder: EncoderStatus
    sources: tuple[SourceStatus, ...]
    stages: tuple[StageStatus, ...]
    spend: Spend
    backends: tuple[BackendStatus, ...]
    """The configured backend of each task, if it has been tried."""
    verdict: Verdict
    summary: str
    """The verdict in a sentence."""
    failures: tuple[StageFailure, ...] = ()
    """The first 1,000 items that could not be handled, those of the sources first."""


def read_status(home: Home, *, is_quick: bool = False) -> Status:
    """Returns the home's status. `is_quick` omits the stale counts, which need a scan of the sources."""
    provider = home.config.enrichment.provider
    home.check_stores()
    sources, backends = describe_sources(home, is_quick=is_quick), tuple(_describe_backends(home))
    counted = {} if is_quick else _count_all_stale(home, sources)
    stages = tuple(_describe(home, stage, counted.get(stage.name)) for stage in STAGES)
    verdict, summary = _judge(sources, backends, stages, is_quick, len(counted) == len(stages))
    if has_unfinished_erasure(home):
        verdict = Verdict.ERASING
        summary = phrase("An erasure has not finished. `lore forget` or the next sync finishes it.")
    encoder, spend = read_encoder_status(home), read_spend(home)
    failures = list_failures(home) if any(stage.failures for stage in stages) else []
    readers = {stage.name for stage in READERS.values()}
    first = tuple(sorted(failures, key=lambda each: each.stage not in readers)[:_MOST_FAILURES])
    return Status(home.root, provider, encoder, sources, stages, spend, backends, verdict, summary, first)


def _judge(
    sources: Sequence[SourceStatus],
    backends: Sequence[BackendStatus],
    stages: Sequence[StageStatus],
    is_quick: bool,
    is_all_counted: bool,
) -> tuple[Verdict, str]:
    states = {source.state for source in sources}
    stale = {each.stage for each in stages if each.stale}
    cases = (
        (not sources, Verdict.NO_SOURCES, phrase("Lore has no source to read.")),
        (
            State.FAILING in states,
            Verdict.FAILING,
            phrase("A source is failing, so the record may lack what is new."),
        ),
        (
            any(each.problem for each in backends),
            Verdict.FAILING,
            phrase("A model is failing, so what is new may not have been read."),
        ),
        (
            any(each.failed for each in stages) and State.READING not in states,
            Verdict.FAILING,
            phrase("The last build of a stage failed."),
        ),
        (State.READING in states, Verdict.READING, phrase("Lore is reading now.")),
        (State.NEVER_READ in states, Verdict.NEVER_READ, phrase("A source has never been read.")),
        (
            any(each.backlog for each in sources),
            Verdict.BEHIND,
            phrase("A tracker is only partly read. What has arrived is searchable."),
        ),
        (is_quick, Verdict.UNCHECKED, phrase("Checking…")),
        (
            bool(stale) and stale <= {stage.name for stage in MODEL_STAGES},
            Verdict.BEHIND,
            phrase("Some items still wait for a model to read them."),
        ),
        (
            bool(stale),
            Verdict.BEHIND,
            phrase("Something has changed that the record does not have yet."),
        ),
        (any(each.failures for each in stages), Verdict.INCOMPLETE, phrase("Some items could not be read.")),
        (
            not is_all_counted or any(each.state is State.UNKNOWN and each.is_remote for each in sources),
            Verdict.UNKNOWN,
            phrase("Lore cannot tell whether the record is current until the next fetch."),
        ),
        (
            any(each.is_remote for each in sources),
            Verdict.SERVERS_NOT_ASKED,
            phrase("The record has all that was fetched. The servers were not asked for anything newer."),
        ),
    )
    applying = ((verdict, summary) for applies, verdict, summary in cases if applies)
    return next(applying, (Verdict.UP_TO_DATE, phrase("Up to date")))


def _describe_backends(home: Home) -> Iterator[BackendStatus]:
    recorded = read_backend_attempts(home)
    for stage in MODEL_STAGES:
        provider = home.config.enrichment.get_provider(stage.task.name)
        if provider and (attempts := recorded.get((stage.task.name, provider))):
            problem = explain_backend(attempts.fault, attempts.failing_since) if attempts.fault else None
            yield BackendStatus(stage.target, provider, attempts.worked_at, problem)


def _describe(home: Home, stage: AnyStage, stale: int | None) -> StageStatus:
    receipts = home.lake.read_receipts(stage.name).values()
    counts: Counter[str] = Counter()
    for receipt in receipts:
        counts.update({name: receipt.counts[name] for name in receipt.sizes})
    return StageStatus(
        stage=stage.name,
        partitions=len(receipts),
        stale=stale,
        built_at=max((receipt.built_at for receipt in receipts), default=None),
        counts=dict(counts),
        failures=sum(len(receipt.failures) for receipt in receipts),
        failed=sum(receipt.fingerprint == FAILED for receipt in receipts),
    )


def _count_all_stale(home: Home, sources: Sequence[Source]) -> dict[str, int | None]:
    """Leaves out a stage whose count an error hides."""
    counted = {}
    for stage in STAGES:
        with suppress(LoreError, OSError):
            counted[stage.name] = _count_stale(home, stage, sources)
    return counted


def _count_stale(home: Home, stage: AnyStage, sources: Sequence[Source]) -> int | None:
    if isinstance(stage, Stage):
        remote = {each.name for each in sources if each.is_remote and READERS[each.family] is stage}
        stale = len(plan_stage(home, stage, lambda name: name not in remote).stale)
        return stale or (None if remote else 0)
    backend = choose_backend(home, stage.task)
    return len(plan_model_stage(home, stage, backend.info.model_id).stale) if backend else None
