"""The in-memory types for a message, from its raw bytes in a source to its parsed form."""

from dataclasses import dataclass
from datetime import datetime


class UnreadableMessageError(Exception):
    """The bytes cannot be parsed as a message, or exceed a limit. The error's text says why."""


@dataclass(frozen=True)
class Address:
    address: str
    """The address, in lower case."""
    name: str = ""


@dataclass(frozen=True)
class Part:
    """An attachment, an inline image or a nested message."""

    filename: str
    content_type: str
    """The type detected from the content if possible, and otherwise the declared type."""
    content: bytes
    inline: bool = False
    content_id: str | None = None
    container: int | None = None
    """The index in `Message.parts` of the nested message or winmail.dat that contained this part."""
    charset: str | None = None
    """The declared charset, for a text part."""


@dataclass(frozen=True)
class Message:
    id: str
    """The Communication's ID, which does not depend on transport headers, line ends or the source."""
    message_id: str | None
    """The Message-ID without angle brackets. `in_reply_to` and `references` have none either."""
    date: datetime | None
    """The Date header in the sender's own offset, if it is usable."""
    sender: Address
    to: tuple[Address, ...]
    cc: tuple[Address, ...]
    subject: str
    text: str
    """All readable text, including quoted history."""
    new_text: str
    """What the sender wrote, without quoted history or signature."""
    quoted_text: str
    """The part of `text` that is not in `new_text`."""
    html: str | None
    parts: tuple[Part, ...]
    in_reply_to: tuple[str, ...]
    references: tuple[str, ...]
    thread_index: bytes | None
    """Outlook's Thread-Index header, decoded."""
    automated: bool
    """Whether headers mark it as bulk mail, an auto-reply or a bounce."""
    list_id: str | None
    bichon_thread_id: str | None
    """Bichon's thread ID, from the header that its mbox export adds."""
    warnings: tuple[str, ...] = ()
    """A description of each part that was damaged or exceeded a limit."""
    bcc: tuple[Address, ...] = ()


@dataclass(frozen=True)
class Original:
    """One message's unchanged bytes, and where in the source they were found."""

    folder: str
    location: str
    """A path, `path#3` or `folder/validity/uid`. It is unique in the source and stable between syncs."""
    content: bytes
    envelope_date: datetime | None = None
    """The date from the mbox `From ` line or the server. It is never the time of import."""
    conversation_id: str | None = None
    """Bichon's thread ID."""


@dataclass(frozen=True)
class ReadFailure:
    """A file, folder or message in a source that could not be fetched or split into messages."""

    location: str
    reason: str
    retry: bool = False
    """Whether reading again may succeed although the source is unchanged, as after installing readpst."""
    content: bytes = b""
    """The bytes of a file whose name marks it as a message, which are kept although they are unreadable."""


SourceItem = Original | ReadFailure
