"""The decision task's input and answer, and the answer of the simpler task that `lore eval` scores."""

from dataclasses import dataclass

from pydantic import BaseModel, Field

from lore_pipelines.decisions.graph import DecisionType


@dataclass(frozen=True)
class MessageToRead:
    title: str
    body: str


class RejectedOption(BaseModel):
    option: str
    rejected_because: str | None


class AcceptedCost(BaseModel):
    gain: str | None
    cost: str


class MinedDecision(BaseModel):
    choice: str
    reasons: list[str]
    alternatives: list[RejectedOption]
    trade_offs: list[AcceptedCost]
    type: DecisionType
    confidence: float = Field(ge=0, le=1)


class MessageReading(BaseModel):
    decision: MinedDecision | None


class WhyReading(BaseModel):
    states_why: bool
    confidence: float = Field(ge=0, le=1)
