"""Runs one model stage and reports on it. Dagster is used only if there is work to do."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from lore_pipelines.home import Home
from lore_pipelines.llm.answer_stage import plan_model_stage
from lore_pipelines.llm.backend import Backend
from lore_pipelines.llm.options import EnrichOptions
from lore_pipelines.llm.pending import PendingWork
from lore_pipelines.llm.preview import Preview, Tokens, preview_run
from lore_pipelines.llm.runner import begin_run
from lore_pipelines.llm.runs import Run, make_run_id, read_run, save_run
from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.storage.receipt import Failure


@dataclass(frozen=True)
class TargetReport:
    target: str
    provider: str | None = None
    """None if enrichment is off for this target."""
    model_id: str | None = None
    project: str | None = None
    total: int = 0
    """The sum of `stale`, `skipped_unchanged` and `set_aside`."""
    stale: int = 0
    """The sum of `enriched`, `errors` and `remaining`."""
    enriched: int = 0
    skipped_unchanged: int = 0
    errors: int = 0
    set_aside: int = 0
    remaining: int = 0
    stopped: str | None = None
    """Why items were left for a later run: `max_items`, `max_cost` or `batch_pending`."""
    tokens_used: Tokens = field(default_factory=Tokens)
    cost_usd: float | None = 0
    """None if the price is unknown."""
    results: Mapping[str, int] = field(default_factory=dict)
    failures: tuple[Failure, ...] = ()
    """Every item that is still failing, whether it failed in this run or an earlier one."""
    estimate: Preview | None = None
    """Set only in a dry run."""
    warnings: tuple[str, ...] = ()


def enrich_target(
    home: Home,
    stage: ModelStage[Any, Any],
    backend: Backend[Any, Any] | None,
    options: EnrichOptions,
    selects: Callable[[str], bool],
    *,
    dry_run: bool,
) -> TargetReport:
    if backend is None:
        return TargetReport(stage.target)
    options.check(backend.info)
    plan = plan_model_stage(home, stage, backend.info.model_id)
    partitions = set(filter(selects, [*plan.fresh, *plan.stale]))
    # When no partition is stale, finding the pending items is cheap, because it reads only receipts.
    is_fresh = partitions.isdisjoint(plan.stale)
    work = PendingWork(home, stage, backend, options, selects) if dry_run or is_fresh else None
    if work and (dry_run or not partitions or not (work.pending or work.store.read_batches())):
        run = begin_run(work, backend, make_run_id())
        if partitions and not dry_run:
            with home.ledger.write() as connection:
                save_run(connection, replace(run, finished_at=datetime.now(UTC)))
    else:
        run = _launch(home, stage, backend, options, sorted(partitions))
    receipts = [each for name, each in home.lake.read_receipts(stage.name).items() if name in partitions]
    return TargetReport(
        target=stage.target,
        provider=run.provider,
        model_id=run.model_id,
        project=options.project,
        total=run.stale + run.skipped_unchanged + run.set_aside,
        stale=run.stale,
        enriched=run.enriched,
        skipped_unchanged=run.skipped_unchanged,
        errors=run.errors,
        set_aside=run.set_aside,
        remaining=run.stale - run.enriched - run.errors,
        stopped=run.stopped,
        tokens_used=Tokens(run.input_tokens, run.output_tokens),
        cost_usd=run.cost_usd and round(run.cost_usd, 8),
        results=dict(Counter(run.results).most_common()),
        failures=tuple(failure for receipt in receipts for failure in receipt.failures),
        estimate=preview_run(work, backend) if work and dry_run else None,
        warnings=backend.info.warnings,
    )


def _launch(
    home: Home,
    stage: ModelStage[Any, Any],
    backend: Backend[Any, Any],
    options: EnrichOptions,
    partitions: Sequence[str],
) -> Run:
    # Imported here so that a run with nothing to build does not load Dagster.
    from lore_pipelines.pipeline.launch import launch

    run_id = make_run_id()
    config = {**vars(options), **dict([options.entity] if options.entity else []), "record_as": run_id}
    given = {name: value for name, value in config.items() if name != "entity" and value is not None}
    launch(home, stage.name, partitions, given, {"model": {"provider": backend.info.provider}})
    run = read_run(home, run_id)
    if run is None:
        raise RuntimeError(f"{stage.name} finished without recording its run")
    return run
