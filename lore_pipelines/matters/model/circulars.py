"""Tells mail that is written to a crowd, such as a circular, a newsletter or a sales pitch."""

from enum import Enum, auto

from lore_pipelines.matters.model.cues import count_cues, fold, has_cue
from lore_pipelines.matters.model.features import REPLY_PREFIX
from lore_pipelines.matters.model.schema import RECIPIENTS_LIMIT, MailToRead

_OPENING, _ENDING = 600, 600
_MANY_LINKS = 4


class Audience(Enum):
    PERSON = auto()
    CROWD = auto()
    PROSPECTS = auto()
    """The mail is a sales pitch."""


def find_audience(mail: MailToRead) -> Audience:
    """Weighs the signs in the addresses, the subject, and the start and end of the text."""
    opening = fold(f"{mail.subject}\n{mail.text[:_OPENING]}")
    text = f"{opening}\n{fold(mail.text[_OPENING:][-_ENDING:])}"
    sender = mail.sender.lower()
    is_reply = bool(REPLY_PREFIX.match(mail.subject))
    is_subscribed = has_cue("subscription", text)
    pitches = count_cues("pitch", text)
    if pitches + is_subscribed >= 2 + is_reply:
        return Audience.PROSPECTS
    signs = (
        2 * is_subscribed
        + 2 * has_cue("crowd_greeting", opening)
        + 2 * any(has_cue("crowd_address", each.lower()) for each in mail.recipients)
        + has_cue("crowd_sender", sender)
        + 2 * (mail.automated or has_cue("robot_sender", sender))
        + (len(mail.recipients) >= RECIPIENTS_LIMIT)
        + (mail.text.count("http") >= _MANY_LINKS)
        + min(2, count_cues("announcement", text))
        + pitches
        - is_reply
    )
    return Audience.CROWD if signs >= 2 and not has_cue("procurement", opening) else Audience.PERSON
