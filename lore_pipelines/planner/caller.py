"""What a command shares with the steps of its runs, which execute in its own process.

Dagster itself would return their results and errors only as text.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from lore_pipelines.errors import LoreError, StorageError
from lore_pipelines.home import Home
from lore_pipelines.llm.runs import Run
from lore_pipelines.stages.stage import BuildResult


@dataclass
class Caller:
    home: Home
    fingerprints: dict[str, Mapping[str, str | None]] = field(default_factory=dict)
    """What the command saw of each source when it planned the run."""
    begun: set[str] = field(default_factory=set)
    built: dict[str, list[BuildResult]] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    model_runs: list[Run] = field(default_factory=list)
    errors: list[BaseException] = field(default_factory=list)
    has_hosted_error: bool = False

    def add(self, stage: str, built: Sequence[BuildResult], seconds: float) -> None:
        self.built.setdefault(stage, []).extend(built)
        self.seconds[stage] = self.seconds.get(stage, 0) + seconds

    def find_fatal(self) -> BaseException | None:
        """Returns an error after which no step can go on, such as a full disk or Ctrl-C."""
        fatal = (
            each for each in self.errors if isinstance(each, StorageError) or not isinstance(each, LoreError)
        )
        return next(fatal, None)

    def raise_first_error(self) -> None:
        if self.errors:
            raise self.errors[0]


_caller: ContextVar[Caller | None] = ContextVar("caller", default=None)


def get_caller() -> Caller | None:
    """Returns the command that launched the current run, or None if Dagster did."""
    return _caller.get()


@contextmanager
def report_to(caller: Caller) -> Iterator[None]:
    token = _caller.set(caller)
    try:
        yield
    finally:
        _caller.reset(token)


@contextmanager
def hand_errors_to_caller() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        if caller := get_caller():
            caller.errors.append(error)
        raise
