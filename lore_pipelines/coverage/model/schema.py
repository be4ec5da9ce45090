"""The coverage task's input and answer."""

from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict, Field

from lore_pipelines.coverage.categories import Category


@dataclass(frozen=True)
class Exchange:
    """One question and its answer, with the categories to look for."""

    question: str
    answer: str
    categories: tuple[Category, ...]


class Finding(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    category: str
    quote: str = Field(description="The words of the answer that inform it, exactly as they stand there.")
    confidence: float = Field(ge=0, le=1)


class AnswerReading(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    findings: tuple[Finding, ...] = Field(description="One for each category that the answer informs.")
