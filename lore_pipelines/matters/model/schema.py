"""The mail task's input and answer. Every quotation is from the message's text, subject or passages."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema

from lore_pipelines.hashes import hash_values
from lore_pipelines.mail.passages import FoundIn, Passage
from lore_pipelines.matters.enums import RequestKind
from lore_pipelines.text.sentences import is_quoted_from

IRRELEVANT = "irrelevant"


class TopicType(StrEnum):
    """The keys of the Matter Types that every home starts with."""

    RFQ = "rfq"
    QUOTATION_FEEDBACK = "quotation_feedback"
    TECHNICAL_CLARIFICATION = "technical_clarification"
    SAMPLE_DELIVERY = "sample_delivery"
    PPAP_DOCUMENTATION = "ppap_documentation"
    QUALITY_ISSUE = "quality_issue"
    COMMERCIAL_TERMS = "commercial_terms"
    INTERNAL_FOLLOWUP = "internal_followup"
    OTHER = "other"


LABELS = (*(kind.value for kind in TopicType), IRRELEVANT)


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Topic(_Part):
    """One line of business that the message takes up."""

    matter_type: TopicType
    title: str = Field(description="A few words that name it, in the message's language.")
    evidence: str = Field(description="The sentence that shows it best, copied exactly.")
    deadline: date | None = Field(description="When what is asked or promised in this topic is due.")


class Action(_Part):
    """Something that is asked for or promised."""

    request: str = Field(description="The sentence that asks for it or promises it, copied exactly.")
    due: date | None
    topic: int = Field(description="The position of its topic in `topics`, from 0; 0 if there is none.")
    kind: RequestKind = RequestKind.REQUEST
    confidence: float = Field(default=0.9, ge=0, le=1, description="How likely someone really owes this.")
    unclear_date: str = Field(default="", description="If `due` cannot be told, the words that say when.")


class Milestone(_Part):
    """A coming event with a date, such as a shipment, an audit or the start of production."""

    evidence: str = Field(description="The sentence that announces it, copied exactly.")
    on: date
    topic: int = Field(description="The position of its topic in `topics`, from 0.")


class MailReading(_Part):
    """The reading of one message. An irrelevant one has no topics or milestones, but may have actions."""

    relevant: bool = Field(description="Whether it is about work on a customer's parts or orders.")
    confidence: float = Field(
        ge=0,
        le=1,
        description="From 0 to 1: how likely `relevant` and the first topic's type are both right.",
    )
    topics: tuple[Topic, ...] = Field(description="The main one first; at least one when relevant.")
    actions: tuple[Action, ...]
    milestones: tuple[Milestone, ...]
    asks_recipient: bool = Field(description="Whether it asks its recipient to do or answer something.")
    summary: str = Field(description="One sentence, in the message's language; empty if it says nothing.")
    is_circular: bool = Field(default=False, description="Whether it is an announcement or an advertisement.")
    text_digest: SkipJsonSchema[str] = ""
    """A hash of the text that was read. Lore adds it, and the answers of release 0.1.0 have none."""

    @property
    def deadline(self) -> date | None:
        """The main topic's deadline, or else the earliest of the others'."""
        deadlines = [topic.deadline for topic in self.topics if topic.deadline]
        return (self.topics[0].deadline or min(deadlines)) if deadlines else None

    @property
    def label(self) -> str:
        """The main topic's type, or `irrelevant`."""
        return self.topics[0].matter_type.value if self.topics else IRRELEVANT


QUOTED_LIMIT = 1_500
TEXT_LIMIT = 12_000
PASSAGES_LIMIT = 24_000
RECIPIENTS_LIMIT = 20


@dataclass(frozen=True)
class MailToRead:
    """One message as a model sees it.

    A stored answer is keyed by the Communication's ID and `sent_on` alone. So a better parser causes no
    paid calls. Only `local` reads a message again, and only if its text has changed.
    """

    subject: str
    sender: str
    sent_on: date | None
    """The day on the sender's own calendar. Without it, "by Friday" cannot be resolved to a date."""
    text: str
    """What the sender wrote, without quoted history or signature. Cut to `TEXT_LIMIT` characters."""
    quoted: str = ""
    """The quoted history, which is context but never evidence. Cut to `QUOTED_LIMIT` characters."""
    attachments: tuple[str, ...] = ()
    """The attachments' file names."""
    automated: bool = False
    """Whether headers mark it as bulk mail, an auto-reply or a bounce."""
    passages: tuple[Passage, ...] = ()
    """The text of attachments, forwarded mail and inline answers, of `PASSAGES_LIMIT` characters in all."""
    recipients: tuple[str, ...] = ()
    """The first `RECIPIENTS_LIMIT` addresses in To and Cc."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", self.text[:TEXT_LIMIT])
        object.__setattr__(self, "quoted", self.quoted[:QUOTED_LIMIT])
        object.__setattr__(self, "recipients", self.recipients[:RECIPIENTS_LIMIT])

    @property
    def digest(self) -> str:
        return hash_values(self.subject, self.text, self.passages)

    def find_source(self, quotation: str) -> Passage | None:
        """Returns the passage that has these words, or None. The sender's note and the subject come first."""
        own = (Passage(FoundIn.BODY, text, self.sent_on) for text in (self.text, self.subject))
        return next((each for each in (*own, *self.passages) if is_quoted_from(quotation, each.text)), None)


@dataclass(frozen=True)
class UserExample:
    """A message that the user has labelled, by a correction or by an approval."""

    mail: MailToRead
    labels: frozenset[str]
    """The labels that may be right. There are several if the message is only known to be relevant."""
    is_correction: bool
