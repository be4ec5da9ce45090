"""Records whether a model backend could be set up, and whether it answered."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lore_pipelines.attempts.faults import Cause, Fault
from lore_pipelines.attempts.store import forget_backend_problem, record_backend
from lore_pipelines.errors import LoreError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.llm.runs import read_run
from lore_pipelines.llm.stage import ModelStage


@contextmanager
def record_set_up(home: Home, stage: ModelStage[Any, Any], provider: str | None = None) -> Iterator[None]:
    """Records an error in choosing the backend. `provider` overrides the one in config.json."""
    try:
        yield
    except LoreError as error:
        if provider := provider or home.config.enrichment.get_provider(stage.task.name):
            record_backend(home, stage.task.name, provider, Fault.of(error))
        raise


@contextmanager
def record_answering(home: Home, stage: ModelStage[Any, Any], provider: str, run_id: str) -> Iterator[None]:
    """Records the outcome of the run in the block. One that made no call says nothing of the backend."""
    task = stage.task.name
    try:
        yield
    except UsageError:
        raise
    except Exception as error:
        record_backend(home, task, provider, Fault.of(error))
        raise
    if (run := read_run(home, run_id)) is None:
        return
    if run.enriched:
        record_backend(home, task, provider, None)
    elif run.errors and provider == "local":
        record_backend(home, task, provider, Fault(Cause.INCOMPLETE))
    elif run.errors or not run.stale:
        # A hosted run raises if the model is at fault, so these failures are the items' own.
        forget_backend_problem(home, task, provider)
