"""Defines the Dagster asset for a stage that needs a model."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import dagster as dg
from pydantic import Field

from assets.stage_asset import BuildConfig, Results, declare_asset, report, select_partitions
from lore_pipelines.errors import UsageError
from lore_pipelines.llm.options import EnrichOptions
from lore_pipelines.llm.runner import enrich_stage
from lore_pipelines.llm.runs import Run, read_run
from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.planner.budget import read_remaining_budget
from lore_pipelines.stages.stage import BuildResult
from resources.models import ModelResource
from resources.storage import StorageResource


class EnrichConfig(BuildConfig):
    force: bool = Field(default=False, description="Ask and pay again for items that have an answer.")
    replace: bool = Field(default=False, description="Also answer items that another hosted model answered.")
    retry_failed: bool = Field(default=False, description="Ask again about items that failed three runs.")
    project: str | None = Field(default=None, description="Only this project's items, by its full name.")
    issue: int | None = Field(default=None, description="Only this issue's items.")
    mr: int | None = Field(default=None, description="Only this merge request's items.")
    max_items: int | None = Field(
        default=None, ge=0, description="The most items to ask about. By default 500 for a hosted backend."
    )
    max_cost: float | None = Field(default=None, ge=0, description="A hard limit on the cost, in US dollars.")
    within_daily_budget: bool = Field(default=False, description="Stop at automation.dailyBudgetUsd.")
    batch: bool = Field(default=False, description="Use Anthropic's Message Batches, at half the price.")
    record_as: str | None = Field(default=None, description="Set by commands: the ID in the `spend` view.")

    def to_options(self) -> EnrichOptions:
        entities = [(kind, iid) for kind, iid in [("issue", self.issue), ("mr", self.mr)] if iid is not None]
        if len(entities) > 1:
            raise UsageError("issue and mr exclude each other", "Give one of them.")
        return EnrichOptions(
            project=self.project,
            entity=entities[0] if entities else None,
            force=self.force,
            replace=self.replace,
            retry_failed=self.retry_failed,
            max_items=self.max_items,
            max_cost=self.max_cost,
            batch=self.batch,
        )


def define_model_asset(stage: ModelStage[Any, Any], group: str, description: str) -> dg.AssetsDefinition:
    """Returns an asset that uses the `model` resource. Start `description` with "One row per"."""

    @declare_asset(stage, group, description)
    def enrich(
        context: dg.AssetExecutionContext,
        config: EnrichConfig,
        storage: StorageResource,
        model: ModelResource,
    ) -> Results:
        home = storage.open()

        def answer() -> Iterator[BuildResult]:
            backend = model.open(home, stage.task)
            if backend is None:
                raise dg.Failure(
                    "Enrichment is off. Set enrichment.provider in config.json, or in the Launchpad.",
                    allow_retries=False,
                )
            run_id = config.record_as or f"{context.run.run_id}/{stage.name}"
            is_selected = select_partitions(context, config, stage)
            options = config.to_options()
            # The allowance is read when the run starts, as other runs may have spent it in the meantime.
            left = read_remaining_budget(home, backend.info) if config.within_daily_budget else None
            if left is not None and (options.max_cost is None or left < options.max_cost):
                options = replace(options, max_cost=left)
            try:
                results = enrich_stage(home, stage, backend, options, is_selected, run_id)
                # A command also lists fresh partitions, to count them. They get no Dagster event.
                yield from (built for built in results if built.recomputed or config.partitions is None)
            finally:
                if run := read_run(home, run_id):
                    context.log_event(dg.AssetObservation(stage.name, metadata=_describe_run(run)))
                    if run.stopped:
                        left = run.stale - run.enriched - run.errors
                        context.log.warning(f"Stopped ({run.stopped}) with {left:,} items left to ask about.")

        # Even if the pool allows several runs, only one at a time may spend the daily budget.
        with home.locks.hold("daily_budget") if config.within_daily_budget else nullcontext():
            yield from report(context, home, stage, answer())

    return enrich


def _describe_run(run: Run) -> dict[str, Any]:
    """Returns this run's own figures. A partition's metadata counts its answers from all runs."""
    return {
        "model": run.model_id,
        "stale": run.stale,
        "enriched": run.enriched,
        "errors": run.errors,
        "skipped_unchanged": run.skipped_unchanged,
        "set_aside": run.set_aside,
        "input_tokens": run.input_tokens,
        "output_tokens": run.output_tokens,
        "cost_usd": "unknown" if run.cost_usd is None else float(run.cost_usd),
        **({"stopped": run.stopped} if run.stopped else {}),
    }
