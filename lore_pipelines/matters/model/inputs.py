"""The mail task's input. If any of its fields changes, the message is answered again."""

from dataclasses import dataclass
from datetime import date

QUOTED_LIMIT = 1_500
TEXT_LIMIT = 12_000


@dataclass(frozen=True)
class MailToRead:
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

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", self.text[:TEXT_LIMIT])
        object.__setattr__(self, "quoted", self.quoted[:QUOTED_LIMIT])


@dataclass(frozen=True)
class Lesson:
    """A message that the user has labelled, by a correction or by an approval."""

    mail: MailToRead
    labels: frozenset[str]
    """The labels that may be right. There are several if the message is only known to be relevant."""
    is_correction: bool
