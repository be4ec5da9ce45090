"""`lore eval coverage`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

from lore_pipelines.coverage.categories import load_checklist
from lore_pipelines.coverage.model.keywords import match_keywords
from lore_pipelines.coverage.model.schema import AnswerReading, Exchange
from lore_pipelines.coverage.model.task import COVERAGE_TASK
from lore_pipelines.llm.evaluation.definition import Exam, Example, Guess
from lore_pipelines.llm.evaluation.labelled_rows import read_rows

SEEN = Path(__file__).with_name("weights") / "seen.txt"

_CATEGORIES = load_checklist("discovery")
_NAMES = tuple(category.name for category in _CATEGORIES)


def _read(path: Path) -> list[Example[Exchange]]:
    return [
        Example(
            Exchange(row.get_text("question"), row.get_text("answer"), _CATEGORIES),
            row.get_labels("categories", _NAMES, {"none": ""}),
            row.get_text("language") or row.get_text("lang"),
        )
        for row in read_rows(path, ["answer", "categories"])
    ]


def _guess(_: Exchange, reading: AnswerReading) -> Guess:
    confidences = [finding.confidence for finding in reading.findings]
    return Guess(frozenset(each.category for each in reading.findings), min(confidences, default=None))


def _measure(
    answered: Sequence[tuple[Example[Exchange], AnswerReading | None]],
) -> Mapping[str, float | None]:
    counted = [bool(reading and reading.findings) for example, reading in answered if not example.labels]
    return {"empty_answers_counted": fmean(counted) if counted else None}


EXAM = Exam(
    name="coverage",
    task=COVERAGE_TASK,
    labels=_NAMES,
    read=_read,
    guess=_guess,
    baseline=lambda exchange: frozenset(match_keywords(exchange)),
    multi_label=True,
    measure=_measure,
    seen=SEEN,
)
