"""Runs a task on items that belong to no stage, such as those of a file named on the command line."""

from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Generic

from lore_pipelines.errors import LoreError, MissingCredentialError, StorageError
from lore_pipelines.home import Home
from lore_pipelines.llm.answers import AnswerStore
from lore_pipelines.llm.backend import Backend
from lore_pipelines.llm.dispatch import Dispatcher
from lore_pipelines.llm.limits import Budget
from lore_pipelines.llm.options import EnrichOptions
from lore_pipelines.llm.pending import PendingInput
from lore_pipelines.llm.recorder import Recorder
from lore_pipelines.llm.runner import ask_in_groups, get_stop_code, make_run
from lore_pipelines.llm.runs import Run, make_run_id
from lore_pipelines.llm.task import In, Item, Out
from lore_pipelines.progress import track


@dataclass(frozen=True)
class AdHocAnswers(Generic[Out]):
    values: Mapping[str, Out]
    """This backend's answers, by input hash."""
    asked: int
    problem: str | None
    """Why some items have no answer, or None if every item has one."""


def answer_items(home: Home, backend: Backend[In, Out], items: Sequence[Item[In]]) -> AdHocAnswers[Out]:
    """Answers the items. If a hosted service fails, returns the answers so far with a `problem`."""
    info = backend.info
    store = AnswerStore(home.ledger, backend.task, info.model_id)
    inputs = {item.input_hash: item.input for item in items}
    stored, stop = store.read_answer_times(inputs), None
    new = [(key, question) for key, question in inputs.items() if key not in stored]
    chosen = dict(new[: EnrichOptions().choose_cap(info)])
    try:
        ask_directly(backend, store, chosen, len(stored))
    except LoreError as error:
        if not info.is_hosted or isinstance(error, MissingCredentialError | StorageError):
            raise
        stop = error.message
    values = {key: each.answer.value for key, each in store.read_by_hash(inputs).items() if each.is_current}
    problem = None
    if missing := [key for key in inputs if key not in values]:
        failure = store.read_failures().get(missing[0])
        problem = stop or (failure.reason if failure else f"One run asks about at most {len(chosen)} items")
    return AdHocAnswers(values, len(chosen), problem)


def ask_directly(
    backend: Backend[In, Out],
    store: AnswerStore[In, Out],
    questions: Mapping[str, In],
    unchanged: int,
    max_cost: float | None = None,
) -> Run:
    """Asks the questions, keyed by input hash. Answers and costs are stored even if the run fails."""
    info, name, total = backend.info, backend.task.name, len(questions)
    run = make_run(backend, make_run_id(), stale=total, unchanged=unchanged, set_aside=0)
    if not questions:
        return run
    recorder, failed = Recorder(store, info, run), store.read_failures()
    pending = (
        (PendingInput(key, [], 1, failed[key].attempts if key in failed else 0), question)
        for key, question in questions.items()
    )
    try:
        with backend.connect() as connection:
            if info.is_hosted:
                budget = None if max_cost is None else Budget(max_cost)
                dispatcher = Dispatcher(backend, connection, recorder, budget, total)
                with closing(dispatcher.ask(pending, lambda: None)) as settled:
                    deque(track(settled, name, total), maxlen=0)
            else:
                ask_in_groups(track(pending, name, total), connection, recorder)
    except BaseException as error:
        run.stopped = get_stop_code(error)
        raise
    finally:
        run.finished_at = datetime.now(UTC)
        recorder.commit()
    return run
