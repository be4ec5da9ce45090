"""The `local` backend's solver for the decision task: three linear models, and the quotations they choose."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from lore_pipelines.decisions.model import WEIGHTS, schema
from lore_pipelines.decisions.model.features import (
    extract_decision_features,
    extract_message_features,
    extract_sentence_features,
)
from lore_pipelines.decisions.model.schema import MessageReading, MessageToRead, MinedDecision, WhyReading
from lore_pipelines.decisions.parsers.keywords import compile_group
from lore_pipelines.decisions.parsers.rationale import find_alternatives, find_trade_offs, guess_type
from lore_pipelines.llm.linear import Features, LinearModel
from lore_pipelines.llm.weights import load_weights
from lore_pipelines.text.sentences import shorten, split_sentences

_REASON_IN_TITLE = re.compile(
    r"(?i)\b(?:because|since|due to|so that|for \w+ reasons"
    r"|to (?:avoid|prevent|reduce|allow|keep))\b|因为|由于|为了|避免"
)
_REFERS_BACK = re.compile(r"(?:This|That|It|These|So|Thus|However|But|Instead)\b")
_MAX_SENTENCES = 12
_MAX_QUOTATION_LENGTH = 400


@dataclass(frozen=True)
class DecisionSolver:
    why: LinearModel
    """Predicts whether a message says why the change was made."""
    decision: LinearModel
    """Predicts whether a message records a decision."""
    role: LinearModel
    """Predicts whether a sentence states a choice, a reason or neither."""

    @classmethod
    def load(cls, folder: Path = WEIGHTS) -> Self:
        return cls(*(load_weights(folder, name, LinearModel) for name in ("why", "decision", "role")))

    def solve(self, messages: Sequence[MessageToRead]) -> list[MessageReading]:
        return [MessageReading(decision=self._find_decision(message)) for message in messages]

    def solve_why(self, messages: Sequence[MessageToRead]) -> list[WhyReading]:
        """Answers only whether each message says why, which is what `lore eval commits` scores."""
        probabilities = (self.why.predict(extract_message_features(each))["yes"] for each in messages)
        return [
            WhyReading(states_why=yes >= 0.5, confidence=round(max(yes, 1 - yes), 3)) for yes in probabilities
        ]

    def _find_decision(self, message: MessageToRead) -> MinedDecision | None:
        features = extract_decision_features(message, self.why)
        confidence = self.decision.predict(features)["yes"]
        if confidence < choose_threshold(features):
            return None
        sentences = list(filter(_is_worth_quoting, split_sentences(message.body)))[:_MAX_SENTENCES]
        if not sentences and not _REASON_IN_TITLE.search(message.title):
            return None
        reasons = self._choose_reasons(sentences or [message.title])
        cues = compile_group("cues")
        choices = (
            each for each in sentences if cues["choice"].search(each) and cues["contrast"].search(each)
        )
        alternatives = find_alternatives([message.title, *sentences])
        return MinedDecision(
            choice=shorten(next(choices, message.title), _MAX_QUOTATION_LENGTH),
            reasons=[shorten(reason, _MAX_QUOTATION_LENGTH) for reason in reasons],
            alternatives=[schema.RejectedOption(**vars(each)) for each in alternatives],
            trade_offs=[schema.AcceptedCost(**vars(each)) for each in find_trade_offs(sentences)],
            type=guess_type(message.title),
            confidence=round(confidence, 3),
        )

    def _choose_reasons(self, sentences: Sequence[str]) -> list[str]:
        """Returns the likeliest reason with its neighbours, since "This makes it…" means nothing alone."""
        cue = compile_group("cues")["reason"]
        scores = [
            self.role.predict(extract_sentence_features(sentence))["reason"]
            + 0.4 * bool(cue.search(sentence))
            - 0.06 * index
            for index, sentence in enumerate(sentences)
        ]
        best = scores.index(max(scores))
        first = best - 1 if best and (best < 3 or _REFERS_BACK.match(sentences[best])) else best
        chosen = list(sentences[first : best + 1])
        for following in sentences[best + 1 : first + 3]:
            if sum(map(len, [*chosen, following])) > _MAX_QUOTATION_LENGTH:
                break
            chosen.append(following)
        return chosen


def choose_threshold(features: Features) -> float:
    """Returns the probability from which a message counts as a decision.

    The threshold moves when the author calls the change minor or announces a choice, because that is better
    evidence than the model can learn from a few hundred examples.
    """
    return 0.8 if "seems slight" in features else 0.2 if "announces a choice" in features else 0.52


def _is_worth_quoting(sentence: str) -> bool:
    return len(re.sub(r"https?://\S+", "", sentence).encode()) > 26
