"""The decision task's definition: its prompt, the check of its answers, and its local solver."""

from pathlib import Path

from lore_pipelines.decisions.model import schema
from lore_pipelines.decisions.model.schema import MessageReading, MessageToRead, WhyReading
from lore_pipelines.decisions.model.solver import DecisionSolver
from lore_pipelines.llm.task import InvalidAnswerError, Solver, Task
from lore_pipelines.serialization import to_json
from lore_pipelines.text.sentences import is_quoted_from


def _verify(message: MessageToRead, answer: MessageReading) -> MessageReading:
    """Drops the quotations that are not in the message. An answer whose reasons are all dropped fails."""
    if (decision := answer.decision) is None:
        return answer
    text = f"{message.title}\n{message.body}"

    def keep(quotation: str | None) -> str | None:
        return quotation if quotation and is_quoted_from(quotation, text) else None

    reasons = [reason for reason in decision.reasons if keep(reason)][:3]
    if decision.reasons and not reasons:
        raise InvalidAnswerError("no reason that it gives is found in the message")
    alternatives = [
        schema.RejectedOption(option=each.option, rejected_because=keep(each.rejected_because))
        for each in decision.alternatives
        if keep(each.option)
    ]
    costs = [
        schema.AcceptedCost(gain=keep(each.gain), cost=each.cost)
        for each in decision.trade_offs
        if keep(each.cost)
    ]
    choice = keep(decision.choice) or message.title
    verified = {"choice": choice, "reasons": reasons, "alternatives": alternatives, "trade_offs": costs}
    return MessageReading(decision=decision.model_copy(update=verified))


DECISION_TASK = Task(
    name="decision",
    version=1,
    answer_type=MessageReading,
    instructions=Path(__file__).with_name("prompt.md").read_text(encoding="utf-8"),
    render=to_json,
    verify=_verify,
    solver=lambda _: Solver("decision-linear-2", lambda: DecisionSolver.load().solve),
    label=lambda answer: answer.decision.type if answer.decision else "no_decision",
)

WHY_TASK = Task(
    name="decision",
    version=1,
    answer_type=WhyReading,
    instructions=Path(__file__).with_name("why.md").read_text(encoding="utf-8"),
    render=to_json,
    verify=lambda _, answer: answer,
    solver=lambda _: Solver("why-linear-2", lambda: DecisionSolver.load().solve_why),
    max_output_tokens=128,
)
"""Asks only whether a message says why. `lore eval commits` uses it, because public labels exist for that."""
