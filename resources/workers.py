"""Dagster's Celery executor and its workers, made to survive a worker's death. Needs the extra `cluster`.

Celery cannot tell a killed worker from a slow one, so the executor would wait forever. Here a worker holds a
database lock while it runs a step, and the executor sends the step again if that lock is released early.
This uses private parts of dagster-celery, which is why pyproject.toml pins Dagster's minor version.
"""

import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any
from urllib.parse import quote, urlsplit

import dagster as dg
from celery import Celery, Task, states
from celery.exceptions import Ignore
from dagster._core.execution.retries import RetryMode
from dagster_celery.core_execution_loop import core_celery_execution_loop
from dagster_celery.executor import CeleryExecutor, _submit_task
from dagster_celery.make_app import make_app
from dagster_celery.tasks import create_task

from lore_pipelines.errors import LoreError
from lore_pipelines.home import Home

_MAX_DEATHS = 3

# dagster-celery declares its one task anew for each step that it sends.
warnings.filterwarnings("ignore", "Task name 'execute_plan' is already registered")


def _build_broker_url(home: Home) -> str:
    """Adds the password from the environment, so that it is in no configuration that Dagster stores."""
    url = urlsplit((home.cluster and home.cluster.broker) or "")
    if password := os.environ.get("LORE_REDIS_PASSWORD"):
        host = url.netloc.rpartition("@")[2]
        url = url._replace(netloc=f"{url.username or ''}:{quote(password, safe='')}@{host}")
    if url.scheme == "rediss" and "ssl_cert_reqs" not in url.query:
        url = url._replace(query="&".join(filter(None, [url.query, "ssl_cert_reqs=required"])))
    return url.geturl()


class _Step:
    """A step's Celery result. If the step's worker dies, it sends the step to another worker."""

    def __init__(self, home: Home, submit: Callable[[], Any], report: Callable[[str], object]) -> None:
        self._home, self._submit, self._report = home, submit, report
        self._result, self._deaths = submit(), 0

    def ready(self) -> bool:
        if self._result.state == states.STARTED:
            with self._home.locks.claim(self._result.id) as is_free:
                # The state is read again, because the worker may have just finished.
                has_died = is_free and self._result.state == states.STARTED
            if has_died:
                self._deaths += 1
                if self._deaths < _MAX_DEATHS:
                    self._report("The worker that had this step is gone. The step is sent again.")
                    self._result = self._submit()
        return self._deaths == _MAX_DEATHS or bool(self._result.ready())

    def get(self) -> object:
        if self._deaths == _MAX_DEATHS:
            raise LoreError(f"{_MAX_DEATHS} workers died on this step. It may need more memory.")
        return self._result.get()

    def revoke(self) -> None:
        self._result.revoke()


class WorkerExecutor(CeleryExecutor):  # type: ignore[misc]
    def __init__(self, home: Home) -> None:
        broker = _build_broker_url(home)
        super().__init__(RetryMode.ENABLED, broker, backend=broker)
        self._home = home

    def execute(self, plan_context: Any, execution_plan: Any) -> Iterator[dg.DagsterEvent]:
        def submit(app: Celery, context: Any, step: Any, *rest: object) -> _Step:
            report = partial(
                context.instance.report_engine_event, dagster_run=context.dagster_run, step_key=step.key
            )
            return _Step(self._home, partial(_submit_task, app, context, step, *rest), report)

        yield from core_celery_execution_loop(plan_context, execution_plan, submit)


def serve_steps(home: Home, queue: str) -> None:
    """Executes one step at a time until it is stopped. Each step already uses every core."""
    held = ExitStack()

    class LockedTask(Task):  # type: ignore[misc]
        def before_start(self, task_id: str, *_: object) -> None:
            # Redis redelivers a message after an hour, even if its step is running or was sent again.
            is_free = held.enter_context(home.locks.claim(task_id))
            if not is_free or self.AsyncResult(task_id).state != states.PENDING:
                held.close()
                raise Ignore
            self.update_state(state=states.STARTED)

        def after_return(self, *_: object) -> None:
            held.close()

    app = make_app(WorkerExecutor(home).app_args())
    create_task(app, base=LockedTask)
    name = f"{queue}-{os.getpid()}@%h"
    options = "--pool solo --without-gossip --without-heartbeat --loglevel warning"
    app.worker_main(["--quiet", "worker", "--queues", queue, "--hostname", name, *options.split()])


if __name__ == "__main__":
    serve_steps(Home.open(), sys.argv[1])
