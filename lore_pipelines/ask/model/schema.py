"""The answer task's input and answer."""

from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict, Field

from lore_pipelines.ask.findings import Passage


@dataclass(frozen=True)
class Inquiry:
    question: str
    passages: tuple[Passage, ...]


class Claim(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    text: str = Field(description="One sentence, in the language of the question.")
    passage: int = Field(description="The number of the passage that supports it.")
    quote: str = Field(description="The words of that passage that support it, exactly as they stand there.")


class Draft(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    on_record: bool = Field(description="Whether the passages answer the question.")
    sentences: tuple[Claim, ...]
