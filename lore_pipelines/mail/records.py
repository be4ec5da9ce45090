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
    subject: Annotated[str, "The Subject header, decoded."]
    new_text: Annotated[str, "What the sender wrote, without quoted history or signature."]
    sent_on: Annotated[date | None, "The date in the sender's time zone, from which deadlines count."]
    quoted_text: Annotated[str, "Quoted history and signature."]
    text: Annotated[str, "All readable text, in its original order."]
    sender_name: Annotated[str, "The sender's name, as the From header gives it."]
    to: Annotated[tuple[Address, ...], "The address and name of each recipient in the To header."]
    cc: Annotated[tuple[Address, ...], "The address and name of each recipient in the Cc header."]
    message_id: Annotated[str | None, "The Message-ID header, without angle brackets."]
    in_reply_to: Annotated[tuple[str, ...], "The Message-IDs in the In-Reply-To header."]
    references: Annotated[tuple[str, ...], "The Message-IDs in the References header, oldest first."]
    thread_index: Annotated[str | None, "Outlook's Thread-Index, in hexadecimal."]
    conversation_ids: Annotated[tuple[str, ...], "Bichon's thread IDs."]
    automated: Annotated[bool, "Bulk mail, an auto-reply or a bounce."]
    list_id: Annotated[str | None, "The mailing list's ID, from the List-Id header."]


class FileRole(StrEnum):
    RAW = "raw"
    HTML = "html"
    ATTACHMENT = "attachment"
    INLINE = "inline"
    EXTRACTED_TEXT = "extracted_text"
    OUTLINE = "outline"
    """JSON that says where each page, sheet or file of an archive is in the extracted text."""


@dataclass(frozen=True, slots=True)
class FileReference:
    communication_id: Annotated[str, "The ID of the message that the file belongs to."]
    role: Annotated[FileRole, "One of raw, html, attachment, inline, extracted_text and outline."]
    position: Annotated[int, "The index among the message's parts. A derived file has its part's index."]
    filename: Annotated[str, "The file's name. It is empty if the message gives none."]
    content_type: Annotated[str, "The media type, detected from the content if possible."]
    size: Annotated[int, "The size in bytes."]
    sha256: Annotated[str, "The hash that identifies the Stored File."]
    derived_from: Annotated[str | None, "For a derived file, the hash of its original."] = None
    content_id: Annotated[str | None, "The ID by which the message's HTML refers to the part."] = None


@dataclass(frozen=True)
class FolderCount:
    """The number of distinct originals that one folder of a source has in one month."""

    source: Annotated[str, "The name of the source."]
    folder: Annotated[str, "The folder, as a mail client would name it."]
    month: Annotated[str, "The month in which the mail was sent, such as 2026-03."]
    originals: Annotated[int, "The number of distinct originals."]


@dataclass(frozen=True)
class ThreadClues:
    """The facts about one message from which its thread is worked out."""

    communication_id: Annotated[str, "The ID of the message."]
    sent_at: Annotated[datetime | None, "When the message was sent."]
    message_id: Annotated[str | None, "The Message-ID header, without angle brackets."]
    topic: Annotated[str, "The subject without reply prefixes and list tags."]
    is_reply: Annotated[bool, "Whether the subject has a reply prefix."]
    is_forward: Annotated[bool, "Whether the subject starts with a forward prefix."]
    ancestors: Annotated[tuple[str, ...], "Message-IDs from In-Reply-To and References, nearest first."]
    thread_index: Annotated[str | None, "Outlook's Thread-Index, in hexadecimal."]
    conversation_ids: Annotated[tuple[str, ...], "Bichon's thread IDs."]
    sender: Annotated[str, "The sender's address, in lower case."]
    recipients: Annotated[tuple[str, ...], "The addresses in the To and Cc headers, sorted."]
    list_id: Annotated[str | None, "The mailing list's ID, from the List-Id header."]
    calendar_uids: Annotated[tuple[str, ...], "The UIDs of the meetings in its calendar parts."] = ()
    copy_key: Annotated[str | None, "A hash of what is equal in copies with different Message-IDs."] = None
    link_keys: Annotated[
        tuple[int, ...], "A 32-bit hash of each ID and topic by which the message can be linked."
    ] = ()
    digest: Annotated[int, "A hash of the other columns, which shows when they change."] = 0


class LinkMethod(StrEnum):
    MANUAL = "manual"
    BICHON = "bichon"
    HEADERS = "headers"
    THREAD_INDEX = "thread_index"
    SUBJECT = "subject"
    CALENDAR = "calendar"
    COPY = "copy"
    """The parent is the same mail under another Message-ID."""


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

    communication_id: Annotated[str, "The ID of the message."]
    thread_id: Annotated[str, "The ID of the thread's first message. It changes if an earlier one arrives."]
    parent_id: Annotated[str | None, "The message that it answers, or its nearest archived ancestor."]
    method: Annotated[
        LinkMethod | None, "What linked it: manual, copy, bichon, headers, calendar, thread_index or subject."
    ]
    strength: Annotated[
        LinkStrength | None, "Whether the link is strong or weak. A thread's first message has none."
    ]
    drift: Annotated[Drift | None, "Why the link was downgraded."]
    sent_at: Annotated[datetime | None, "When the message was sent."]


FOLDER_COUNTS = Table("folder_months", FolderCount)
THREAD_CLUES = Table("thread_clues", ThreadClues, rows_per_group=1000)
COMMUNICATIONS = Table("communications", Communication, rows_per_group=500)
FILE_REFERENCES = Table("file_references", FileReference, rows_per_group=5000)
THREAD_MEMBERS = Table("thread_members", ThreadMember)
