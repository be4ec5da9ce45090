"""What a hosted model's latest runs say about whether it is worth paying again."""

from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import takewhile
from typing import Any

import sqlalchemy as sa

from lore_pipelines.errors import ConfigError
from lore_pipelines.home import Home
from lore_pipelines.llm.answers import MAX_ATTEMPTS
from lore_pipelines.llm.backend import Backend
from lore_pipelines.llm.daily_budget import get_midnight
from lore_pipelines.llm.options import EnrichOptions
from lore_pipelines.llm.pending import PendingWork
from lore_pipelines.llm.runs import Run
from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.llm.tables import model_runs
from lore_pipelines.llm.unusable import TRIAL_CALLS, UnusableAnswersError

_RUNS_READ = 100


@dataclass(frozen=True)
class TrackRecord:
    runs: list[Run]
    """The latest runs of one task and model that made a call, newest first."""
    configured_at: datetime

    @property
    def last(self) -> Run | None:
        """The latest run, unless the settings have changed since."""
        return next((run for run in self.runs[:1] if run.started_at > self.configured_at), None)

    @property
    def is_working(self) -> bool:
        return bool(self.last and self.last.enriched and not _was_unusable(self.last))

    @property
    def has_worked(self) -> bool:
        """Whether the present settings have given answers, and no more than a few items failed since."""
        runs = [run for run in self.runs if run.started_at > self.configured_at]
        since = list(takewhile(lambda run: not run.enriched or _was_unusable(run), runs))
        return len(since) < len(runs) and sum(run.errors for run in since) < MAX_ATTEMPTS * TRIAL_CALLS


def _was_unusable(run: Run) -> bool:
    return run.stopped == UnusableAnswersError.code


def read_track_record(home: Home, backend: Backend[Any, Any]) -> TrackRecord:
    query = sa.select(model_runs).filter_by(task=backend.task.name, model_id=backend.info.model_id)
    query = query.where(model_runs.c.calls > 0).order_by(sa.desc("started_at")).limit(_RUNS_READ)
    with home.ledger.read() as connection:
        runs = [Run(**row) for row in connection.execute(query).mappings()]
    changed = home.config_path.stat().st_mtime if home.config_path.exists() else 0
    return TrackRecord(runs, datetime.fromtimestamp(changed, UTC))


def check_worth_asking(home: Home, stage: ModelStage[Any, Any], backend: Backend[Any, Any]) -> None:
    """Raises if a run that nobody asked for would only pay for today's unusable answers again."""
    record = read_track_record(home, backend)
    last = record.last if backend.info.is_hosted else None
    if not (last and _was_unusable(last) and last.started_at >= get_midnight()):
        return
    # The items may have been at fault, if they were few or the run before worked. New ones must not wait.
    is_unsure = last.calls < TRIAL_CALLS or TrackRecord(record.runs[1:], record.configured_at).is_working
    if is_unsure and PendingWork(home, stage, backend, EnrichOptions()).stale > last.stale - last.enriched:
        return
    raise ConfigError(
        f"{last.model_id} gave no usable answer, so it rests until tomorrow or a change of settings",
        f"`lore status` names the cause, and `lore enrich {stage.target}` tries again now.",
    )
