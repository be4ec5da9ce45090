"""The records and lake tables of interviews. Each interview is a partition."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

from lore_pipelines.storage.lake_table import Table


@dataclass(frozen=True)
class InterviewAnswer:
    interview: Annotated[str, "The name of the interview's source."]
    position: Annotated[int, "The answer's position in the file, from 1."]
    question: Annotated[str, "What was asked. Empty for a paragraph of a document."]
    answer: Annotated[str, "What was answered. Empty if the question is still open."]

    @property
    def id(self) -> str:
        return f"{self.interview}#{self.position}"


class InterviewerBasis(StrEnum):
    """Why a speaker is taken for the interviewer."""

    NAMED = "named"
    LABEL = "label"
    QUESTIONS = "questions"
    FIRST = "first"


@dataclass(frozen=True)
class Speaker:
    interview: Annotated[str, "The name of the interview's source."]
    name: Annotated[str, "The speaker's name as the transcript has it."]
    interviewer_basis: Annotated[
        InterviewerBasis | None,
        "Why this is an interviewer: `named` by the user, has such a `label`, asks the `questions`, or speaks"
        " `first`. Null for someone who answers.",
    ]
    answers: Annotated[tuple[int, ...], "The positions of the speaker's answers."]


@dataclass(frozen=True)
class Evidence:
    category: str
    quote: str
    confidence: float | None
    """The model's confidence, or None for a keyword match."""


@dataclass(frozen=True)
class AnswerCategories:
    interview: Annotated[str, "The name of the interview's source."]
    position: Annotated[int, "The answer's position in the file, from 1."]
    question: Annotated[str, "The question when it was classified."]
    answer: Annotated[str, "The answer when it was classified."]
    evidence: Annotated[tuple[Evidence, ...], "One quote for each category that the answer informs."]
    model_id: Annotated[str, "The model that read the answer, or `keywords` if none has."]
    input_hash: Annotated[str, "A hash of the question, the answer and the categories that were classified."]


@dataclass(frozen=True)
class CategoryCoverage:
    interview: Annotated[str, "The name of the interview's source."]
    category: Annotated[str, "The category of the checklist."]
    covered: Annotated[bool, "Whether any answer informs the category."]
    required: Annotated[bool, "Whether the checklist requires the category."]
    answers: Annotated[tuple[int, ...], "The positions of the answers that inform the category."]
    quote: Annotated[str | None, "The supporting quote with the highest confidence."]
    confidence: Annotated[float | None, "The model's confidence in that quote. Null for a keyword match."]
    degraded: Annotated[bool, "Whether the row rests on keywords, because no model has read some answers."]


INTERVIEW_ANSWERS = Table("interview_answers", InterviewAnswer)
INTERVIEW_SPEAKERS = Table("interview_speakers", Speaker)
CATEGORY_COVERAGE = Table("category_coverage", CategoryCoverage)
ANSWER_CATEGORIES = Table("answer_categories", AnswerCategories)
