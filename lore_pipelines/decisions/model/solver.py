"""The `local` backend's solver for the decision task: three linear models, and the quotations they choose."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from lore_pipelines.decisions.model import WEIGHTS, schema
from lore_pipelines.decisions.model.decision_features import extract_decision_features, is_declared
from lore_pipelines.decisions.model.features import extract_message_features
from lore_pipelines.decisions.model.schema import MessageReading, MessageToRead, MinedDecision, WhyReading
from lore_pipelines.decisions.model.sentence_features import extract_reason_features
from lore_pipelines.decisions.parsers.keywords import compile_group
from lore_pipelines.decisions.parsers.prose import Sentence, is_argued, list_sentences
from lore_pipelines.decisions.parsers.rationale import (
    find_alternatives,
    find_trade_offs,
    guess_type,
    names_swap,
)
from lore_pipelines.llm.linear import LinearModel
from lore_pipelines.llm.weights import load_weights
from lore_pipelines.text.sentences import shorten

_CANDIDATE = 0.3
"""From this probability a message is answered as a decision. The stage then weighs the facts."""
_DECLARED = 0.8
_SURE_REASON = 0.6
_SURE_REASON_AMONG_MANY = 0.75
_FEW_SENTENCES = 5
_OPENING_SENTENCES = 2
_FURTHER_REASON = 0.5
_MOST_REASONS = 3
_MAX_QUOTATION_LENGTH = 400
_REASON_IN_TITLE = re.compile(
    r"(?i)(?:\b(?:because|since|due to|so that|to (?:avoid|prevent|reduce|keep)) "
    r"|因为|由于|为了|避免)[^…]{1,1000}+$"
)
_CONTRAST = re.compile(r"(?i)instead of|rather than")
_ASIDE = re.compile(
    r"(?i)\(|\W*(?:also|note|n\.?b|additionally|and|while (?:at|here)|(?:in the )?future|for now|ideally"
    r"|(?:one|the only|a) (?:\w+ )?(?:caveat|catch|limitation|curveball|exception|wrinkle)"
    r"|unfortunately,? th(?:is|at) means|i(?:'m going to| suspect| would(?: \w+){0,2} rather))\b|顺便|另外"
)
"""Opens a side remark, a limitation or a plan."""
_NEW_STATE = re.compile(r"(?i)(?<!right )\bnow\b(?! that| unused)")
_NAMES_REASON = re.compile(
    r"(?i)\b(?:(?:goal|purpose|motivation|rationale|reason)(?: \w+){0,3}(?: is| was|:)"
    r"|chosen (?:as|because|since))"
)
_NEEDS_PREVIOUS = re.compile(
    r"(?:So|Thus|Hence|Therefore|However|But|Which|Otherwise|That(?:'s| is| would)|These|They"
    r"|Because of this)\b|所以|因此|但是|否则"
)


@dataclass(frozen=True)
class DecisionSolver:
    why: LinearModel
    """Predicts whether a message says why the change was made."""
    decision: LinearModel
    """Predicts whether a message records a decision that is worth knowing."""
    reason: LinearModel
    """Predicts whether a sentence gives the reason for the change."""

    @classmethod
    def load(cls, folder: Path = WEIGHTS) -> Self:
        return cls(*(load_weights(folder, name, LinearModel) for name in ("why", "decision", "reason")))

    def solve(self, messages: Sequence[MessageToRead]) -> list[MessageReading]:
        return [MessageReading(decision=self._find_decision(message)) for message in messages]

    def solve_why(self, messages: Sequence[MessageToRead]) -> list[WhyReading]:
        """Answers only whether each message says why, which is what `lore eval commits` scores."""
        probabilities = (self.why.predict(extract_message_features(each))["yes"] for each in messages)
        return [
            WhyReading(states_why=yes >= 0.5, confidence=round(max(yes, 1 - yes), 3)) for yes in probabilities
        ]

    def _find_decision(self, message: MessageToRead) -> MinedDecision | None:
        sentences = list_sentences(message.title, message.body)
        scores = score_reasons(self.reason, sentences)
        confidence = self.decision.predict(extract_decision_features(sentences, scores))["yes"]
        if is_declared(sentences):
            confidence = max(confidence, _DECLARED)
        if confidence < _CANDIDATE and not names_swap(message.title):
            return None
        reasons = _choose_reasons(sentences, scores)
        # A line in a squashed commit's list is about one step on the way, and not about the change.
        prose = [
            each for each in sentences[1:] if each.is_prose and (not each.is_item or len(sentences) == 2)
        ]
        # Far down a message, "instead of" is about some detail.
        central = [
            each.text
            for each in prose
            if each.position < _FEW_SENTENCES or each in reasons or not _CONTRAST.search(each.text)
        ]
        cues = compile_group("cues")
        choices = (each for each in central if cues["choice"].search(each) and cues["contrast"].search(each))
        alternatives = find_alternatives([message.title, *central])
        costs = find_trade_offs(each.text for each in prose)
        return MinedDecision(
            choice=shorten(next(choices, message.title), _MAX_QUOTATION_LENGTH),
            reasons=[shorten(each.text, _MAX_QUOTATION_LENGTH) for each in reasons],
            alternatives=[schema.RejectedOption(**vars(each)) for each in alternatives],
            trade_offs=[schema.AcceptedCost(**vars(each)) for each in costs],
            type=guess_type(message.title),
            confidence=round(confidence, 3),
        )


def score_reasons(model: LinearModel, sentences: Sequence[Sentence]) -> list[float]:
    """Returns each sentence's probability of giving the reason for the change."""
    rows = zip(sentences, extract_reason_features(sentences), strict=True)
    return [model.predict(features)["yes"] if each.may_be_reason else 0 for each, features in rows]


def _may_explain(text: str) -> bool:
    """Tells whether a sentence is more than an aside, or a description of how things are after the change."""
    return not _ASIDE.match(text) and (is_argued(text) or not _NEW_STATE.search(text))


def _choose_reasons(sentences: Sequence[Sentence], scores: Sequence[float]) -> list[Sentence]:
    """Returns the sentences that give the reason, in their order, or none if the model is in doubt.

    The title is shown anyway, so its "because" is quoted only if the body has no reason.
    """
    likely = [
        each for each in sentences[1:] if scores[each.position] >= _FURTHER_REASON and _may_explain(each.text)
    ]
    chosen = sorted(likely, key=lambda each: -scores[each.position])[:_MOST_REASONS]
    needed = _SURE_REASON if len(sentences) <= _FEW_SENTENCES else _SURE_REASON_AMONG_MANY
    if not (chosen and scores[chosen[0].position] >= needed and any(is_argued(each.text) for each in chosen)):
        # Authors tend to open with the problem, often without any word that marks it as one.
        chosen = [
            each
            for each in chosen
            if _NAMES_REASON.search(each.text)
            or (each.position <= _OPENING_SENTENCES and (len(sentences) == 2 or not each.is_item))
        ]
    if not chosen:
        clause = _REASON_IN_TITLE.search(sentences[0].text)
        return [replace(sentences[0], text=clause[0])] if clause else []
    first = min(chosen, key=lambda each: each.position)
    if first.position > 1 and _NEEDS_PREVIOUS.match(first.text):
        previous = sentences[first.position - 1]
        if previous.may_be_reason and previous.paragraph == first.paragraph:
            chosen.insert(chosen.index(first), previous)
    return sorted(chosen[:_MOST_REASONS], key=lambda each: each.position)
