"""What a subject supplies so that `lore eval` can score its task."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic

from lore_pipelines.home import Home
from lore_pipelines.llm.task import In, Out, Solver, Task


@dataclass(frozen=True)
class Example(Generic[In]):
    input: In
    labels: frozenset[str]
    """The true labels. There is exactly one, unless the evaluation is `multi_label`."""
    group: str = ""
    """The example's project, writer or language. Each group is also scored separately."""
    detail: Any = None
    """Anything else that the task needs to know about the example, such as the true deadline."""


@dataclass(frozen=True)
class Prediction:
    labels: frozenset[str]
    confidence: float | None = None
    """The backend's estimate of the probability that the labels are right."""


@dataclass(frozen=True)
class Evaluation(Generic[In, Out]):
    """How one task is scored: where its examples come from, and what its answers are compared with."""

    name: str
    """The TASK argument of `lore eval`."""
    task: Task[In, Out]
    labels: tuple[str, ...]
    read_examples: Callable[[Path], Sequence[Example[In]]]
    """Reads a labelled file, usually with `read_rows`."""
    to_prediction: Callable[[In, Out], Prediction]
    """Reduces a verified answer to the labels that are scored."""
    baseline: Callable[[In], frozenset[str]]
    """Predicts labels by a keyword rule, which the backend is compared with."""
    weights: Path
    """The folder of the shipped weights, which also lists the inputs that they were trained on."""
    multi_label: bool = False
    measure: Callable[[Sequence[tuple[Example[In], Out | None]]], Mapping[str, float | None]] | None = None
    """Computes the task's own metrics, such as `deadline_f1`. An answer is None if it failed."""
    read_corrections: Callable[[Home], Sequence[Example[In]]] | None = None
    """Reads, as examples, what the user has labelled or corrected in a home."""
    make_held_out_solver: Callable[[Home, Sequence[Example[In]]], Solver[In, Out]] | None = None
    """For a task that learns from its user: makes a solver that answers without seeing the label."""
