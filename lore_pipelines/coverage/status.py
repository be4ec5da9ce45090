"""From what each answer informs to where the interview stands."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from lore_pipelines.coverage.categories import Category
from lore_pipelines.coverage.model.keywords import KEYWORDS, match_keywords
from lore_pipelines.coverage.model.schema import AnswerReading, Exchange
from lore_pipelines.coverage.model.task import hash_exchange, make_item
from lore_pipelines.coverage.records import Evidence, InterviewAnswer
from lore_pipelines.llm.task import Item

Readings = Mapping[str, tuple[str, Sequence[Evidence]]]
"""By an exchange's hash: the model that read it, and what it found."""


@dataclass(frozen=True)
class AnswerCoverage:
    position: int
    question: str
    answer: str
    categories: tuple[str, ...]
    evidence: tuple[Evidence, ...]
    model_id: str | None
    """None if there was nothing to read."""
    degraded: bool
    """No model has read it, so its categories come from keywords."""


@dataclass(frozen=True)
class NextQuestion:
    category: str | None
    """None for an open question of the interview's own."""
    question: str


@dataclass(frozen=True)
class Coverage:
    name: str
    state: Literal["discovering", "completed"]
    answered_count: int
    question_count: int
    progress_percentage: float
    category_coverage: dict[str, bool]
    coverage_percentage: float
    uncovered_categories: list[str]
    next_question: NextQuestion | None
    degraded: bool
    answers: list[AnswerCoverage]

    def list_support(self, category: str) -> list[tuple[AnswerCoverage, Evidence]]:
        """The answers that inform a category, the surest first."""
        found = [
            (answer, each) for answer in self.answers for each in answer.evidence if each.category == category
        ]
        return sorted(found, key=lambda pair: -(pair[1].confidence or 0))


def is_answered(answer: str) -> bool:
    return "".join(filter(str.isalnum, answer)).lower() not in ("", "na")


def list_items(answers: Sequence[InterviewAnswer], categories: Sequence[Category]) -> list[Item[Exchange]]:
    """What a model has to read."""
    return [
        make_item(each.id, Exchange(each.question, each.answer, tuple(categories)), each.interview)
        for each in answers
        if is_answered(each.answer)
    ]


def to_evidence(reading: AnswerReading) -> list[Evidence]:
    return [Evidence(each.category, each.quote, each.confidence) for each in reading.findings]


def assess(
    name: str, answers: Sequence[InterviewAnswer], categories: Sequence[Category], readings: Readings
) -> Coverage:
    judged = [_judge(answer, tuple(categories), readings) for answer in answers]
    informed = {category for answer in judged for category in answer.categories}
    required = {category.name for category in categories if category.required}
    answered = sum(is_answered(each.answer) for each in answers)
    unanswered = _list_unanswered(answers)
    questions = max(answered + len(unanswered), len(required), 1)
    uncovered = [category.name for category in categories if category.name not in informed]
    return Coverage(
        name=name,
        state="completed" if answered and required <= informed else "discovering",
        answered_count=answered,
        question_count=questions,
        progress_percentage=round(100 * answered / questions, 1),
        category_coverage={category.name: category.name in informed for category in categories},
        coverage_percentage=round(100 * (1 - len(uncovered) / len(categories)), 1),
        uncovered_categories=uncovered,
        next_question=next(iter(list_next_questions(judged, categories)), None),
        degraded=any(answer.degraded for answer in judged),
        answers=judged,
    )


def list_next_questions(
    answers: Sequence[AnswerCoverage], categories: Sequence[Category]
) -> list[NextQuestion]:
    """Open questions, then gaps: the required first, and among them those that were asked about least."""
    informed = {category for answer in answers for category in answer.categories}
    asked = Counter(answer.question for answer in answers)
    gaps = [category for category in categories if category.name not in informed]
    gaps.sort(key=lambda category: (not category.required, asked[category.question]))
    filled = {each.question for each in answers if each.answer.strip()}
    still_open = [NextQuestion(None, question) for question in asked if question and question not in filled]
    return [*still_open, *(NextQuestion(category.name, category.question) for category in gaps)]


def _list_unanswered(answers: Sequence[InterviewAnswer]) -> set[str]:
    return {each.question for each in answers} - {
        each.question for each in answers if is_answered(each.answer)
    }


def _judge(answer: InterviewAnswer, categories: tuple[Category, ...], readings: Readings) -> AnswerCoverage:
    exchange = Exchange(answer.question, answer.answer, categories)
    model_id: str | None = None
    evidence: Sequence[Evidence] = ()
    if is_answered(answer.answer):
        model_id, evidence = readings.get(hash_exchange(exchange), (KEYWORDS, ()))
    if model_id == KEYWORDS:
        evidence = [Evidence(category, word, None) for category, word in match_keywords(exchange).items()]
    names = tuple(each.category for each in evidence)
    return AnswerCoverage(
        answer.position,
        answer.question,
        answer.answer,
        names,
        tuple(evidence),
        model_id,
        model_id == KEYWORDS,
    )
