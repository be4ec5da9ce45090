"""Runs a task on inputs that belong to no stage: a named file, labelled examples, or a user's question."""

from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Generic

from lore_pipelines.errors import LoreError, MissingCredentialError, NetworkError, StorageError
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.llm.answers import AnswerStore
from lore_pipelines.llm.backend import Backend, Fault, FaultKind, Reply
from lore_pipelines.llm.backends.faults import explain_stop
from lore_pipelines.llm.backends.local import GROUP_SIZE, ask_together
from lore_pipelines.llm.dispatch import Dispatcher
from lore_pipelines.llm.limits import Budget
from lore_pipelines.llm.options import EnrichOptions
from lore_pipelines.llm.pending import PendingInput
from lore_pipelines.llm.runner import ask_in_groups
from lore_pipelines.llm.runs import Recorder, make_run, make_run_id
from lore_pipelines.llm.task import In, InvalidAnswerError, Item, Out, Task
from lore_pipelines.llm.unusable import UnusableAnswersError
from lore_pipelines.progress import track


@dataclass(frozen=True)
class ItemAnswers(Generic[Out]):
    values: Mapping[str, Out]
    """This backend's answers, by input hash."""
    asked: int
    problem: str | None
    """Why some items have no answer, or None if every item has one."""


def answer_items(home: Home, backend: Backend[In, Out], items: Sequence[Item[In]]) -> ItemAnswers[Out]:
    """Answers the items. If a hosted service fails, returns the answers so far with a `problem`."""
    info = backend.info
    store = AnswerStore(home.ledger, backend.task, info.model_id)
    inputs = {item.input_hash: item.input for item in items}
    stored, stop = store.read_answer_times(inputs), None
    new = [(key, question) for key, question in inputs.items() if key not in stored]
    chosen = dict(new[: EnrichOptions().choose_cap(info)])
    try:
        _ask_and_store(backend, store, chosen, len(stored))
    except LoreError as error:
        if not info.is_hosted or isinstance(error, MissingCredentialError | StorageError):
            raise
        stop = error.message
        if isinstance(error, UnusableAnswersError):
            stop += f". {error.advice}".removesuffix(".")
    values = {key: each.answer.value for key, each in store.read_own(inputs).items()}
    problem = None
    if missing := [key for key in inputs if key not in values]:
        failure = store.read_failures().get(missing[0])
        problem = stop or (failure.reason if failure else f"One run asks about at most {len(chosen)} items")
    return ItemAnswers(values, len(chosen), problem)


def _ask_and_store(
    backend: Backend[In, Out],
    store: AnswerStore[In, Out],
    questions: Mapping[str, In],
    unchanged: int,
    max_cost: float | None = None,
) -> Recorder[In, Out]:
    """Asks the questions, keyed by input hash. Answers and costs are stored even if the run fails."""
    info, name, total = backend.info, backend.task.name, len(questions)
    run = replace(make_run(backend, make_run_id()), stale=total, skipped_unchanged=unchanged)
    recorder = Recorder(store, info, run)
    if not questions:
        return recorder
    attempts = {key: failure.attempts for key, failure in store.read_failures().items()}
    pending = ((PendingInput(key, [], 1, attempts.get(key, 0)), each) for key, each in questions.items())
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
        recorder.finish(error)
        raise
    recorder.finish(None)
    return recorder


def _hash_prompt(task: Task[In, Out], input: In) -> str:
    return hash_values(task.instructions, task.render(input))


def ask_once(
    home: Home, backend: Backend[In, Out], input: In, max_cost: float | None
) -> tuple[Out | None, float | None]:
    """Returns a hosted backend's answer to one input, and what was spent on it now. A stored answer is free.

    The answer is None if a call does not fit `max_cost`. Any other failure is raised.
    """
    task, info = backend.task, backend.info
    store = AnswerStore(home.ledger, task, info.model_id)
    key = _hash_prompt(task, input)
    try:
        recorder = _ask_and_store(backend, store, {} if store.read_own([key]) else {key: input}, 0, max_cost)
    except UnusableAnswersError as error:
        raise NetworkError(error.message, f"Run it again. If it stays so: {error.advice}") from None
    if (fault := recorder.last_fault) and fault.kind is FaultKind.INVALID:
        problem = f"{info.provider} ({info.model_id}) gave no usable answer: {fault.reason}"
        raise NetworkError(problem, "Run it again, or choose another model.")
    if fault:
        raise explain_stop(fault, info)
    stored = store.read_own([key]).get(key)
    return stored.answer.value if stored else None, recorder.run.cost_usd


@dataclass(frozen=True)
class Cost:
    input_tokens: int = 0
    output_tokens: int = 0
    usd: float | None = 0
    """The cost of all the scored answers, including stored ones, or None if the price is unknown."""
    usd_spent_now: float | None = 0


@dataclass(frozen=True)
class ExampleAnswers(Generic[Out]):
    outcomes: Sequence[Out | str | None]
    """For each example: its verified answer, the reason why it failed, or None if the budget ran out."""
    cost: Cost = Cost()


def ask_locally(backend: Backend[In, Out], inputs: Sequence[In]) -> ExampleAnswers[Out]:
    """Asks the local backend. Its answers are not stored, because it may have learnt more by next time."""
    groups = [inputs[start : start + GROUP_SIZE] for start in range(0, len(inputs), GROUP_SIZE)]
    with backend.connect() as connection:
        replies = (reply for group in groups for reply in ask_together(connection, group))
        pairs = track(zip(inputs, replies, strict=True), backend.task.name, len(inputs))
        return ExampleAnswers([_verify(backend.task, input, reply) for input, reply in pairs])


def _verify(task: Task[In, Out], input: In, reply: Reply[Out] | Fault) -> Out | str:
    try:
        return reply.reason if isinstance(reply, Fault) else task.verify(input, reply.value)
    except (InvalidAnswerError, ValueError, LookupError) as error:
        return str(error)


def ask_hosted(
    home: Home, backend: Backend[In, Out], inputs: Sequence[In], max_cost: float | None
) -> ExampleAnswers[Out]:
    """Asks a hosted backend. The ledger stores the answers and their cost, so scoring them again is free."""
    task, info = backend.task, backend.info
    store = AnswerStore(home.ledger, task, info.model_id)
    keys = [_hash_prompt(task, input) for input in inputs]
    known = store.read_answer_times(keys)
    new = {key: input for key, input in zip(keys, inputs, strict=True) if key not in known}
    run = _ask_and_store(backend, store, new, len(known), max_cost).run
    stored = store.read_own(set(keys))
    outcomes: dict[str, Out | str] = {
        key: failure.reason
        for key, failure in store.read_failures().items()
        if failure.failed_at >= run.started_at
    }
    outcomes |= {key: entry.answer.value for key, entry in stored.items()}
    cost = Cost(
        sum(entry.input_tokens for entry in stored.values()),
        sum(entry.output_tokens for entry in stored.values()),
        round(sum(entry.cost_usd or 0 for entry in stored.values()), 8) if info.price else None,
        run.cost_usd and round(run.cost_usd, 8),
    )
    return ExampleAnswers([outcomes.get(key) for key in keys], cost)
