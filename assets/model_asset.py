"""Defines the Dagster asset for a stage that needs a model."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import dagster as dg
from pydantic import Field

from assets.stage_asset import BuildConfig, declare_asset, select_partitions
from assets.steps import Results, run_step
from lore_pipelines.errors import ConfigError, LoreError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.llm.backend import BackendInfo
from lore_pipelines.llm.daily_budget import read_remaining_budget
from lore_pipelines.llm.options import EnrichOptions
from lore_pipelines.llm.runner import enrich_stage
from lore_pipelines.llm.runs import Run, read_run
from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.llm.unusable import UnusableAnswersError
from lore_pipelines.planner.answering import record_answering, record_set_up
from lore_pipelines.planner.caller import get_caller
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
    record_as: str | None = Field(default=None, description="The ID that the `spend` view shows.")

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


def define_model_asset(stage: ModelStage[Any, Any], first_month: str) -> dg.AssetsDefinition:
    """Returns an asset that uses the `model` resource."""

    @declare_asset(stage, first_month)
    def materialize(
        context: dg.AssetExecutionContext,
        config: EnrichConfig,
        storage: StorageResource,
        model: ModelResource,
    ) -> Results:
        home, selection = storage.open(), select_partitions(context, config, stage, first_month)
        answer = partial(_answer, context, config, home, model, stage)
        # Even if the pool allows several runs, only one at a time may spend the daily budget.
        with home.locks.hold("daily_budget") if config.within_daily_budget else nullcontext():
            yield from run_step(context, home, stage, selection, answer)

    return materialize


def _answer(
    context: dg.AssetExecutionContext,
    config: EnrichConfig,
    home: Home,
    model: ModelResource,
    stage: ModelStage[Any, Any],
    is_selected: Callable[[str], bool],
) -> Iterator[BuildResult]:
    with record_set_up(home, stage, model.provider):
        backend, caller = model.open(home, stage.task), get_caller()
    if backend is None:
        raise ConfigError("Enrichment is off", "Set enrichment.provider in config.json, or in the Launchpad.")
    # The error that stopped one of a command's hosted tasks would stop the next, and its cost is unknown.
    if caller and caller.has_hosted_error and backend.info.is_hosted:
        return
    run_id = config.record_as or f"{context.run.run_id}/{stage.name}"
    try:
        with record_answering(home, stage, backend.info.provider, run_id):
            options = _limit_cost(home, config, backend.info)
            yield from enrich_stage(home, stage, backend, options, is_selected, run_id)
    except LoreError as error:
        may_be_the_items = isinstance(error, UnusableAnswersError) and not error.is_certain
        if caller and backend.info.is_hosted and not may_be_the_items:
            caller.has_hosted_error = True
        raise
    finally:
        if run := read_run(home, run_id):
            if caller:
                caller.model_runs.append(run)
            context.log_event(dg.AssetObservation(stage.name, metadata=_describe_run(run)))
            if run.stopped:
                left = run.stale - run.enriched - run.errors
                context.log.warning(f"Stopped ({run.stopped}) with {left:,} items left to ask about.")


def _limit_cost(home: Home, config: EnrichConfig, info: BackendInfo) -> EnrichOptions:
    """Applies what is left of the limits when the step starts, as others may have spent some meanwhile."""
    options, caller = config.to_options(), get_caller()
    spent = sum(run.cost_usd or 0 for run in caller.model_runs) if caller else 0
    limits = [
        None if options.max_cost is None else max(0, options.max_cost - spent),
        read_remaining_budget(home, info) if config.within_daily_budget else None,
    ]
    return replace(options, max_cost=min((each for each in limits if each is not None), default=None))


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
