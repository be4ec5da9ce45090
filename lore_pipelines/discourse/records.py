"""The lake's table of analyses. It goes by month, like the discussions."""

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
    """Until the next `enrich`, its thread may have changed or gone: compare `notes_hash` with today's."""

    discussion_id: str
    item_id: str
    analysis_type: AnalysisType
    confidence: float
    summary: Annotated[str, "From `local`, a quotation of the first evidence note."]
    evidence_note_ids: Annotated[tuple[str, ...], "The strongest first."]
    actor: Annotated[str | None, "Who wrote the first evidence note."]
    noted_at: Annotated[datetime | None, "When that note was written."]
    url: Annotated[str | None, "Of that note, else of the item."]
    model_id: str
    analyzed_at: datetime
    notes_hash: Annotated[str, "Of the thread as it was analysed."]


ANALYSES = Table("discussion_analysis", Analysis)
