"""How `lore eval coverage` reads labelled interview answers, and scores a backend on them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

from lore_pipelines.coverage.categories import load_checklist
from lore_pipelines.coverage.model import WEIGHTS
from lore_pipelines.coverage.model.keywords import match_keywords
from lore_pipelines.coverage.model.schema import AnswerReading, Exchange
from lore_pipelines.coverage.model.task import COVERAGE_TASK
from lore_pipelines.llm.evaluation.definition import Evaluation, Example, Prediction, read_rows

_DISCOVERY = load_checklist("discovery")
LABELS = tuple(category.name for category in _DISCOVERY)


def read_examples(path: Path) -> list[Example[Exchange]]:
    return [
        Example(
            Exchange(row.get_text("question"), row.get_text("answer"), _DISCOVERY),
            row.get_labels("categories", LABELS, {"none": ""}),
            row.get_text("language") or row.get_text("lang"),
        )
        for row in read_rows(path, ["answer", "categories"])
    ]


def _to_prediction(_: Exchange, result: AnswerReading) -> Prediction:
    confidences = [finding.confidence for finding in result.findings]
    return Prediction(frozenset(each.category for each in result.findings), min(confidences, default=None))


def _measure(
    answered: Sequence[tuple[Example[Exchange], AnswerReading | None]],
) -> Mapping[str, float | None]:
    """Returns the share of uninformative interview answers that were wrongly counted for some category."""
    counted = [bool(result and result.findings) for example, result in answered if not example.labels]
    return {"empty_answers_counted": fmean(counted) if counted else None}


EVALUATION = Evaluation(
    name="coverage",
    task=COVERAGE_TASK,
    labels=LABELS,
    read_examples=read_examples,
    to_prediction=_to_prediction,
    baseline=lambda exchange: frozenset(match_keywords(exchange)),
    weights=WEIGHTS,
    multi_label=True,
    measure=_measure,
)
