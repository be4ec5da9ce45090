"""The `local` backend's solver for the discourse task.

It predicts a thread's type, finds the note that shows that type, and quotes the note.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from lore_pipelines.discourse.model import WEIGHTS
from lore_pipelines.discourse.model.features import extract_thread_features, extract_turn_features
from lore_pipelines.discourse.model.quotations import (
    Quotation,
    is_aside,
    quote_approved_change,
    quote_outcome,
    quote_verdict,
    rate_turn,
)
from lore_pipelines.discourse.model.schema import Thread, ThreadReading
from lore_pipelines.discourse.model.turns import Turn, split_turns
from lore_pipelines.discourse.records import AnalysisType
from lore_pipelines.llm.encoder.embeddings import Encoder
from lore_pipelines.llm.linear import LinearModel, Probabilities
from lore_pipelines.llm.weights import load_weights
from lore_pipelines.tracker.records import DiscussionKind, EntityType

_MIN_PROBABILITY = 0.4
"""If no type is at least this likely, the thread is called informational."""
_UNSUPPORTED_CONFIDENCE = 0.5
"""The most confidence that a merge request's decision can have if no quotation supports it."""
_CANDIDATES = 2


@dataclass(frozen=True)
class DiscourseSolver:
    types: LinearModel
    evidence: LinearModel
    encoder: Encoder | None = None

    @classmethod
    def load(cls, encoder: Encoder | None = None, folder: Path = WEIGHTS) -> Self:
        types = load_weights(folder, "types", LinearModel, with_encoder=encoder is not None)
        return cls(types, load_weights(folder, "evidence", LinearModel), encoder)

    def solve(self, threads: Sequence[Thread]) -> list[ThreadReading]:
        turns = [split_turns(thread) for thread in threads]
        probabilities = map(self.types.predict, extract_thread_features(threads, turns, self.encoder))
        return list(map(self._build_answer, threads, turns, probabilities))

    def _build_answer(
        self, thread: Thread, turns: Sequence[Turn], probabilities: Probabilities
    ) -> ThreadReading:
        chosen = AnalysisType(max(probabilities, key=probabilities.__getitem__))
        if probabilities[chosen] < _MIN_PROBABILITY:
            chosen = AnalysisType.INFORMATIONAL

        def rate(index: int) -> float:
            """Returns the turn's probability of being the evidence, raised if it is worth quoting."""
            probability = self.evidence.predict(extract_turn_features(turns, index, chosen))["yes"]
            return probability * (1 + rate_turn(turns[index], chosen))

        ranked = sorted(range(len(turns)), key=rate, reverse=True)
        quotations = (quote_outcome(turns, index, chosen, thread.kind) for index in ranked[:_CANDIDATES])
        quotation, confidence = next(quotations), probabilities[chosen]
        is_mr = thread.entity_type is EntityType.MR
        if chosen is AnalysisType.DECISION and is_mr and thread.kind is DiscussionKind.CONVERSATION:
            verdict = quote_verdict(turns)
            if not (verdict or _supports_decision(quotation)):
                confidence = min(confidence, _UNSUPPORTED_CONFIDENCE)
            firm = (each for each in (quotation, *quotations) if not is_aside(each))
            quotation = verdict or next(firm, None) or quote_approved_change(turns) or quotation
        return ThreadReading(
            analysis_type=chosen,
            confidence=round(confidence, 3),
            summary=quotation.text,
            evidence_note_indices=(),
            evidence_note_ids=tuple(turn.note.id for turn in quotation.turns),
        )


def _supports_decision(quotation: Quotation) -> bool:
    """Returns whether the quoted turn really decides something.

    A merge request's conversation is full of small fixes and asides, which together can look like a decision.
    """
    deciding = quotation.turns[-1].cues
    return bool(deciding & {"choose", "reject", "meeting", "close"}) or (
        "done" in deciding and (bool(deciding & {"agree", "reason", "propose"}) or len(quotation.turns) > 1)
    )
