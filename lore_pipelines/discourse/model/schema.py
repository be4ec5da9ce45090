"""The discourse task's input and answer."""

from dataclasses import dataclass

from pydantic import BaseModel, Field
from pydantic.json_schema import SkipJsonSchema

from lore_pipelines.discourse.records import AnalysisType
from lore_pipelines.tracker.records import Discussion, DiscussionKind, EntityType, Note


@dataclass(frozen=True)
class Thread:
    entity_type: EntityType | None
    """None for a chat thread, which has no number either."""
    iid: int | None
    title: str
    kind: DiscussionKind
    opener: str | None
    notes: tuple[Note, ...]
    """The notes in which a person said something. The first is the opener's, unless that one was empty."""
    window: int = 5
    """How many of the last notes a hosted model reads, besides the first."""

    @classmethod
    def of(cls, discussion: Discussion, window: int) -> "Thread":
        speech = tuple(note for note in discussion.notes if note.is_speech)
        opener = discussion.notes[0].author
        return cls(
            discussion.entity_type, discussion.iid, discussion.title, discussion.kind, opener, speech, window
        )

    @property
    def shown(self) -> tuple[Note, ...]:
        """The notes that a hosted model is shown: the first, and the last `window`."""
        return self.notes[:1] + self.notes[1:][-self.window :]


class ThreadReading(BaseModel):
    analysis_type: AnalysisType
    confidence: float = Field(ge=0, le=1)
    summary: str = Field(description="One or two sentences, in the language of the thread.")
    evidence_note_indices: tuple[int, ...] = Field(
        json_schema_extra={"maxItems": 4}, description="The strongest first."
    )
    # An index means nothing once the thread or the window has changed, so the stored answer has IDs.
    evidence_note_ids: SkipJsonSchema[tuple[str, ...]] = ()
