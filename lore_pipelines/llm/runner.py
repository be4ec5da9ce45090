"""Runs a model stage: asks about unanswered items, commits answers as they come, and builds the rows."""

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
from lore_pipelines.llm.partition_builder import PartitionBuilder
from lore_pipelines.llm.pending import PendingInput, PendingWork
from lore_pipelines.llm.recorder import Recorder
from lore_pipelines.llm.runs import Run, make_run_id
from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.llm.task import In, Out
from lore_pipelines.progress import track
from lore_pipelines.stages.build import lock_stage
from lore_pipelines.stages.stage import BuildResult


def enrich_stage(
    home: Home,
    stage: ModelStage[In, Out],
    backend: Backend[In, Out],
    options: EnrichOptions,
    is_selected: Callable[[str], bool] = lambda _: True,
    run_id: str | None = None,
) -> Iterator[BuildResult]:
    """Answers the pending items and yields each selected partition, as `build_stage` does.

    An error that stops the calls, even Ctrl-C, is raised only after the finished answers are in the lake.
    """
    options.check(backend.info)
    # A second run waits here, and then finds the first one's answers instead of paying for them again.
    with lock_stage(home, f"{stage.name}.answers"):
        inputs = stage.fingerprint(home)
        stage = replace(stage, fingerprint=lambda _: inputs)
        work = PendingWork(home, stage, backend, options, is_selected)
        recorder = Recorder(work.store, backend.info, begin_run(work, backend, run_id or make_run_id()))
        builder = PartitionBuilder(work, is_selected)
        stop: BaseException | None = None
        try:
            _answer_pending(work, backend, recorder, builder)
        except BaseException as error:
            stop, recorder.run.stopped = error, get_stop_code(error)
        recorder.run.finished_at = datetime.now(UTC)
        recorder.commit()
        yield from builder.finish()
        if stop:
            raise stop


def begin_run(work: PendingWork[Any, Any], backend: Backend[Any, Any], run_id: str) -> Run:
    return make_run(backend, run_id, stale=work.stale, unchanged=work.unchanged, set_aside=work.set_aside)


def make_run(backend: Backend[Any, Any], run_id: str, *, stale: int, unchanged: int, set_aside: int) -> Run:
    info = backend.info
    return Run(
        id=run_id,
        task=backend.task.name,
        provider=info.provider,
        model_id=info.model_id,
        stale=stale,
        skipped_unchanged=unchanged,
        set_aside=set_aside,
        cost_usd=0 if info.price else None,
    )


def get_stop_code(error: BaseException) -> str:
    if isinstance(error, LoreError):
        return error.code
    return LoreError.code if isinstance(error, Exception) else "interrupted"


def _answer_pending(
    work: PendingWork[In, Out],
    backend: Backend[In, Out],
    recorder: Recorder[In, Out],
    builder: PartitionBuilder[In, Out],
) -> None:
    options, run = work.options, recorder.run
    cap = options.choose_cap(backend.info)
    if cap == 0 or not (work.pending or work.store.read_batches()):
        run.stopped = "max_items" if work.pending else None
        return
    with backend.connect() as connection:
        batches = open_batches(connection, work, recorder)
        if batches:
            batches.collect(wait=False)
        chosen = work.choose(cap)
        if len(chosen) < len(work.list_unsent()):
            run.stopped = "max_items"
        work.mark_stale(chosen)
        budget = None if options.max_cost is None else Budget(options.max_cost, spent=run.cost_usd or 0)
        if batches and options.batch:
            batches.submit(work.load(chosen), budget)
            batches.collect(wait=True)
        elif backend.info.is_hosted:
            dispatcher = Dispatcher(backend, connection, recorder, budget, len(chosen))
            builder.expect(chosen)
            with closing(dispatcher.ask(work.load(chosen), builder.build_ready)) as answers:
                for pending in track(answers, work.stage.target, len(chosen)):
                    builder.mark_done(pending)
        else:
            ask_in_groups(track(work.load(chosen), work.stage.target, len(chosen)), connection, recorder)
        if work.store.read_batches():
            run.stopped = run.stopped or "batch_pending"


def ask_in_groups(
    questions: Iterator[tuple[PendingInput, In]], connection: Connection[In, Out], recorder: Recorder[In, Out]
) -> None:
    """Asks a local backend, and commits once per group because a commit takes longer than an answer."""
    while group := list(islice(questions, GROUP_SIZE)):
        outcomes = ask_together(connection, [question for _, question in group])
        for (pending, question), outcome in zip(group, outcomes, strict=True):
            recorder.record(pending, question, outcome, recorder.charge(outcome))
        recorder.commit()
