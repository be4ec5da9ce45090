"""The lake's tables of interviews. Each interview is a partition."""

from dataclasses import dataclass
from typing import Annotated

from lore_pipelines.storage.lake_table import Table


@dataclass(frozen=True)
class InterviewAnswer:
    interview: str
    position: Annotated[int, "In the file, from 1."]
    question: Annotated[str, "Empty for a paragraph of a document."]
    answer: Annotated[str, "Empty if the question is still open."]

    @property
    def id(self) -> str:
        return f"{self.interview}#{self.position}"


@dataclass(frozen=True)
class Evidence:
    category: str
    quote: str
    confidence: float | None
    """None for a keyword."""


@dataclass(frozen=True)
class AnswerCategories:
    interview: str
    position: int
    question: str
    answer: str
    evidence: Annotated[tuple[Evidence, ...], "One for each category that the answer informs."]
    model_id: Annotated[str, "`keywords` if no model has read the answer."]
    input_hash: Annotated[str, "Of the question, the answer and the categories as they were read."]


@dataclass(frozen=True)
class CategoryCoverage:
    interview: str
    category: str
    covered: bool
    required: bool
    answers: Annotated[tuple[int, ...], "The positions of those that inform it."]
    quote: Annotated[str | None, "The surest supporting words."]
    confidence: float | None
    degraded: Annotated[bool, "Whether it rests on keywords, because no model has read some answers."]


INTERVIEW_ANSWERS = Table("interview_answers", InterviewAnswer)
CATEGORY_COVERAGE = Table("category_coverage", CategoryCoverage)
ANSWER_CATEGORIES = Table("answer_categories", AnswerCategories)
