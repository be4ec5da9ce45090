"""What a model is shown of one message. A change to any of it makes the message be read again."""

from dataclasses import dataclass
from datetime import date

QUOTED_LIMIT = 1_500
TEXT_LIMIT = 12_000


@dataclass(frozen=True)
class MailToRead:
    subject: str
    sender: str
    sent_on: date | None
    """The day on the sender's own calendar. Without it, "by Friday" names no date."""
    text: str
    """What the sender wrote, without quoted history or signature. Cut to `TEXT_LIMIT` characters."""
    quoted: str = ""
    """The history below it: context, never evidence. Cut to `QUOTED_LIMIT` characters."""
    attachments: tuple[str, ...] = ()
    """File names."""
    automated: bool = False
    """Whether headers mark it as bulk mail, an auto-reply or a bounce."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", self.text[:TEXT_LIMIT])
        object.__setattr__(self, "quoted", self.quoted[:QUOTED_LIMIT])


@dataclass(frozen=True)
class Lesson:
    """What a person's decision shows about one message."""

    mail: MailToRead
    labels: frozenset[str]
    """Those that are right. There are several if it is only known to be relevant."""
    is_correction: bool
