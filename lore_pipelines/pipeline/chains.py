"""Runs a command's chain as one Dagster run. Dagster is loaded only if it has something to learn."""

import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, Protocol

from lore_pipelines.catalog.repair import repair_stage, retry_after_damage
from lore_pipelines.catalog.stages import MODEL_STAGES, STAGES, AnyStage, find_downstream
from lore_pipelines.errors import LoreError, StorageError
from lore_pipelines.home import Home
from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.mail.erased import has_unfinished_erasure
from lore_pipelines.pipeline.tracker_rounds import build_in_rounds
from lore_pipelines.planner.caller import Caller
from lore_pipelines.planner.chain import EVERYTHING, Scope, Step, list_in_use, plan_chain, plan_stale
from lore_pipelines.planner.marks import is_all_reported
from lore_pipelines.stages.stage import Stage
from lore_pipelines.stages.workers import start_workers


class ModelSteps(Protocol):
    """The part of a command that knows what to ask of which model."""

    @property
    def provider(self) -> str | None: ...

    @property
    def config(self) -> Mapping[str, Mapping[str, object]]:
        """The Launchpad's settings for each model stage that the chain may include."""

    def plan_step(self, stage: ModelStage[Any, Any]) -> Step | None: ...


def run_chain(
    home: Home,
    names: Collection[str],
    scope: Scope = EVERYTHING,
    models: ModelSteps | None = None,
    *,
    has_rounds: bool = True,
) -> Caller:
    """Repairs the lake, and builds what is stale in the named stages and in those of `models`.

    A stage that fails does not stop the others. Its error is left in the result, for the command to raise.
    Without `has_rounds`, a large tracker's first reading stops after one round, and the caller must go on.
    """
    prepare_home(home)
    caller, wanted = Caller(home), {*names, *(models.config if models else ())}
    stages = list_in_use(home, [stage for stage in STAGES if stage.name in wanted])
    retry_after_damage(lambda: _build(caller, stages, scope, models, has_rounds))
    report_home(home)
    return caller


def prepare_home(home: Home) -> None:
    home.check_stores()
    home.config  # noqa: B018 - a broken configuration should stop the run before it starts
    if has_unfinished_erasure(home):
        from lore_pipelines.erasure.eraser import finish_erasures

        finish_erasures(home)
    home.files.folder.delete_old_drafts()
    home.lake.folder.delete_old_drafts()


def report_home(home: Home) -> None:
    """Tells Dagster what it has not heard of, such as what a person's action built or a run made stale."""
    if not is_all_reported(home):
        from lore_pipelines.pipeline.launch import report_assets

        report_assets(home)


def _build(
    caller: Caller, stages: Sequence[AnyStage], scope: Scope, models: ModelSteps | None, has_rounds: bool
) -> None:
    home = caller.home
    caller.errors.clear()

    def plan_step(scope: Scope, stage: AnyStage) -> Step | None:
        try:
            if isinstance(stage, Stage):
                return plan_stale(home, stage, scope)
            return models.plan_step(stage) if models else None
        except StorageError:
            raise
        except LoreError:
            # The step meets the same error, and so Dagster's history has it too.
            return Step(stage)

    def build_stale(stages: Sequence[AnyStage], scope: Scope) -> None:
        caller.begun.clear()
        while chain := plan_chain(stages, partial(plan_step, scope)):
            _launch(caller, chain, scope, models)
            # Dagster skips the steps after one that failed, but they can still use what is there.
            stages = [step.stage for step in chain if step.stage.name not in caller.begun]

    _repair(
        caller, (each for each in STAGES if isinstance(each, Stage) or home.lake.stamp_receipts(each.name))
    )
    if has_rounds:
        build_in_rounds(caller, stages, scope, build_stale)
    else:
        build_stale(stages, scope)
    # A model stage that is wholly lost can be restored only once its inputs are built.
    restored = _repair(caller, (each for each in MODEL_STAGES if not home.lake.stamp_receipts(each.name)))
    readers = find_downstream(*restored)
    build_stale([each for each in stages if isinstance(each, Stage) and each.name in readers], scope)


def _repair(caller: Caller, stages: Iterable[AnyStage]) -> list[str]:
    """Repairs the stages, and returns the names of those that needed it."""
    names = []
    for stage in stages:
        started = time.monotonic()
        if repaired := repair_stage(caller.home, stage):
            caller.add(stage.name, repaired, time.monotonic() - started)
            names.append(stage.name)
    return names


def _launch(caller: Caller, chain: Sequence[Step], scope: Scope, models: ModelSteps | None) -> None:
    caller.fingerprints = {step.stage.name: step.fingerprints for step in chain if step.fingerprints}
    config = {
        step.stage.name: {
            **scope.to_config(step.stage),
            **(models.config if models else {}).get(step.stage.name, {}),
        }
        for step in chain
    }
    with ExitStack() as workers:
        _prepare_first_import(caller.home, chain, workers)
        from lore_pipelines.pipeline.launch import launch_chain

        launch_chain(caller, chain, config, models.provider if models else None)


def _prepare_first_import(home: Home, chain: Sequence[Step], workers: ExitStack) -> None:
    """Starts the workers of a parallel stage that is about to run for the first time, while Dagster loads."""
    stages = [step.stage for step in chain if isinstance(step.stage, Stage)]
    for source in (each for each in stages if not each.reads):
        for stage in stages:
            if stage.parallel and source.name in stage.reads and not home.lake.stamp_receipts(stage.name):
                # Workers preload pandas, because Arrow imports it when it first builds an array.
                workers.enter_context(
                    start_workers(source.build.__module__, stage.build.__module__, "pandas")
                )
