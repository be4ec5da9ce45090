"""The records and lake tables of interviews. Each interview is a partition."""

from dataclasses import dataclass
from typing import Annotated

from lore_pipelines.storage.lake_table import Table


@dataclass(frozen=True)
class InterviewAnswer:
    interview: str
    position: Annotated[int, "The answer's position in the file, from 1."]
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
    """The model's confidence, or None for a keyword match."""


@dataclass(frozen=True)
class AnswerCategories:
    interview: str
    position: int
    question: str
    answer: str
    evidence: Annotated[tuple[Evidence, ...], "One quote for each category that the answer informs."]
    model_id: Annotated[str, "`keywords` if no model has read the answer."]
    input_hash: Annotated[str, "A hash of the question, the answer and the categories that were classified."]


@dataclass(frozen=True)
class CategoryCoverage:
    interview: str
    category: str
    covered: bool
    required: bool
    answers: Annotated[tuple[int, ...], "The positions of the answers that inform the category."]
    quote: Annotated[str | None, "The supporting quote with the highest confidence."]
    confidence: float | None
    degraded: Annotated[bool, "Whether the row rests on keywords, because no model has read some answers."]


INTERVIEW_ANSWERS = Table("interview_answers", InterviewAnswer)
CATEGORY_COVERAGE = Table("category_coverage", CategoryCoverage)
ANSWER_CATEGORIES = Table("answer_categories", AnswerCategories)
