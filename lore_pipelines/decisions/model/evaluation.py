"""How `lore eval commits` scores the first step of finding a decision: does a message say why?"""

import re
from pathlib import Path

from pydantic import BaseModel, Field

from lore_pipelines.decisions.model.schema import MessageToRead
from lore_pipelines.decisions.model.solver import WEIGHTS, rate_why
from lore_pipelines.decisions.parsers.messages import read_message
from lore_pipelines.llm.evaluation.definition import Exam, Example, Guess
from lore_pipelines.llm.evaluation.labelled_rows import read_rows
from lore_pipelines.llm.solver import Solver, answer_each
from lore_pipelines.llm.task import Task
from lore_pipelines.serialization import to_json

SAYS_WHY, NO_WHY = "says_why", "no_why"
SEEN = WEIGHTS / "seen.txt"

_SPELLINGS = dict.fromkeys(["true", "yes", "1"], SAYS_WHY) | dict.fromkeys(["false", "no", "0"], NO_WHY)
_KEYWORDS = re.compile(r"(?i)\b(?:because|since|so that|in order to|instead of|due to|reason|why)\b")


class WhyReading(BaseModel):
    states_why: bool
    confidence: float = Field(ge=0, le=1)


def to_reading(chance: float) -> WhyReading:
    return WhyReading(states_why=chance >= 0.5, confidence=round(max(chance, 1 - chance), 3))


def read_messages(path: Path) -> list[Example[MessageToRead]]:
    examples = []
    for row in read_rows(path, ["message", "states_why"]):
        if not row.get_text("message").strip():
            raise row.refuse("message is empty")
        message = read_message(*row.get_text("message").partition("\n")[::2])
        label = row.get_label("states_why", [SAYS_WHY, NO_WHY], _SPELLINGS)
        group = row.get_text("project") or row.get_text("repo_id")
        examples.append(Example(MessageToRead(message.title, message.body), frozenset([label]), group))
    return examples


def _name(states_why: bool) -> frozenset[str]:
    return frozenset([SAYS_WHY if states_why else NO_WHY])


def _solve(message: MessageToRead) -> WhyReading:
    return to_reading(rate_why(message))


EXAM = Exam(
    name="commits",
    task=Task(
        name="decision",
        version=1,
        answer_type=WhyReading,
        instructions=Path(__file__).with_name("why.md").read_text(encoding="utf-8"),
        render=to_json,
        verify=lambda _, reading: reading,
        solver=lambda _: Solver("why-linear-2", lambda: answer_each(_solve)),
        max_output_tokens=128,
    ),
    labels=(SAYS_WHY, NO_WHY),
    read=read_messages,
    guess=lambda _, reading: Guess(_name(reading.states_why), reading.confidence),
    baseline=lambda message: _name(bool(_KEYWORDS.search(f"{message.title}\n{message.body}"))),
    seen=SEEN,
)
