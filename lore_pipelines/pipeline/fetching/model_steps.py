"""The model steps of a fetch. Hosted models keep to the daily budget, and older mail waits its turn."""

from collections.abc import Iterator, Sequence
from typing import Any

from lore_pipelines.attempts.store import forget_backend_problem
from lore_pipelines.errors import ConfigError, LoreError, StorageError
from lore_pipelines.home import Home
from lore_pipelines.llm.answer_stage import plan_model_stage
from lore_pipelines.llm.backend import Backend
from lore_pipelines.llm.backends.selection import choose_backend
from lore_pipelines.llm.daily_budget import get_midnight, read_remaining_budget
from lore_pipelines.llm.runs import Run
from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.llm.track_record import check_worth_asking
from lore_pipelines.mail.records import COMMUNICATIONS
from lore_pipelines.mail.stages import MAIL_ARCHIVE
from lore_pipelines.matters.stages import MAIL_CLASSIFICATION
from lore_pipelines.pipeline.fetching.records import Backlog
from lore_pipelines.planner.answering import record_set_up
from lore_pipelines.planner.chain import Step
from lore_pipelines.text.reasons import phrase

FIRST_ROUND_MESSAGES = 500
_LARGEST_ROUND = 8000


class AutomaticSteps:
    """The `ModelSteps` of automatic chains. Call `prepare` before each chain, and `review` after."""

    provider = None

    def __init__(self, home: Home, spent_budget: str | None) -> None:
        self._home = home
        self.config: dict[str, dict[str, object]] = {}
        self.errors: list[LoreError] = []
        self.backlog: Backlog | None = None
        self.spent_budget: str | None = None
        self._budget = f"{get_midnight():%Y-%m-%d} {home.config.automation.daily_budget_usd}"
        self._was_spent = spent_budget == self._budget
        self._is_capped = False
        self._backends: dict[str, Backend[Any, Any]] = {}
        self._unpriced: list[ModelStage[Any, Any]] = []

    @property
    def has_more(self) -> bool:
        """Whether a model has left work that it can do right away."""
        return self.backlog is not None or (self._is_capped and not self.spent_budget)

    def prepare(self, stages: Sequence[ModelStage[Any, Any]], backlog: Backlog | None) -> None:
        self.config = {}
        for stage in stages:
            try:
                self._add(stage)
            except StorageError:
                raise
            except LoreError as error:
                self.errors.append(error)
        # A hosted model needs no backlog: it takes 500 items in a run, newest first.
        if (
            MAIL_CLASSIFICATION.name in self.config
            and not self._backends[MAIL_CLASSIFICATION.name].info.is_hosted
        ):
            self._put_off_older_mail(backlog)

    def plan_step(self, stage: ModelStage[Any, Any]) -> Step | None:
        info = self._backends[stage.name].info
        if not self._list_stale(stage):
            forget_backend_problem(self._home, stage.task.name, info.provider)
            return None
        left = read_remaining_budget(self._home, info)
        if left is not None and (self._was_spent or not left):
            self.spent_budget = self._budget
            return None
        try:
            check_worth_asking(self._home, stage, self._backends[stage.name])
        except ConfigError:
            # The status goes on showing the failure of the last run.
            return None
        return Step(stage)

    def review(self, runs: Sequence[Run]) -> None:
        if any(run.stopped == "max_cost" for run in runs):
            self.spent_budget = self._budget
        self._is_capped |= any(run.stopped == "max_items" and run.enriched for run in runs)

    def list_notes(self) -> Iterator[str]:
        """Says what has kept a hosted model from its work."""
        if self.spent_budget:
            amount = f"{self._home.config.automation.daily_budget_usd:g}"
            yield phrase(
                "Some items are not read yet, because today’s budget of ${amount} for the hosted model does "
                "not cover them. Lore goes on tomorrow, or when you raise the budget.",
                amount=amount,
            )
        for model in sorted(
            {self._backends[each.name].info.model_id for each in self._unpriced if self._list_stale(each)}
        ):
            yield phrase(
                "Some items are not read, because the price of {model} is unknown and Lore could not keep to "
                "the daily budget. Add the price to enrichment.prices in config.json.",
                model=model,
            )

    def _add(self, stage: ModelStage[Any, Any]) -> None:
        with record_set_up(self._home, stage):
            backend = choose_backend(self._home, stage.task)
        if backend is None:
            return
        self._backends[stage.name] = backend
        if backend.info.is_hosted and backend.info.price is None:
            self._unpriced.append(stage)
        else:
            # The step reads the budget again under a lock, as `lore ui` may be spending it too.
            self.config[stage.name] = {"within_daily_budget": True} if backend.info.is_hosted else {}

    def _put_off_older_mail(self, backlog: Backlog | None) -> None:
        """Limits the local model to the newest months that it has not read. `self.backlog` gets the rest."""
        stale = self._list_stale(MAIL_CLASSIFICATION)
        months = [month for month in stale if not backlog or month < backlog.before]
        receipts = self._home.lake.read_receipts(MAIL_ARCHIVE.name) if months else {}
        limit, taken = backlog.messages if backlog else FIRST_ROUND_MESSAGES, 0
        while months and taken < limit:
            since = months.pop()
            taken += receipts[since].counts[COMMUNICATIONS.name] if since in receipts else 0
        if months:
            self.config[MAIL_CLASSIFICATION.name]["since"] = since
            self.backlog = Backlog(since, min(2 * limit, _LARGEST_ROUND))

    def _list_stale(self, stage: ModelStage[Any, Any]) -> list[str]:
        return sorted(plan_model_stage(self._home, stage, self._backends[stage.name].info.model_id).stale)
