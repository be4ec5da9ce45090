"""How `lore eval commits` scores the first step of finding a decision: does a message say why?"""

import re

from lore_pipelines.decisions.model import WEIGHTS
from lore_pipelines.decisions.model.examples import NO_WHY, SAYS_WHY, read_examples
from lore_pipelines.decisions.model.task import WHY_TASK
from lore_pipelines.llm.evaluation.definition import Evaluation, Prediction

_KEYWORDS = re.compile(r"(?i)\b(?:because|since|so that|in order to|instead of|due to|reason|why)\b")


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
