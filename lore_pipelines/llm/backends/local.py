"""The backend that answers with the task's own solver, on this machine."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Generic

from lore_pipelines.config.enrichment import Price
from lore_pipelines.errors import LoreError
from lore_pipelines.llm.backend import BackendInfo, Connection, Estimate, Fault, FaultKind, Reply
from lore_pipelines.llm.standings import LOCAL_PREFIX
from lore_pipelines.llm.task import In, Out, Solve, Solver, Task

GROUP_SIZE = 256
NO_ENCODER = "The sentence encoder is not in use, so weaker models answer. `lore models` says how to get it."


@dataclass(frozen=True)
class LocalConnection(Generic[In, Out]):
    solve: Solve[In, Out]

    def ask(self, question: In) -> Reply[Out] | Fault:
        return self.ask_all([question])[0]

    def ask_all(self, questions: Sequence[In]) -> list[Reply[Out] | Fault]:
        try:
            return [Reply(answer) for answer in self.solve(questions)]
        except (LoreError, OSError, ImportError):
            raise
        except Exception as error:
            # Text that crashes the solver must fail only its own item, so each item is then asked alone.
            if len(questions) == 1:
                return [Fault(FaultKind.INVALID, f"{type(error).__name__}: {error}")]
        return [self.ask(question) for question in questions]


@dataclass(frozen=True)
class LocalBackend(Generic[In, Out]):
    task: Task[In, Out]
    solver: Solver[In, Out]

    @property
    def info(self) -> BackendInfo:
        warnings = (NO_ENCODER,) if self.solver.lacks_encoder else ()
        return BackendInfo(
            "local", LOCAL_PREFIX + self.solver.name, Price(input=0, output=0), warnings=warnings
        )

    def estimate(self, question: In) -> Estimate:
        return Estimate()

    def connect(self) -> AbstractContextManager[LocalConnection[In, Out]]:
        return nullcontext(LocalConnection(self.solver.load()))


def ask_together(connection: Connection[In, Out], questions: Sequence[In]) -> Iterable[Reply[Out] | Fault]:
    """Asks a local backend all the questions in one call, which is faster, and any other one by one."""
    if isinstance(connection, LocalConnection):
        return connection.ask_all(questions)
    return map(connection.ask, questions)
