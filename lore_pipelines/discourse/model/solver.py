"""Tells a thread's type, finds the note that shows it, and quotes that note."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from lore_pipelines.discourse.model import WEIGHTS
from lore_pipelines.discourse.model.features import extract_thread_features, extract_turn_features
from lore_pipelines.discourse.model.quotations import Quotation, quote_outcome, rate_turn
from lore_pipelines.discourse.model.schema import Thread, ThreadReading
from lore_pipelines.discourse.model.turns import Turn, split_turns
from lore_pipelines.discourse.model.verdicts import is_aside, quote_approved_change, quote_verdict
from lore_pipelines.discourse.records import AnalysisType
from lore_pipelines.llm.encoder.embeddings import Encoder
from lore_pipelines.llm.linear import LinearModel, Probabilities
from lore_pipelines.llm.weights import load_weights
from lore_pipelines.tracker.records import DiscussionKind, EntityType

_LEAST_CHANCE = 0.4
"""Below it the thread is called informational."""
_UNSURE = 0.5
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
        chances = map(self.types.predict, extract_thread_features(threads, turns, self.encoder))
        return list(map(self._conclude, threads, turns, chances))

    def _conclude(self, thread: Thread, turns: Sequence[Turn], chances: Probabilities) -> ThreadReading:
        chosen = AnalysisType(max(chances, key=chances.__getitem__))
        if chances[chosen] < _LEAST_CHANCE:
            chosen = AnalysisType.INFORMATIONAL

        def rate(place: int) -> float:
            """A likely note gains by having a sentence worth quoting."""
            chance = self.evidence.predict(extract_turn_features(turns, place, chosen))["yes"]
            return chance * (1 + rate_turn(turns[place], chosen))

        ranked = sorted(range(len(turns)), key=rate, reverse=True)
        quotations = (quote_outcome(turns, place, chosen, thread.kind) for place in ranked[:_CANDIDATES])
        quotation, confidence = next(quotations), chances[chosen]
        is_request = thread.entity_type is EntityType.MR and thread.kind is DiscussionKind.CONVERSATION
        if chosen is AnalysisType.DECISION and is_request:
            verdict = quote_verdict(turns)
            if not (verdict or _is_borne_out(quotation)):
                confidence = min(confidence, _UNSURE)
            firm = (each for each in (quotation, *quotations) if not is_aside(each))
            quotation = verdict or next(firm, None) or quote_approved_change(turns) or quotation
        return ThreadReading(
            analysis_type=chosen,
            confidence=round(confidence, 3),
            summary=quotation.text,
            evidence_note_indices=(),
            evidence_note_ids=tuple(turn.note.id for turn in quotation.turns),
        )


def _is_borne_out(quotation: Quotation) -> bool:
    """A merge request's conversation is full of small fixes and asides, which together read as a decision."""
    deciding = quotation.turns[-1].cues
    return bool(deciding & {"choose", "reject", "meeting", "close"}) or (
        "done" in deciding and (bool(deciding & {"agree", "reason", "propose"}) or len(quotation.turns) > 1)
    )
