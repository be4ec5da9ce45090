"""How `lore eval commits` scores the first step of finding a decision: does a message say why?"""

import re
from pathlib import Path

from lore_pipelines.decisions.model import WEIGHTS
from lore_pipelines.decisions.model.schema import MessageToRead
from lore_pipelines.decisions.model.task import WHY_TASK
from lore_pipelines.decisions.parsers.messages import parse_message
from lore_pipelines.llm.evaluation.definition import Evaluation, Example, Prediction, read_rows

_KEYWORDS = re.compile(r"(?i)\b(?:because|since|so that|in order to|instead of|due to|reason|why)\b")

SAYS_WHY, NO_WHY = "says_why", "no_why"

_ALIASES = dict.fromkeys(["true", "yes", "1"], SAYS_WHY) | dict.fromkeys(["false", "no", "0"], NO_WHY)


def read_examples(path: Path) -> list[Example[MessageToRead]]:
    """Reads commit messages that are labelled for whether they say why the change was made."""
    examples = []
    for row in read_rows(path, ["message", "states_why"]):
        if not row.get_text("message").strip():
            raise row.make_error("message is empty")
        message = to_message(*row.get_text("message").partition("\n")[::2])
        label = row.get_label("states_why", [SAYS_WHY, NO_WHY], _ALIASES)
        project = row.get_text("project") or row.get_text("repo_id")
        examples.append(Example(message, frozenset([label]), project))
    return examples


def to_message(title: str, body: str) -> MessageToRead:
    message = parse_message(title, body)
    return MessageToRead(message.title, message.body)


def _to_labels(states_why: bool) -> frozenset[str]:
    return frozenset([SAYS_WHY if states_why else NO_WHY])


EVALUATION = Evaluation(
    name="commits",
    task=WHY_TASK,
    labels=(SAYS_WHY, NO_WHY),
    read_examples=read_examples,
    to_prediction=lambda _, answer: Prediction(_to_labels(answer.states_why), answer.confidence),
    baseline=lambda message: _to_labels(bool(_KEYWORDS.search(f"{message.title}\n{message.body}"))),
    weights=WEIGHTS,
)
