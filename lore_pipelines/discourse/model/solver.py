"""The `local` backend's solver for the discourse task.

It predicts a thread's type, finds the note that shows that type, and quotes the note. For a decision it also
looks for the sentence that decides, and is less sure if there is none.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from lore_pipelines.discourse.model import WEIGHTS
from lore_pipelines.discourse.model.deciding import (
    Place,
    blend_types,
    extract_sentence_features,
    rate_sentences,
)
from lore_pipelines.discourse.model.features import extract_thread_features, extract_turn_features
from lore_pipelines.discourse.model.quotations import (
    Quotation,
    can_decide,
    quote_announcement,
    quote_approved_change,
    quote_decision,
    quote_outcome,
    quote_verdict,
    rate_turn,
    settles_review,
    states_answer,
    states_decision,
)
from lore_pipelines.discourse.model.schema import Thread, ThreadReading
from lore_pipelines.discourse.model.turns import Turn, split_turns
from lore_pipelines.discourse.records import AnalysisType
from lore_pipelines.llm.encoder.embeddings import Encoder
from lore_pipelines.llm.linear import LinearModel, Probabilities
from lore_pipelines.llm.weights import load_weights
from lore_pipelines.tracker.choices import states_choice
from lore_pipelines.tracker.records import DiscussionKind, EntityType

_MIN_PROBABILITY = 0.4
"""If no type is at least this likely, the thread is called informational."""
_UNSUPPORTED_CONFIDENCE = 0.5
"""The most confidence that a decision or an answer can have if no quotation supports it."""
_ANNOUNCED_CONFIDENCE = 0.75
"""The least confidence in a choice that a late note on an issue reports as made."""
_WORTH_READING = 0.1
"""A thread that is less likely than this to be a decision is not read sentence by sentence."""
_MIN_RATING = 0.15
"""The least probability of being the deciding sentence with which a quotation supports a decision."""
_MIN_SHARE = 0.3


@dataclass(frozen=True)
class DiscourseSolver:
    types: LinearModel
    evidence: LinearModel
    sentences: LinearModel
    blend: LinearModel
    encoder: Encoder | None = None

    @classmethod
    def load(cls, encoder: Encoder | None = None, folder: Path = WEIGHTS) -> Self:
        types, blend = (
            load_weights(folder, name, LinearModel, with_encoder=encoder is not None)
            for name in ("types", "blend")
        )
        evidence, sentences = (load_weights(folder, name, LinearModel) for name in ("evidence", "sentences"))
        return cls(types, evidence, sentences, blend, encoder)

    def solve(self, threads: Sequence[Thread]) -> list[ThreadReading]:
        turns = [split_turns(thread) for thread in threads]
        probabilities = map(self.types.predict, extract_thread_features(threads, turns, self.encoder))
        return list(map(self._build_answer, threads, turns, probabilities))

    def _build_answer(
        self, thread: Thread, turns: Sequence[Turn], probabilities: Probabilities
    ) -> ThreadReading:
        ratings: dict[Place, float] = {}
        if probabilities[AnalysisType.DECISION] >= _WORTH_READING:
            ratings = rate_sentences(self.sentences, extract_sentence_features(thread, turns))
            probabilities = blend_types(self.blend, probabilities, ratings)
        chosen = AnalysisType(max(probabilities, key=probabilities.__getitem__))
        if probabilities[chosen] < _MIN_PROBABILITY:
            chosen = AnalysisType.INFORMATIONAL
        confidence = probabilities[chosen]
        evidence = [
            self.evidence.predict(extract_turn_features(turns, index, chosen))["yes"]
            for index in range(len(turns))
        ]
        is_issue = thread.kind is DiscussionKind.CONVERSATION and thread.entity_type is not EntityType.MR
        if is_issue and (announcement := quote_announcement(turns)):
            chosen, quotation = AnalysisType.DECISION, announcement
            confidence = max(probabilities[chosen], _ANNOUNCED_CONFIDENCE)
        elif chosen is AnalysisType.DECISION:
            quotation, is_supported = _quote_decision(thread, turns, evidence, ratings)
            confidence = confidence if is_supported else min(confidence, _UNSUPPORTED_CONFIDENCE)
        else:
            best = max(range(len(turns)), key=lambda at: evidence[at] * (1 + rate_turn(turns[at], chosen)))
            quotation = quote_outcome(turns, best, chosen)
            if chosen is AnalysisType.QUESTION_ANSWERED and not states_answer(quotation, turns, thread.kind):
                confidence = min(confidence, _UNSUPPORTED_CONFIDENCE)
        return ThreadReading(
            analysis_type=chosen,
            confidence=round(confidence, 3),
            summary=quotation.text,
            evidence_note_indices=(),
            evidence_note_ids=tuple(turn.note.id for turn in quotation.turns),
        )


def _quote_decision(
    thread: Thread, turns: Sequence[Turn], evidence: Sequence[float], ratings: Mapping[Place, float]
) -> tuple[Quotation, bool]:
    """Quotes the likeliest sentence of the likeliest turn, and tells whether it supports a decision."""
    best: dict[int, tuple[float, int]] = dict.fromkeys(range(len(turns)), (0, 0))
    for (index, position), rating in ratings.items():
        if can_decide(turns[index].sentences[position]) and rating > best[index][0]:
            best[index] = rating, position
    ranked = sorted(best, key=lambda index: (evidence[index] * best[index][0], evidence[index]), reverse=True)
    likeliest = quote_decision(turns, ranked[0], best[ranked[0]][1], thread.kind)
    if thread.kind is DiscussionKind.REVIEW:
        return likeliest, best[ranked[0]][0] > 0 and settles_review(likeliest)
    is_mr = thread.entity_type is EntityType.MR
    if is_mr and (verdict := quote_verdict(turns)):
        return verdict, states_choice(verdict.text)
    # The confidence comes from the best sentence. If that one is ruled out, a far weaker one cannot have it.
    least = max(_MIN_RATING, _MIN_SHARE * max(ratings.values(), default=0))
    places = [place for place, rating in ratings.items() if rating >= least]
    for index, position in sorted(places, key=lambda at: evidence[at[0]] * ratings[at], reverse=True):
        quotation = quote_decision(turns, index, position, thread.kind)
        if states_decision(quotation, turns[index].sentences[position]):
            return quotation, True
    return (quote_approved_change(turns) if is_mr else None) or likeliest, False
