"""How the `local` backend answers a task in one home."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, Self, TypeVar

from lore_pipelines.llm.encoder.embeddings import Encoder

In = TypeVar("In")
Out = TypeVar("Out")

Solve = Callable[[Sequence[In]], Sequence[Out]]
"""Answers several items at once, in order. An item's answer must not depend on the others."""


@dataclass(frozen=True)
class Solver(Generic[In, Out]):
    """Every `status` and idle run makes one, so all that takes time belongs in `load`."""

    name: str
    """Goes into `model_id`, so a new name has every item read again.

    It changes with the shipped weights, and never with what is learnt from the user.
    """
    load: Callable[[], Solve[In, Out]]
    """Reads weights and learns from the home. Called once in a run, if there is anything to answer."""
    lacks_encoder: bool = False

    @classmethod
    def using(cls, encoder: Encoder | None, name: str, load: Callable[[], Solve[In, Out]]) -> Self:
        """A solver that does better with the encoder, and whose name tells whether it has it."""
        return cls(f"{name}-{'minilm' if encoder else 'no-encoder'}", load, lacks_encoder=encoder is None)


def answer_each(solve: Callable[[In], Out]) -> Solve[In, Out]:
    return lambda questions: [solve(question) for question in questions]
