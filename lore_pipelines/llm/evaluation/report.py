"""Runs an evaluation: asks a backend about each example, and reports how well it did."""

import random
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lore_pipelines.config.enrichment import Provider
from lore_pipelines.errors import NotFoundError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.llm.ad_hoc import Cost, ask_hosted, ask_locally
from lore_pipelines.llm.backend import Backend
from lore_pipelines.llm.backends.local import LocalBackend
from lore_pipelines.llm.backends.selection import choose_backend
from lore_pipelines.llm.evaluation import metrics
from lore_pipelines.llm.evaluation.definition import Evaluation, Example, Prediction
from lore_pipelines.llm.evaluation.metrics import Calibration, Scores
from lore_pipelines.llm.options import EnrichOptions
from lore_pipelines.llm.task import In, Out
from lore_pipelines.llm.training import count_training_inputs


@dataclass(frozen=True)
class GroupScore:
    examples: int
    macro_f1: float
    baseline_macro_f1: float


@dataclass(frozen=True)
class Metrics:
    """The scores that can be computed from the answers alone, whichever backend gave them."""

    examples: int
    scores: Scores
    baseline: Scores
    measures: Mapping[str, float | None]
    groups: Mapping[str, GroupScore]
    confusion: Mapping[str, Mapping[str, int]] | None
    """The confusion matrix, or None if an example can have several labels."""
    calibration: Calibration


@dataclass(frozen=True)
class EvaluationReport:
    task: str
    provider: str
    model_id: str
    metrics: Metrics
    left_out: int
    """The number of examples that were not asked about because of `--max-items` or `--max-cost`."""
    trained_on: int
    """The number of examples that the shipped weights were trained on."""
    failures: Mapping[str, int]
    """The number of examples that got no valid answer, by reason."""
    cost: Cost
    seconds: float
    warnings: tuple[str, ...]


def evaluate(
    home: Home,
    evaluation: Evaluation[In, Out],
    data: Path | None,
    provider: Provider | None = None,
    max_items: int | None = None,
    max_cost: float | None = None,
) -> EvaluationReport:
    """Scores a backend on the labelled file `data`, or on the user's own corrections if `data` is None."""
    available = evaluation.read_examples(data) if data else _read_corrections(home, evaluation)
    backend = _choose_backend(home, evaluation, available, provider)
    info, started = backend.info, time.monotonic()
    limits = EnrichOptions(max_items=max_items, max_cost=max_cost)
    limits.check(info)
    # Files are often sorted by label or project, so a limit takes a random sample, the same each time.
    examples = random.Random(0).sample(available, len(available))[: limits.choose_cap(info)]
    inputs = [example.input for example in examples]
    answers = ask_hosted(home, backend, inputs, max_cost) if info.is_hosted else ask_locally(backend, inputs)
    answered = [
        (example, None if isinstance(outcome, str) else outcome)
        for example, outcome in zip(examples, answers.outcomes, strict=True)
        if outcome is not None
    ]
    if not answered:
        raise UsageError("--max-cost does not cover one call at its dearest", "Raise it.")
    trained_on = 0 if info.is_hosted else count_training_inputs(evaluation.weights, evaluation.task, inputs)
    return EvaluationReport(
        task=evaluation.name,
        provider=info.provider,
        model_id=info.model_id,
        metrics=score_answers(evaluation, answered),
        left_out=len(available) - len(answered),
        trained_on=trained_on,
        failures=dict(Counter(each for each in answers.outcomes if isinstance(each, str)).most_common()),
        cost=answers.cost,
        seconds=round(time.monotonic() - started, 2),
        warnings=info.warnings,
    )


def score_answers(
    evaluation: Evaluation[In, Out], answered: Sequence[tuple[Example[In], Out | None]]
) -> Metrics:
    """Scores the answers and the keyword baseline, overall and for each group of examples."""
    by_backend = [
        (example.labels, None if answer is None else evaluation.to_prediction(example.input, answer))
        for example, answer in answered
    ]
    by_keywords = [(each.labels, Prediction(evaluation.baseline(each.input))) for each, _ in answered]

    def score_group(name: str) -> GroupScore:
        indices = [index for index, (example, _) in enumerate(answered) if example.group == name]
        scores, baseline = (
            metrics.score_predictions([each[index] for index in indices], evaluation.labels)
            for each in (by_backend, by_keywords)
        )
        return GroupScore(len(indices), scores.macro_f1, baseline.macro_f1)

    return Metrics(
        examples=len(answered),
        scores=metrics.score_predictions(by_backend, evaluation.labels),
        baseline=metrics.score_predictions(by_keywords, evaluation.labels),
        measures=evaluation.measure(answered) if evaluation.measure else {},
        groups={name: score_group(name) for name in sorted({each.group for each, _ in answered} - {""})},
        confusion=None if evaluation.multi_label else metrics.count_confusions(by_backend, evaluation.labels),
        calibration=metrics.measure_calibration(by_backend),
    )


def _read_corrections(home: Home, evaluation: Evaluation[In, Out]) -> Sequence[Example[In]]:
    advice = f"Give a labelled file: `lore eval {evaluation.name} FILE`."
    if evaluation.read_corrections is None:
        raise UsageError(f"Lore keeps no corrections of {evaluation.name}", advice)
    if not (examples := evaluation.read_corrections(home)):
        raise NotFoundError(f"This home has no corrections or labels of {evaluation.name} yet", advice)
    return examples


def _choose_backend(
    home: Home, evaluation: Evaluation[In, Out], examples: Sequence[Example[In]], provider: Provider | None
) -> Backend[In, Out]:
    task = evaluation.task
    backend = choose_backend(home, task, provider) or LocalBackend(task, task.solver(home))
    if isinstance(backend, LocalBackend) and evaluation.make_held_out_solver:
        return replace(backend, solver=evaluation.make_held_out_solver(home, examples))
    return backend
