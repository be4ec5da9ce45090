"""The jobs that build stages. Together they build the chain of `lore run`, with what Today needs first."""

from collections.abc import Callable, Collection
from datetime import UTC, datetime

from lore_pipelines.attempts.alerts import list_alerts
from lore_pipelines.catalog.stages import ENRICHED_STAGES, MODEL_STAGES, SEARCH_INDEX, STAGES, find_downstream
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.llm.encoder.embeddings import find_encoder
from lore_pipelines.mail import stages as mail
from lore_pipelines.matters import stages as matters
from lore_pipelines.pipeline.chains import run_chain
from lore_pipelines.pipeline.fetching.activities import watch_activities
from lore_pipelines.pipeline.fetching.model_steps import AutomaticSteps
from lore_pipelines.pipeline.fetching.problems import choose_problem
from lore_pipelines.pipeline.fetching.records import Change, Order, Outcome, Report
from lore_pipelines.pipeline.fetching.refusals import leave_out, list_resting
from lore_pipelines.pipeline.sync import PLAIN
from lore_pipelines.planner.caller import Caller
from lore_pipelines.planner.chain import PER_SOURCE_STAGES, list_in_use, plan_stale
from lore_pipelines.progress import watch_progress
from lore_pipelines.projects import stages as projects
from lore_pipelines.sources import Family, Source, list_sources
from lore_pipelines.stages.stage import Stage
from lore_pipelines.text.reasons import phrase
from lore_pipelines.tracker.backlog import list_resumptions, read_backlogs
from lore_pipelines.vault import stages as vault

_ARCHIVING = {mail.MAIL_INVENTORY.name, mail.MAIL_ARCHIVE.name}
_FOR_TODAY = {stage.name for each in (vault, mail, projects, matters) for stage in each.STAGES}
_ENCODING = tuple(stage for stage in ENRICHED_STAGES if isinstance(stage, Stage))
_PER_SOURCE = {stage.name for stage in PER_SOURCE_STAGES}


def fetch(home: Home, order: Order, send: Callable[[Report], None]) -> Outcome:
    """Builds whatever is stale, except vectors and the older part of a large import."""
    sources, now = list_sources(home), datetime.now(UTC)
    if not (sources or any(home.lake.stamp_receipts(stage.name) for stage in STAGES)):
        return Outcome(has_sources=False)
    mark = _take_mark(home)
    if order.last.mark not in (None, mark):
        send(Change())
    resumptions = list_resumptions(home)
    waiting = [e for e in sources if e.family is Family.TRACKER and resumptions.get(e.name, now) > now]
    refused = () if order.retries_refused else list_resting(home, sources, now)
    scope = leave_out(home, sources, [*waiting, *refused])
    models, raised = AutomaticSteps(home, order.last.spent_budget), list[BaseException]()
    with watch_progress(watch_activities(send, {source.name for source in sources})):
        for names in _divide_stages(home, sources):
            models.prepare([stage for stage in MODEL_STAGES if stage.name in names], order.last.backlog)
            caller = run_chain(home, PLAIN & names, scope, models, has_rounds=False)
            # The mark also shows what a command has built while this run waited for it.
            if names != _ARCHIVING and (_has_changed(caller) or mark != _take_mark(home)):
                mark = _take_mark(home)
                send(Change())
            models.review(caller.model_runs)
            raised += caller.errors
    alerts, resting = list_alerts(home), list_resting(home, sources, now)
    # A time that has not moved belongs to a source that was not read, and must not start fetch after fetch.
    due = (at.timestamp() for at in list_resumptions(home).values() if at > now)
    left = (each.describe(name) for name, each in read_backlogs(home).items())
    return Outcome(
        error=choose_problem(home, [*raised, *models.errors], has_alerts=bool(alerts)),
        failing_sources=tuple(alert.name for alert in alerts),
        is_refused=bool(resting),
        notes=(*models.list_notes(), *map(_explain_rest, resting), *left),
        has_sources=bool(sources),
        has_more=models.has_more,
        resumes_at=min(due, default=None),
        backlog=models.backlog,
        needs_encoding=bool(_list_unencoded(home)),
        spent_budget=models.spent_budget,
        mark=mark,
    )


def encode(home: Home, send: Callable[[Report], None]) -> Outcome:
    """Builds the vectors, which may take hours, and the stages that read them."""
    names = _list_unencoded(home)
    with watch_progress(watch_activities(send, set())):
        caller = run_chain(home, {*names, *(PLAIN & find_downstream(*names))})
    return Outcome(choose_problem(home, caller.errors))


def _divide_stages(home: Home, sources: Collection[Source]) -> list[set[str]]:
    """Returns the stages of each run. Only a first import of mail needs more than one."""
    everything = {stage.name for stage in STAGES}
    known = home.lake.stamp_receipts(mail.MAIL_INVENTORY.name)
    if all(source.name in known for source in sources if source.family is Family.MAIL):
        return [everything]
    return [_ARCHIVING, _FOR_TODAY - _ARCHIVING | {SEARCH_INDEX.name}, everything - _FOR_TODAY]


def _list_unencoded(home: Home) -> list[str]:
    """As in `lore run`, nothing is encoded if the encoder or all enrichment is off."""
    is_on = any(home.config.enrichment.get_provider(stage.task.name) for stage in MODEL_STAGES)
    stages = list_in_use(home, _ENCODING) if is_on and find_encoder(home) else []
    return [stage.name for stage in stages if plan_stale(home, stage)]


def _has_changed(caller: Caller) -> bool:
    """A source's own stage does not count, as a server that cannot tell what is new is always read."""
    return any(each.recomputed for name in caller.built.keys() - _PER_SOURCE for each in caller.built[name])


def _take_mark(home: Home) -> str:
    stages = (mail.MAIL_ARCHIVE, matters.MAIL_CLASSIFICATION)
    return hash_values([sorted(home.lake.stamp_receipts(stage.name).items()) for stage in stages])


def _explain_rest(source: Source) -> str:
    return phrase(
        "So that the account is not locked, Lore tries “{name}” only rarely until you sign in again.",
        name=source.name,
    )
