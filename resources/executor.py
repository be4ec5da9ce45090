"""Dagster executors. Steps run in the run's own process, or on workers if the home has a Celery broker."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from resources.storage import StorageResource

HOLDS_LOCK = {"lore/holds_lock": "true"}
"""Tags a run whose process holds a lock named after the run's ID. A free lock means that the run is dead."""
SERVING_QUEUE = "serving"
"""The Celery queue for steps that must run on the serving host, because they write to its disk."""


class _HomeExecutor(dg.Executor):
    def __init__(self, context: dg.InitExecutorContext, may_use_workers: bool) -> None:
        create = dg.in_process_executor.executor_creation_fn
        assert create
        # Steps run in this process, as starting one per step costs forty times Dagster's work for a step.
        self._inner, self._may_use_workers = create(context), may_use_workers

    @property
    def retries(self) -> Any:
        return self._inner.retries

    def __getattr__(self, name: str) -> Any:
        # Celery's loop asks the run's executor for its settings.
        return getattr(self._inner, name)

    def execute(self, plan_context: Any, execution_plan: Any) -> Iterator[dg.DagsterEvent]:
        settings = dg.validate_run_config(plan_context.job.get_definition(), plan_context.run_config)
        home = StorageResource(**settings["resources"]["storage"].get("config", {})).open()
        if self._may_use_workers and home.cluster and home.cluster.broker:
            from resources.workers import WorkerExecutor

            self._inner = WorkerExecutor(home)
        instance, run_id = plan_context.instance, plan_context.run_id
        with home.locks.claim(run_id):
            instance.add_run_tags(run_id, HOLDS_LOCK)
            try:
                yield from self._inner.execute(plan_context, execution_plan)
            finally:
                # Dagster records the run's end after the lock is freed. Until then the run must not look
                # killed.
                instance.add_run_tags(run_id, dict.fromkeys(HOLDS_LOCK, "false"))


@dg.executor(config_schema=dg.in_process_executor.config_schema.as_field())
def on_any_host(context: dg.InitExecutorContext) -> dg.Executor:
    """Runs steps on workers if the home has a broker. The home is opened only when a run starts."""
    return _HomeExecutor(context, may_use_workers=True)


@dg.executor(config_schema=dg.in_process_executor.config_schema.as_field())
def on_this_host(context: dg.InitExecutorContext) -> dg.Executor:
    return _HomeExecutor(context, may_use_workers=False)
