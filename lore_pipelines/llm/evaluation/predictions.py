"""Gets a backend's answers to a list of examples."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic

from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.llm.ad_hoc import ask_directly
from lore_pipelines.llm.answers import AnswerStore
from lore_pipelines.llm.backend import Backend, Fault, Reply
from lore_pipelines.llm.backends.local import GROUP_SIZE, ask_together
from lore_pipelines.llm.task import In, InvalidAnswerError, Out, Task
from lore_pipelines.progress import track


@dataclass(frozen=True)
class Cost:
    input_tokens: int = 0
    output_tokens: int = 0
    usd: float | None = 0
    """The cost of all the scored answers, including stored ones, or None if the price is unknown."""
    usd_spent_now: float | None = 0


@dataclass(frozen=True)
class Answers(Generic[Out]):
    outcomes: Sequence[Out | str | None]
    """For each example: its verified answer, the reason why it failed, or None if the budget ran out."""
    cost: Cost = Cost()


def ask_locally(backend: Backend[In, Out], inputs: Sequence[In]) -> Answers[Out]:
    """Asks the local backend. Its answers are not stored, because it may have learnt more by next time."""
    groups = [inputs[start : start + GROUP_SIZE] for start in range(0, len(inputs), GROUP_SIZE)]
    with backend.connect() as connection:
        replies = (reply for group in groups for reply in ask_together(connection, group))
        pairs = track(zip(inputs, replies, strict=True), backend.task.name, len(inputs))
        return Answers([_verify(backend.task, input, reply) for input, reply in pairs])


def _verify(task: Task[In, Out], input: In, reply: Reply[Out] | Fault) -> Out | str:
    try:
        return reply.reason if isinstance(reply, Fault) else task.verify(input, reply.value)
    except (InvalidAnswerError, ValueError, LookupError) as error:
        return str(error)


def ask_hosted(
    home: Home, backend: Backend[In, Out], inputs: Sequence[In], max_cost: float | None
) -> Answers[Out]:
    """Asks a hosted backend. The ledger stores the answers and their cost, so scoring them again is free."""
    task, info = backend.task, backend.info
    store = AnswerStore(home.ledger, task, info.model_id)
    keys = [hash_values(task.instructions, task.render(input)) for input in inputs]
    known = store.read_answer_times(keys)
    new = {key: input for key, input in zip(keys, inputs, strict=True) if key not in known}
    run = ask_directly(backend, store, new, len(known), max_cost)
    stored = {key: entry for key, entry in store.read_by_hash(set(keys)).items() if entry.is_current}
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
    return Answers([outcomes.get(key) for key in keys], cost)
