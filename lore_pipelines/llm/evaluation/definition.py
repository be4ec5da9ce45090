"""What a subject supplies so that `lore eval` can score its task."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic

from lore_pipelines.home import Home
from lore_pipelines.llm.solver import Solver
from lore_pipelines.llm.task import In, Out, Task


@dataclass(frozen=True)
class Example(Generic[In]):
    input: In
    labels: frozenset[str]
    """Exactly one, unless the exam is `multi_label`."""
    group: str = ""
    """Its project, writer or language. Each group is also scored by itself."""
    detail: Any = None
    """What else the exam's own `measure` needs, such as the true deadline."""


@dataclass(frozen=True)
class Guess:
    labels: frozenset[str]
    confidence: float | None = None
    """That the labels are the right ones."""


@dataclass(frozen=True)
class Exam(Generic[In, Out]):
    name: str
    """The TASK of `lore eval`."""
    task: Task[In, Out]
    labels: tuple[str, ...]
    read: Callable[[Path], Sequence[Example[In]]]
    """Reads a labelled file, usually with `read_rows`."""
    guess: Callable[[In, Out], Guess]
    """What a verified answer amounts to."""
    baseline: Callable[[In], frozenset[str]]
    """The keyword rule."""
    multi_label: bool = False
    measure: Callable[[Sequence[tuple[Example[In], Out | None]]], Mapping[str, float | None]] | None = None
    """Figures of its own, such as `deadline_f1`. An answer is None if it failed."""
    read_corrections: Callable[[Home], Sequence[Example[In]]] | None = None
    """What the user has decided or corrected, as examples."""
    hold_out: Callable[[Home, Sequence[Example[In]]], Solver[In, Out]] | None = None
    """For a solver that learns from its user: one that answers each example without knowing its label."""
    seen: Path | None = None
    """The file in which training noted, with `save_seen`, what the shipped weights learnt from."""
