"""Runs a model stage: asks about unanswered items, commits answers as they come, and builds the rows."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice
from typing import Any, Generic

from lore_pipelines.home import Home
from lore_pipelines.llm.backend import Backend, Connection
from lore_pipelines.llm.backends.faults import ThrottledError
from lore_pipelines.llm.backends.local import GROUP_SIZE, ask_together
from lore_pipelines.llm.batches import open_batches
from lore_pipelines.llm.dispatch import Dispatcher
from lore_pipelines.llm.limits import Budget
from lore_pipelines.llm.options import EnrichOptions
from lore_pipelines.llm.pending import PendingInput, PendingWork
from lore_pipelines.llm.runs import Recorder, Run, make_run, make_run_id
from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.llm.task import In, Out
from lore_pipelines.llm.track_record import read_track_record
from lore_pipelines.progress import track
from lore_pipelines.stages.build import build_stage, lock_stage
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
    Throttling is no error if the run got answers first.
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
            stop = error
        recorder.finish(stop)
        yield from builder.finish()
        if stop and not (isinstance(stop, ThrottledError) and recorder.run.enriched):
            raise stop


def begin_run(work: PendingWork[Any, Any], backend: Backend[Any, Any], run_id: str) -> Run:
    run = make_run(backend, run_id)
    return replace(run, stale=work.stale, skipped_unchanged=work.unchanged, set_aside=work.set_aside)


class PartitionBuilder(Generic[In, Out]):
    """Builds each partition of a model stage as soon as all of its answers have arrived."""

    def __init__(self, work: PendingWork[In, Out], is_selected: Callable[[str], bool]) -> None:
        self._work, self._is_selected = work, is_selected
        self._stage = work.answer_stage
        self._awaited: Counter[str] = Counter()
        self._built: dict[str, BuildResult] = {}

    def expect(self, chosen: Iterable[PendingInput]) -> None:
        self._awaited.update(partition for pending in chosen for partition in pending.partitions)

    def mark_done(self, committed: PendingInput) -> None:
        self._awaited.subtract(committed.partitions)

    def build_ready(self) -> None:
        """Builds the partitions whose answers have all arrived, while other calls are in flight."""
        ready = {name for name, count in self._awaited.items() if not count and name not in self._built}
        if ready:
            for built in build_stage(self._work.home, self._stage, ready.__contains__):
                self._built[built.partition] = built

    def finish(self) -> Iterator[BuildResult]:
        """Builds the remaining partitions, and yields every selected one that a run has reached."""
        yield from self._built.values()
        work = self._work
        waiting = {name for pending in work.pending.values() for name in pending.partitions}
        unbuilt = waiting.difference(work.home.lake.read_receipts(work.stage.name))
        left_out = {*self._built, *filter(self._is_untouched, unbuilt)}
        yield from build_stage(
            work.home, self._stage, lambda name: self._is_selected(name) and name not in left_out
        )

    def _is_untouched(self, partition: str) -> bool:
        """Returns whether no run has reached the partition. Building it would make it look done."""
        return not self._work.store.has_tried_any(self._work.reader.list_items(partition))


def _answer_pending(
    work: PendingWork[In, Out],
    backend: Backend[In, Out],
    recorder: Recorder[In, Out],
    builder: PartitionBuilder[In, Out],
) -> None:
    options, run = work.options, recorder.run
    cap = options.choose_cap(backend.info)
    work.reuse_stored()
    if cap == 0 or not (work.pending or work.store.read_batches()):
        run.stopped = "max_items" if work.pending else None
        return
    record = read_track_record(work.home, backend)
    recorder.held.has_worked = record.has_worked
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
            batches.ask(chosen, budget, is_working=record.is_working)
        elif backend.info.is_hosted:
            dispatcher = Dispatcher(backend, connection, recorder, budget, len(chosen))
            builder.expect(chosen)
            questions = work.load(chosen, recorder.held.draw(chosen))
            with closing(dispatcher.ask(questions, builder.build_ready)) as answers:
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
