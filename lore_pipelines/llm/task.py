"""A task is one question that Lore puts to a model about each item, and a solver answers it locally."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, TypeVar

from pydantic import BaseModel

from lore_pipelines.home import Home
from lore_pipelines.llm.encoder.embeddings import Encoder, find_encoder

In = TypeVar("In")
Out = TypeVar("Out", bound=BaseModel)

Solve = Callable[[Sequence[In]], Sequence[Out]]
"""A function that answers a batch of inputs, in order. An answer must not depend on the other inputs."""


class InvalidAnswerError(Exception):
    """An answer is malformed, truncated, refused or without evidence. Only that item fails."""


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


def make_solver(
    home: Home, name: str, load: Callable[[Home, Encoder | None], Solve[In, Out]]
) -> Solver[In, Out]:
    """Makes a solver that does better with the encoder. Its name says whether the home has the encoder."""
    encoder = find_encoder(home)
    suffix = "minilm" if encoder else "no-encoder"
    return Solver(f"{name}-{suffix}", lambda: load(home, encoder), lacks_encoder=encoder is None)


def answer_each(solve: Callable[[In], Out]) -> Solve[In, Out]:
    """Turns a function that answers one input into a function that answers a batch."""
    return lambda inputs: [solve(each) for each in inputs]


@dataclass(frozen=True)
class Task(Generic[In, Out]):
    name: str
    """The task's key under `enrichment.tasks`, such as `discourse`, `mail` or `decision`."""
    version: int
    """Increase this when the prompt or the answer type changes, to make stored answers stale."""
    answer_type: type[Out]
    instructions: str
    """The system prompt. It is the same for every item and contains none of the user's text."""
    render: Callable[[In], str]
    """Renders an item for a hosted model, as JSON so that its text cannot pass for instructions."""
    verify: Callable[[In, Out], Out]
    """Drops the claims that the item does not support, or raises `InvalidAnswerError`."""
    solver: Callable[[Home], Solver[In, Out]]
    """Returns the solver with which the `local` backend answers the task."""
    max_output_tokens: int = 1024
    label: Callable[[Out], str] | None = None
    """Returns an answer's type, such as `open_debate`. `lore enrich` counts its results by type."""


@dataclass(frozen=True)
class Item(Generic[In]):
    id: str
    """An ID that stays the same when the item is edited."""
    input_hash: str
    """The key of the stored answer, together with the task's version and the model's ID."""
    input: In
    project: str | None = None
    """The project that the `-p` option is compared with."""
    entity: tuple[str, int] | None = None
    """The value that `--issue` and `--mr` are compared with: `("issue", 42)` or `("mr", 7)`."""
    retrained_at: datetime | None = None
    """When the local solver was last trained for this item. An older local answer is replaced."""
