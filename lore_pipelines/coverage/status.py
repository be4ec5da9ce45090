"""Works out an interview's coverage, progress and next question from the categories of its answers."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from lore_pipelines.coverage.categories import Category
from lore_pipelines.coverage.interviewers import describe_interviewers, summarise_speakers
from lore_pipelines.coverage.model.keywords import KEYWORDS, match_keywords
from lore_pipelines.coverage.model.schema import AnswerReading, Exchange
from lore_pipelines.coverage.model.task import hash_exchange, make_item
from lore_pipelines.coverage.records import Evidence, InterviewAnswer, InterviewerBasis, Speaker
from lore_pipelines.llm.task import Item

Classifications = Mapping[str, tuple[str, Sequence[Evidence]]]
"""Maps the hash of an exchange to the ID of the model that classified it and the evidence that it found."""


@dataclass(frozen=True)
class AnswerCoverage:
    position: int
    question: str
    answer: str
    categories: tuple[str, ...]
    evidence: tuple[Evidence, ...]
    model_id: str | None
    """The model that classified the answer, or None if the answer is empty."""
    degraded: bool
    """Whether the categories come from keywords, because no model has classified the answer."""
    speaker: str | None = None
    """Who answered, if the file is read by speaker."""


@dataclass(frozen=True)
class NextQuestion:
    category: str | None
    """The category to ask about, or None for an unanswered question from the file."""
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
    asked_count: int = 0
    """The questions in the file. `question_count` is at least the number of required categories."""
    speakers: tuple[str, ...] = ()
    """Everyone who speaks. Empty unless the file is read by speaker."""
    interviewers: tuple[str, ...] = ()
    """The speakers whose words do not count."""
    interviewer_basis: InterviewerBasis | None = None

    def describe_interviewers(self) -> str:
        return describe_interviewers(self.speakers, self.interviewers, self.interviewer_basis)

    def list_support(self, category: str) -> list[tuple[AnswerCoverage, Evidence]]:
        """Returns the answers that inform a category, in descending order of confidence."""
        found = [
            (answer, each) for answer in self.answers for each in answer.evidence if each.category == category
        ]
        return sorted(found, key=lambda pair: -(pair[1].confidence or 0))


def is_answered(answer: str) -> bool:
    return "".join(filter(str.isalnum, answer)).lower() not in ("", "na")


def list_items(answers: Sequence[InterviewAnswer], categories: Sequence[Category]) -> list[Item[Exchange]]:
    """Returns the model's inputs: one for each answer that is neither empty nor `N/A`."""
    return [
        make_item(each.id, Exchange(each.question, each.answer, tuple(categories)), each.interview)
        for each in answers
        if is_answered(each.answer)
    ]


def to_evidence(result: AnswerReading) -> list[Evidence]:
    return [Evidence(each.category, each.quote, each.confidence) for each in result.findings]


def assess_coverage(
    name: str,
    answers: Sequence[InterviewAnswer],
    categories: Sequence[Category],
    classifications: Classifications,
    speakers: Sequence[Speaker] = (),
) -> Coverage:
    who = {position: each.name for each in speakers for position in each.answers}
    assessed = [
        replace(_assess_answer(answer, tuple(categories), classifications), speaker=who.get(answer.position))
        for answer in answers
    ]
    informed = {category for answer in assessed for category in answer.categories}
    required = {category.name for category in categories if category.required}
    answered = [each.question for each in answers if is_answered(each.answer)]
    unanswered = {each.question for each in answers} - set(answered)
    questions = max(len(answered) + len(unanswered), len(required), 1)
    uncovered = [category.name for category in categories if category.name not in informed]
    names, interviewers, basis = summarise_speakers(speakers)
    return Coverage(
        name=name,
        state="completed" if answered and required <= informed else "discovering",
        answered_count=len(answered),
        question_count=questions,
        progress_percentage=round(100 * len(answered) / questions, 1),
        category_coverage={category.name: category.name in informed for category in categories},
        coverage_percentage=round(100 * (1 - len(uncovered) / len(categories)), 1),
        uncovered_categories=uncovered,
        next_question=next(iter(list_next_questions(assessed, categories)), None),
        degraded=any(answer.degraded for answer in assessed),
        answers=assessed,
        asked_count=len(answered) + len(unanswered),
        speakers=names,
        interviewers=interviewers,
        interviewer_basis=basis,
    )


def list_next_questions(
    answers: Sequence[AnswerCoverage], categories: Sequence[Category]
) -> list[NextQuestion]:
    """Returns the file's unanswered questions, then a question for each uncovered category.

    Required categories come first, and among those the ones that were asked about least.
    """
    informed = {category for answer in answers for category in answer.categories}
    asked = Counter(answer.question for answer in answers)
    gaps = [category for category in categories if category.name not in informed]
    gaps.sort(key=lambda category: (not category.required, asked[category.question]))
    filled = {each.question for each in answers if each.answer.strip()}
    still_open = [NextQuestion(None, question) for question in asked if question and question not in filled]
    return [*still_open, *(NextQuestion(category.name, category.question) for category in gaps)]


def _assess_answer(
    answer: InterviewAnswer, categories: tuple[Category, ...], classifications: Classifications
) -> AnswerCoverage:
    exchange = Exchange(answer.question, answer.answer, categories)
    model_id: str | None = None
    evidence: Sequence[Evidence] = ()
    if is_answered(answer.answer):
        model_id, evidence = classifications.get(hash_exchange(exchange), (KEYWORDS, ()))
    if model_id == KEYWORDS:
        evidence = [Evidence(category, word, None) for category, word in match_keywords(exchange).items()]
    names = tuple(each.category for each in evidence)
    degraded = model_id == KEYWORDS
    return AnswerCoverage(
        answer.position, answer.question, answer.answer, names, tuple(evidence), model_id, degraded
    )
