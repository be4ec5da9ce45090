"""What the task is given, what it answers, and how an answer is checked against its message."""

from dataclasses import dataclass

from pydantic import BaseModel, Field

from lore_pipelines.decisions.graph import DecisionType
from lore_pipelines.llm.task import InvalidAnswerError
from lore_pipelines.text.sentences import is_quoted_from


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


def verify_reading(message: MessageToRead, reading: MessageReading) -> MessageReading:
    if (found := reading.decision) is None:
        return reading

    def keep(quotation: str | None) -> str | None:
        return (
            quotation if quotation and is_quoted_from(quotation, f"{message.title}\n{message.body}") else None
        )

    reasons = [reason for reason in found.reasons if keep(reason)][:3]
    if not reasons:
        raise InvalidAnswerError("no reason that it gives is found in the message")
    checked = MinedDecision(
        choice=keep(found.choice) or message.title,
        reasons=reasons,
        alternatives=[
            RejectedOption(option=a.option, rejected_because=keep(a.rejected_because))
            for a in found.alternatives
            if keep(a.option)
        ],
        trade_offs=[AcceptedCost(gain=keep(t.gain), cost=t.cost) for t in found.trade_offs if keep(t.cost)],
        type=found.type,
        confidence=found.confidence,
    )
    return MessageReading(decision=checked)
