"""The interface through which the `local` backend answers a task."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, Self, TypeVar

from lore_pipelines.llm.encoder.embeddings import Encoder

In = TypeVar("In")
Out = TypeVar("Out")

Solve = Callable[[Sequence[In]], Sequence[Out]]
"""A function that answers a batch of inputs, in order. An answer must not depend on the other inputs."""


@dataclass(frozen=True)
class Solver(Generic[In, Out]):
    """A task's local model, which has a name but is not loaded yet.

    Every `lore status` and every idle run makes one, so anything slow belongs in `load`.
    """

    name: str
    """Part of `model_id`, so a new name causes every item to be answered again.

    The name changes with the shipped weights, but never with what is learnt from the user.
    """
    load: Callable[[], Solve[In, Out]]
    """Loads the weights and learns from the user. A run calls it once, if there is anything to answer."""
    lacks_encoder: bool = False

    @classmethod
    def using(cls, encoder: Encoder | None, name: str, load: Callable[[], Solve[In, Out]]) -> Self:
        """Makes a solver that does better with the encoder. Its name says whether it has the encoder."""
        return cls(f"{name}-{'minilm' if encoder else 'no-encoder'}", load, lacks_encoder=encoder is None)


def answer_each(solve: Callable[[In], Out]) -> Solve[In, Out]:
    """Turns a function that answers one input into a function that answers a batch."""
    return lambda inputs: [solve(each) for each in inputs]
