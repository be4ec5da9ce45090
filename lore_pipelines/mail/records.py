"""The records and lake tables for mail and threads."""

from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum
from typing import Annotated

from lore_pipelines.mail.message import Address
from lore_pipelines.storage.lake_table import Table


@dataclass(frozen=True)
class Communication:
    id: Annotated[str, "A hash of the message's content, the same wherever it came from."]
    sent_at: Annotated[datetime | None, "The Date header, else Received, else the envelope."]
    sender: Annotated[str, "The address, in lower case."]
    subject: str
    new_text: Annotated[str, "What the sender wrote, without quoted history or signature."]
    sent_on: Annotated[date | None, "The date in the sender's time zone, from which deadlines count."]
    quoted_text: Annotated[str, "Quoted history and signature."]
    text: Annotated[str, "All readable text, in its original order."]
    sender_name: str
    to: tuple[Address, ...]
    cc: tuple[Address, ...]
    message_id: str | None
    in_reply_to: tuple[str, ...]
    references: tuple[str, ...]
    thread_index: Annotated[str | None, "Outlook's Thread-Index, in hexadecimal."]
    conversation_ids: Annotated[tuple[str, ...], "Bichon's thread IDs."]
    automated: Annotated[bool, "Bulk mail, an auto-reply or a bounce."]
    list_id: str | None


class FileRole(StrEnum):
    RAW = "raw"
    HTML = "html"
    ATTACHMENT = "attachment"
    INLINE = "inline"
    EXTRACTED_TEXT = "extracted_text"


@dataclass(frozen=True)
class FileReference:
    communication_id: str
    role: FileRole
    position: Annotated[int, "The index among the message's parts. Extracted text has its part's index."]
    filename: str
    content_type: str
    size: int
    sha256: Annotated[str, "The hash that identifies the Stored File."]
    derived_from: Annotated[str | None, "For a derived file, the hash of its original."] = None
    content_id: str | None = None


@dataclass(frozen=True)
class FolderCount:
    """The number of distinct originals that one folder of a source has in one month."""

    source: str
    folder: str
    month: str
    originals: int


@dataclass(frozen=True)
class ThreadClues:
    """The facts about one message from which its thread is worked out."""

    communication_id: str
    sent_at: datetime | None
    message_id: str | None
    topic: Annotated[str, "The subject without reply prefixes and list tags."]
    is_reply: Annotated[bool, "Whether the subject has a reply prefix."]
    is_forward: bool
    ancestors: Annotated[tuple[str, ...], "Message-IDs from In-Reply-To and References, nearest first."]
    thread_index: str | None
    conversation_ids: tuple[str, ...]
    sender: str
    recipients: tuple[str, ...]
    list_id: str | None


class LinkMethod(StrEnum):
    MANUAL = "manual"
    BICHON = "bichon"
    HEADERS = "headers"
    THREAD_INDEX = "thread_index"
    SUBJECT = "subject"


class LinkStrength(StrEnum):
    STRONG = "strong"
    WEAK = "weak"


class Drift(StrEnum):
    """A sign that a thread has changed topic, which makes a link weak."""

    NEW_PROJECT_CODE = "new_project_code"
    LONG_GAP = "long_gap"
    SPLIT = "split"


@dataclass(frozen=True)
class ThreadMember:
    """A Communication's thread, and its Thread Link to an earlier message there."""

    communication_id: str
    thread_id: Annotated[str, "The ID of the thread's first message. It changes if an earlier one arrives."]
    parent_id: Annotated[str | None, "The message that it answers, or its nearest archived ancestor."]
    method: LinkMethod | None
    strength: LinkStrength | None
    drift: Annotated[Drift | None, "Why the link was downgraded."]
    sent_at: datetime | None


FOLDER_COUNTS = Table("folder_months", FolderCount)
THREAD_CLUES = Table("thread_clues", ThreadClues)
COMMUNICATIONS = Table("communications", Communication)
FILE_REFERENCES = Table("file_references", FileReference)
THREAD_MEMBERS = Table("thread_members", ThreadMember)
