"""Cross-validation for the trainers, `lore eval` and the benchmarks.

The caller assigns each example to a fold, such as its project or its writing style, so that similar
examples are held out together.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TypeVar

from lore_pipelines.llm.task import In, Out, Solve

Example = TypeVar("Example")
Fold = TypeVar("Fold", bound=Hashable)
Model = TypeVar("Model")


def train_per_fold(
    examples: Sequence[Example], folds: Sequence[Fold | None], train: Callable[[list[Example]], Model]
) -> dict[Fold, Model]:
    """Returns, for each fold, a model that was trained on the examples of all the other folds.

    `folds` gives each example's fold. An example whose fold is None is never held out.
    """
    from sklearn.model_selection import PredefinedSplit

    names = [fold for fold in dict.fromkeys(folds) if fold is not None]
    splits = PredefinedSplit([-1 if fold is None else names.index(fold) for fold in folds]).split()
    return {
        name: train([examples[index] for index in training_indices])
        for name, (training_indices, _) in zip(names, splits, strict=True)
    }


def predict_held_out(
    solvers: Mapping[Fold, Solve[In, Out]], inputs: Sequence[In], folds: Sequence[Fold]
) -> list[Out]:
    """Answers each input with the solver of its fold, one batch per fold, and keeps the inputs' order."""
    answers: dict[int, Out] = {}
    for fold in dict.fromkeys(folds):
        indices = [index for index in range(len(inputs)) if folds[index] == fold]
        answers.update(zip(indices, solvers[fold]([inputs[index] for index in indices]), strict=True))
    return [answers[index] for index in range(len(inputs))]
