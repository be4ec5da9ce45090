"""The lake tables of readings, and those that routing keeps so that it can route a part of the mail.

A reading has all that routing needs of a mail, so routing never loads a body.
"""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Annotated

from lore_pipelines.mail.passages import FoundIn
from lore_pipelines.matters.enums import (
    Doubt,
    ItemKind,
    Party,
    RemarkKind,
    RequestKind,
    RequestState,
    Standing,
    StepKind,
)
from lore_pipelines.storage.lake_table import Table

SURE = 0.5
"""The confidence from which a request counts as work."""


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
class RequestReading:
    """A request, promise or meeting, as its own mail shows it."""

    quote: str
    due: date | None
    kind: RequestKind = RequestKind.REQUEST
    confidence: float = 1
    topic: int = 0
    """The position of its topic among the mail's, if the mail has any."""
    unclear_date: str = ""
    found_in: FoundIn = FoundIn.BODY
    filename: str = ""
    page: int | None = None
    author: str = ""
    """Who wrote it, if it is in a forwarded mail."""
    asked_of: tuple[str, ...] = ()
    """The recipients whom the text calls by name before it."""
    is_urgent: bool = False
    event: str = ""
    """An invitation's UID."""
    gist: str = ""
    """The words for a title. If it is empty, the quotation serves."""
    starts_at: datetime | None = None
    """When an invitation's meeting starts, if it has a time of day."""
    ends_at: datetime | None = None

    @property
    def is_sure(self) -> bool:
        return self.confidence >= SURE


@dataclass(frozen=True)
class Remark:
    """Words that may change an earlier request of the thread."""

    kind: RemarkKind
    quote: str
    days: tuple[date, ...] = ()
    """The days that it names. In a remark that moves a date, the new one is last."""
    event: str = ""
    """The UID of an invitation that it cancels."""


@dataclass(frozen=True)
class Attachment:
    filename: str
    sha256: str


@dataclass(frozen=True)
class Recipient:
    address: str
    name: str


@dataclass(frozen=True)
class Reading:
    communication_id: Annotated[str, "The mail that was read."]
    subject: Annotated[str, "The mail's subject."]
    relevant: Annotated[bool, "Whether the model found the mail to be business."]
    confidence: Annotated[float, "The chance that `relevant` and the first topic's type are both right."]
    summary: Annotated[str, "What the mail says, in brief."]
    topics: Annotated[
        tuple[TopicReading, ...], "Its pieces of business, the main one first; none if irrelevant."
    ]
    asks_recipient: Annotated[bool, "Whether the mail asks its recipient to do something."]
    sent_at: Annotated[datetime | None, "When the mail was sent."]
    sent_on: Annotated[date | None, "The day on which it was sent, in the sender's time zone."]
    sender: Annotated[str, "The sender's address, in lower case."]
    to: Annotated[tuple[str, ...], "The addresses in To, and those in Cc whom the text calls by name."]
    automated: Annotated[bool, "Whether it is bulk mail, an automatic reply or a bounce."]
    from_list: Annotated[bool, "Whether it came through a mailing list."]
    attachments: Annotated[tuple[Attachment, ...], "The attachments that could become Documents."]
    images: Annotated[tuple[str, ...], "The hash of every image, by which a recurring logo is known."]
    pictures: Annotated[tuple[str, ...], "The large images, if there is too little text to do without them."]
    model_id: Annotated[str, "The model that read the mail."]
    task_version: Annotated[int, "The version of the task with which the model read it."]
    requests: Annotated[tuple[RequestReading, ...], "What it asks and promises, relevant or not."] = ()
    remarks: Annotated[tuple[Remark, ...], "What it says that may answer, move or withdraw a request."] = ()
    sender_name: Annotated[str, "The sender's name."] = ""
    copied: Annotated[tuple[str, ...], "The addresses in Cc."] = ()
    recipients: Annotated[
        tuple[Recipient, ...], "The first recipients who have a name, if it has requests."
    ] = ()
    signature: Annotated[str, "The short lines at its end, which may name the sender's Company."] = ""

    @property
    def matter_type(self) -> str | None:
        return self.topics[0].matter_type if self.topics else None

    @property
    def deadline(self) -> date | None:
        """The main topic's deadline, or else the earliest of the others'."""
        deadlines = [topic.deadline for topic in self.topics if topic.deadline]
        return (self.topics[0].deadline or min(deadlines)) if deadlines else None


@dataclass(frozen=True)
class MailRequest:
    communication_id: Annotated[str, "The mail that asks or promises it."]
    position: Annotated[int, "Its place among that mail's requests, from 0."]
    title: Annotated[str, "Who it is with, the subject and what is asked, in one line."]
    quote: Annotated[str, "The words that ask or promise it."]
    kind: Annotated[RequestKind, "`request`, `promise` or `meeting`."]
    due: Annotated[date | None, "The day by which it is owed, as this mail or your correction gives it."]
    unclear_date: Annotated[str, "The words that say when, if they could not be turned into a day."]
    owed_by: Annotated[Party, "`me` if you owe it, or `other`."]
    found_in: Annotated[FoundIn, "`body`, `attachment`, `picture`, `forwarded`, `inline` or `invitation`."]
    filename: Annotated[str, "The attachment that has the words, if any."]
    page: Annotated[int | None, "Their page, in a PDF."]
    state: Annotated[RequestState, "`open`, `answered`, `withdrawn`, or `moved` if a later row replaces it."]
    is_urgent: Annotated[bool, "Whether it is called urgent, or has been chased."]
    confidence: Annotated[float, "The chance that someone really owes it. Below 0.5 is unsure."]
    changed_by: Annotated[str | None, "The latest mail that answered, moved, withdrew or repeated it."]
    change_quote: Annotated[str, "The words with which that mail did so."]


@dataclass(frozen=True, slots=True)
class RequestStep:
    """A request, a promise, a meeting or an announced day, as one more mail has left it."""

    request_id: Annotated[str, "A hash of the first mail's sender, time and words. A move keeps it."]
    first_mail: Annotated[str, "The mail that first asked for it."]
    step: Annotated[int, "The step's place in the request's history, from 0."]
    communication_id: Annotated[str, "The mail that made this step."]
    copies: Annotated[tuple[str, ...], "That mail's other copies."]
    sent_at: Annotated[datetime, "When that mail was sent; in 1990 if it does not say."]
    change: Annotated[StepKind, "`asked`, `repeated`, `moved`, `answered` or `withdrawn`."]
    quote: Annotated[str, "The words with which the mail did so."]
    due: Annotated[date | None, "The day by which it is owed after this step."]
    is_urgent: Annotated[bool, "Whether it has been called urgent, or chased, so far."]
    is_sure: Annotated[bool, "Whether someone surely owes it."]
    standing: Annotated[Standing, "`own`, `watched`, `turned_down` or `ignored`."]
    kind: Annotated[ItemKind, "`request`, `promise`, `meeting`, `milestone` or `deadline`."]
    owed_by: Annotated[Party, "`me` if you owe it, or `other`."]
    title: Annotated[str, "Who it is with, the subject and what is asked, in one line."]
    subject: Annotated[str, "The first mail's subject."]
    party: Annotated[str, "The address of the person who asks it of you, or who owes it."]
    party_name: Annotated[str, "That person's name, if the mail gives it."] = ""
    outsider: Annotated[str, "The first person in it who is no colleague: an address, or else a name."] = ""
    outsider_name: Annotated[str, "That person's name, if the mail gives it."] = ""
    signed_company: Annotated[str, "The Company that the outsider's signature names."] = ""
    other_quotes: Annotated[tuple[str, ...], "The mail's other unsure words that it stands for."] = ()
    unclear_date: Annotated[str, "The words that say when, if they could not be turned into a day."] = ""
    starts_at: Annotated[datetime | None, "When a meeting starts, if its invitation says."] = None
    ends_at: Annotated[datetime | None, "When a meeting ends."] = None
    project_code: Annotated[str | None, "Its Project, if it has one."] = None
    matter_code: Annotated[str | None, "The Matter that its mail is linked to, if any."] = None
    task_ids: Annotated[tuple[int, ...], "The Tasks that were approved from it."] = ()
    milestone_ids: Annotated[tuple[int, ...], "The Milestones that were approved from it."] = ()
    sender: Annotated[str, "Who sent the first mail, unless you did."] = ""
    is_one_way: Annotated[bool, "Whether an outsider sent it, with no reply or other sign of business."] = (
        False
    )
    doubt: Annotated[
        Doubt | None, "`replied`, `passed`, `not_addressed`, `bulk` or `undated`, if that makes it unsure."
    ] = None
    doubted_from: Annotated[datetime | None, "When the doubt begins, if that is after the mail."] = None
    reply_mail: Annotated[str | None, "The reply that may have answered it."] = None
    reply_quote: Annotated[str, "That reply's words."] = ""


@dataclass(frozen=True)
class RoutingInput:
    """What the lake said about one mail when it was routed. A row that differs shows a changed thread."""

    communication_id: Annotated[str, "The mail."]
    thread_id: Annotated[str, "The mail's thread."]
    month: Annotated[str | None, "The partition of the mail's reading; null if no model has read it."]
    reading_digest: Annotated[int | None, "A hash of the reading."]
    has_topics: Annotated[bool | None, "Whether the reading found any business or request."]
    images: Annotated[tuple[str, ...] | None, "The hash of every image in the mail."]
    pictures: Annotated[tuple[str, ...] | None, "The images that may carry the message."]
    has_new_picture: Annotated[bool, "Whether no earlier mail had one of the pictures."]
    thread_digest: Annotated[int, "A hash of the mail's Thread Link and Project Hint."]


@dataclass(frozen=True, order=True)
class Arrival:
    sent_at: datetime
    communication_id: str


@dataclass(frozen=True)
class TargetOutline:
    """As much of a confirmed or proposed Matter as a search looks at."""

    key: Annotated[str, "A confirmed Matter's code, or the ID of a proposal's first mail with a number."]
    project_code: Annotated[str, "The Matter's Project."]
    matter_type: Annotated[str, "The Matter's type."]
    is_confirmed: Annotated[bool, "False if the Matter is only proposed."]
    words: Annotated[tuple[str, ...], "The words that tell it from the Project's other Matters."]
    numbers: Annotated[tuple[str, ...], "Its numbers of parts, lots and requests."]
    linked: Annotated[
        tuple[datetime, ...], "When its first and its last linked mail were sent, if it has any."
    ]
    arrivals: Annotated[tuple[Arrival, ...], "The undecided mail that was routed to it, in date order."]
    opens_at: Annotated[datetime | None, "No earlier mail can continue it. Null means no limit."]
    closes_at: Annotated[datetime | None, "No later mail can continue it, except by its thread."]
    threads: Annotated[tuple[str, ...], "The threads whose routing depends on it."]


@dataclass(frozen=True)
class Search:
    """A search for the Matter that a topic continues, made where the mail's thread does not tell."""

    thread_id: Annotated[str, "The mail's thread."]
    communication_id: Annotated[str, "The mail."]
    sent_at: Annotated[datetime, "When the mail was sent."]
    project_code: Annotated[str, "The Project whose Matters were searched."]
    matter_type: Annotated[str, "The topic's type."]
    is_internal: Annotated[bool, "Whether the user or a colleague sent the mail."]
    words: Annotated[tuple[str, ...], "The words of the subject and of the topic's title."]
    numbers: Annotated[tuple[str, ...], "Their numbers of parts, lots and requests."]
    best_score: Annotated[float | None, "How well the best Matter fitted; null if none did."] = None
    best_gap: Annotated[float | None, "The seconds between the mail and that Matter's mail."] = None


READINGS = Table("mail_readings", Reading)
MAIL_REQUESTS = Table("mail_requests", MailRequest)
REQUEST_STEPS = Table("request_steps", RequestStep)
ROUTING_INPUTS = Table("routing_inputs", RoutingInput)
ROUTING_TARGETS = Table("routing_targets", TargetOutline)
ROUTING_SEARCHES = Table("routing_searches", Search)
