"""The one runner: asks about what has no answer, commits as it goes, then builds the stage's rows."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from lore_pipelines.errors import LoreError
from lore_pipelines.home import Home
from lore_pipelines.llm.backend import Backend, Connection
from lore_pipelines.llm.backends.local import GROUP_SIZE, ask_together
from lore_pipelines.llm.batches import open_batches
from lore_pipelines.llm.dispatch import Dispatcher
from lore_pipelines.llm.limits import Budget
from lore_pipelines.llm.options import EnrichOptions
from lore_pipelines.llm.partition_builder import Projector
from lore_pipelines.llm.pending import Pending, Survey
from lore_pipelines.llm.recorder import Recorder
from lore_pipelines.llm.runs import Run, make_run_id
from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.llm.task import In, Out
from lore_pipelines.progress import track
from lore_pipelines.stages.build import lock_stage
from lore_pipelines.stages.stage import Built


def enrich_stage(
    home: Home,
    stage: ModelStage[In, Out],
    backend: Backend[In, Out],
    options: EnrichOptions,
    wanted: Callable[[str], bool] = lambda _: True,
    run_id: str | None = None,
) -> Iterator[Built]:
    """Yields each wanted partition, as `build_stage` does.

    What stops the calls, Ctrl-C included, is raised only after the finished answers have reached the lake.
    """
    options.check(backend.terms)
    # A second run waits here, and then finds the first one's answers instead of paying for them again.
    with lock_stage(home, f"{stage.name}.answers"):
        inputs = stage.fingerprint(home)
        stage = replace(stage, fingerprint=lambda _: inputs)
        survey = Survey(home, stage, backend, options, wanted)
        recorder = Recorder(survey.store, backend.terms, begin_run(survey, backend, run_id or make_run_id()))
        projector = Projector(survey, wanted)
        stop: BaseException | None = None
        try:
            _answer(survey, backend, recorder, projector)
        except BaseException as error:
            stop, recorder.run.stopped = error, name_stop(error)
        recorder.run.finished_at = datetime.now(UTC)
        recorder.commit()
        yield from projector.finish()
        if stop:
            raise stop


def begin_run(survey: Survey[Any, Any], backend: Backend[Any, Any], run_id: str) -> Run:
    return make_run(
        backend, run_id, stale=survey.stale, unchanged=survey.unchanged, set_aside=survey.set_aside
    )


def make_run(backend: Backend[Any, Any], run_id: str, *, stale: int, unchanged: int, set_aside: int) -> Run:
    terms = backend.terms
    return Run(
        id=run_id,
        task=backend.task.name,
        provider=terms.provider,
        model_id=terms.model_id,
        stale=stale,
        skipped_unchanged=unchanged,
        set_aside=set_aside,
        cost_usd=0 if terms.price else None,
    )


def name_stop(error: BaseException) -> str:
    if isinstance(error, LoreError):
        return error.code
    return LoreError.code if isinstance(error, Exception) else "interrupted"


def _answer(
    survey: Survey[In, Out],
    backend: Backend[In, Out],
    recorder: Recorder[In, Out],
    projector: Projector[In, Out],
) -> None:
    options, run = survey.options, recorder.run
    cap = options.choose_cap(backend.terms)
    if cap == 0 or not (survey.pending or survey.store.read_batches()):
        run.stopped = "max_items" if survey.pending else None
        return
    with backend.connect() as connection:
        batches = open_batches(connection, survey, recorder)
        if batches:
            batches.collect(wait=False)
        chosen = survey.choose(cap)
        if len(chosen) < len(survey.list_unsent()):
            run.stopped = "max_items"
        survey.mark_stale(chosen)
        budget = None if options.max_cost is None else Budget(options.max_cost, spent=run.cost_usd or 0)
        if batches and options.batch:
            batches.submit(survey.load(chosen), budget)
            batches.collect(wait=True)
        elif backend.terms.is_hosted:
            dispatcher = Dispatcher(backend, connection, recorder, budget, len(chosen))
            projector.expect(chosen)
            with closing(dispatcher.ask(survey.load(chosen), projector.catch_up)) as answers:
                for pending in track(answers, survey.stage.target, len(chosen)):
                    projector.settle(pending)
        else:
            ask_in_groups(track(survey.load(chosen), survey.stage.target, len(chosen)), connection, recorder)
        if survey.store.read_batches():
            run.stopped = run.stopped or "batch_pending"


def ask_in_groups(
    questions: Iterator[tuple[Pending, In]], connection: Connection[In, Out], recorder: Recorder[In, Out]
) -> None:
    """Answers that cost nothing are committed in groups, since a commit takes longer than one of them."""
    while group := list(islice(questions, GROUP_SIZE)):
        outcomes = ask_together(connection, [question for _, question in group])
        for (pending, question), outcome in zip(group, outcomes, strict=True):
            recorder.record(pending, question, outcome, recorder.charge(outcome))
        recorder.commit()
