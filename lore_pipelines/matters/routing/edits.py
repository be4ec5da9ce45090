"""Applies a person's corrections to the model's reading of a mail."""

from dataclasses import dataclass, replace
from datetime import date

from lore_pipelines.matters.records import Reading, TopicReading


@dataclass(frozen=True)
class InterpretationEdit:
    """A person's changes to a reading. A field that is None leaves the model's value."""

    relevant: bool | None = None
    matter_type: str | None = None
    sets_deadline: bool = False
    deadline: date | None = None
    summary: str | None = None

    def apply(self, reading: Reading) -> Reading:
        relevant = reading.relevant if self.relevant is None else self.relevant
        topics = list(reading.topics or [TopicReading("other", reading.subject, "")]) if relevant else []
        if topics and self.matter_type:
            topics[0] = replace(topics[0], matter_type=self.matter_type)
        if topics and self.sets_deadline:
            topics[0] = _move_deadline(topics[0], self.deadline)
            if not self.deadline:
                topics = [_move_deadline(topic, None) for topic in topics]
        return replace(
            reading,
            relevant=relevant,
            confidence=reading.confidence if self.relevant is None else 1.0,
            topics=tuple(topics),
            summary=reading.summary if self.summary is None else self.summary,
        )


def _move_deadline(topic: TopicReading, day: date | None) -> TopicReading:
    actions = (replace(each, day=day) if each.day == topic.deadline else each for each in topic.actions)
    return replace(topic, deadline=day, actions=tuple(actions))
