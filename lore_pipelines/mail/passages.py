"""The passages of a mail: text outside the sender's own note, in which a request may stand."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum


class FoundIn(StrEnum):
    BODY = "body"
    ATTACHMENT = "attachment"
    PICTURE = "picture"
    FORWARDED = "forwarded"
    INLINE = "inline"
    INVITATION = "invitation"


@dataclass(frozen=True)
class Passage:
    """A page of an attachment, the text in a picture, a forwarded mail, or an answer typed into a quote."""

    found_in: FoundIn
    text: str
    written_on: date | None
    """The day from which its dates count. A forwarded mail has its own."""
    author: str = ""
    """Who wrote a forwarded mail."""
    filename: str = ""
    page: int | None = None
