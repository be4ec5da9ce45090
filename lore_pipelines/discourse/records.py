"""The lake table of analyses. It is partitioned by month, like the discussions."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Annotated

from lore_pipelines.storage.lake_table import Table


class AnalysisType(StrEnum):
    DECISION = "decision"
    QUESTION_ANSWERED = "question_answered"
    CONSENSUS = "consensus"
    OPEN_DEBATE = "open_debate"
    INFORMATIONAL = "informational"


@dataclass(frozen=True)
class Analysis:
    """A model's analysis of one discussion.

    The discussion may have changed or been deleted since: compare `notes_hash` with the current one.
    """

    discussion_id: Annotated[str, "The discussion's ID."]
    item_id: Annotated[str, "The ID of the item that the discussion is on, or of the chat thread."]
    analysis_type: Annotated[
        AnalysisType, "decision, question_answered, consensus, open_debate or informational."
    ]
    confidence: Annotated[float, "How sure the model is of the type, from 0 to 1."]
    summary: Annotated[str, "How the thread ended. The `local` backend quotes the first evidence note."]
    evidence_note_ids: Annotated[tuple[str, ...], "The notes that support the analysis, strongest first."]
    actor: Annotated[str | None, "Who wrote the first evidence note."]
    noted_at: Annotated[datetime | None, "When that note was written."]
    url: Annotated[str | None, "The URL of that note, or else of the thread's first note."]
    model_id: Annotated[str, "The model that made the analysis."]
    analyzed_at: Annotated[datetime, "When the model answered."]
    notes_hash: Annotated[str, "The thread's `notes_hash` at the time of the analysis."]


ANALYSES = Table("discussion_analysis", Analysis)
