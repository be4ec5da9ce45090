"""Tells mail that is written to a crowd, such as a circular, a newsletter or a sales pitch."""

from enum import Enum, auto

from lore_pipelines.matters.model.cues import count_cues, fold, has_cue
from lore_pipelines.matters.model.features import REPLY_PREFIX, has_code
from lore_pipelines.matters.model.schema import RECIPIENTS_LIMIT, MailToRead

_OPENING, _ENDING = 600, 600
_MANY_LINKS, _SHORT_NOTE = 4, 300


class Audience(Enum):
    PERSON = auto()
    CROWD = auto()
    PROSPECTS = auto()
    """The mail is a sales pitch."""


def find_audience(mail: MailToRead) -> Audience:
    """Weighs the signs in the addresses, the subject, and the start and end of the text."""
    opening = fold(f"{mail.subject}\n{mail.text[:_OPENING]}")
    text = f"{opening}\n{fold(mail.text[_OPENING:][-_ENDING:])}"
    sender, recipients = mail.sender.lower(), [each.lower() for each in mail.recipients]
    is_subscribed, pitches = has_cue("subscription", text), count_cues("pitch", text)
    # A buyer may praise its own firm, and write to many suppliers through a portal.
    if has_cue("procurement", opening) or has_code(mail):
        return Audience.CROWD if pitches + is_subscribed > 2 else Audience.PERSON
    is_reply = bool(REPLY_PREFIX.match(mail.subject))
    if pitches + is_subscribed >= 2 and not is_reply:
        return Audience.PROSPECTS
    strong = (
        is_subscribed,
        has_cue("crowd_greeting", opening),
        has_cue("crowd_sender", sender),
        any(has_cue("crowd_address", each) for each in recipients),
    )
    weak = (
        mail.automated or has_cue("role_sender", sender),
        len(recipients) >= RECIPIENTS_LIMIT or any(has_cue("list_address", each) for each in recipients),
        recipients in ([], [sender]) and len(mail.text) > _SHORT_NOTE,
        mail.text.count("http") >= _MANY_LINKS,
        pitches > 0,
    )
    signs = 2 * sum(strong) + sum(weak) + min(2, count_cues("announcement", text))
    is_personal = is_reply or has_cue("named_greeting", mail.text.lstrip()[:40])
    return Audience.CROWD if signs - is_personal >= 2 else Audience.PERSON
