"""The lake table of readings. A reading has all that routing needs of a mail, so it never loads a body."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Annotated

from lore_pipelines.storage.lake_table import Table


@dataclass(frozen=True)
class DatedQuote:
    text: str
    day: date | None


@dataclass(frozen=True)
class TopicReading:
    matter_type: str
    title: str
    evidence: str
    deadline: date | None = None
    actions: tuple[DatedQuote, ...] = ()
    milestones: tuple[DatedQuote, ...] = ()


@dataclass(frozen=True)
class Attachment:
    filename: str
    sha256: str


@dataclass(frozen=True)
class Reading:
    communication_id: str
    subject: str
    relevant: bool
    confidence: Annotated[float, "That `relevant` and the first topic's type are both right."]
    summary: str
    topics: Annotated[tuple[TopicReading, ...], "The main one first; none if irrelevant."]
    asks_recipient: bool
    sent_at: datetime | None
    sent_on: date | None
    sender: str
    to: Annotated[tuple[str, ...], "With those in Cc whom the text calls by name."]
    automated: bool
    from_list: bool
    attachments: Annotated[tuple[Attachment, ...], "Those that could become Documents."]
    images: Annotated[tuple[str, ...], "The hash of every image, by which a recurring logo is known."]
    pictures: Annotated[tuple[str, ...], "The large images, if there is too little text to do without them."]
    model_id: str
    task_version: int

    @property
    def matter_type(self) -> str | None:
        return self.topics[0].matter_type if self.topics else None

    @property
    def deadline(self) -> date | None:
        """The main topic's deadline, or else the earliest of the others'."""
        deadlines = [topic.deadline for topic in self.topics if topic.deadline]
        return (self.topics[0].deadline or min(deadlines)) if deadlines else None


READINGS = Table("mail_readings", Reading)
