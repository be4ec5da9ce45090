"""Tells mail that is written to a crowd, such as a circular, a newsletter or a sales pitch."""

from dataclasses import replace
from enum import Enum, auto

from lore_pipelines.llm.linear import LinearModel
from lore_pipelines.mail.passages import FoundIn
from lore_pipelines.matters.model.circular_features import extract_circular_features
from lore_pipelines.matters.model.context import is_about_business
from lore_pipelines.matters.model.cues import count_cues, fold, has_cue, is_request
from lore_pipelines.matters.model.features import REPLY_PREFIX, has_code
from lore_pipelines.matters.model.schema import RECIPIENTS_LIMIT, MailToRead

CIRCULAR, PERSONAL = "circular", "personal"

_OPENING, _ENDING = 600, 600
_MANY_LINKS, _SHORT_NOTE, _COVER_NOTE = 4, 300, 100
_LIKELY, _POSSIBLE = 0.75, 0.5


class Audience(Enum):
    PERSON = auto()
    UNCLEAR = auto()
    """The mail reads like a notice, but not enough to be called a circular."""
    CROWD = auto()
    PROSPECTS = auto()
    """The mail is a sales pitch."""

    @property
    def is_circular(self) -> bool:
        return self in (Audience.CROWD, Audience.PROSPECTS)


def find_audience(mail: MailToRead, model: LinearModel) -> Audience:
    """Plain signs decide first, and the model judges the mail that they leave open."""
    if audience := _weigh_signs(mail):
        return audience
    return rate_audience(unwrap_forward(mail), model)


def rate_audience(mail: MailToRead, model: LinearModel) -> Audience:
    """The model has seen no Chinese circular, and has too little to go on in a short note to nobody."""
    is_bare = not mail.recipients and len(mail.text) <= _SHORT_NOTE
    if is_bare or has_cue("chinese", mail.text[:_OPENING]):
        return Audience.PERSON
    chance = model.predict(extract_circular_features(mail))[CIRCULAR]
    if chance < _POSSIBLE or is_about_business(mail.subject, mail.text):
        return Audience.PERSON
    return Audience.CROWD if chance >= _LIKELY else Audience.UNCLEAR


def unwrap_forward(mail: MailToRead) -> MailToRead:
    """Puts the forwarded text in the place of a cover note that asks nothing."""
    forwarded = next((each for each in mail.passages if each.found_in is FoundIn.FORWARDED), None)
    if not forwarded or len(mail.text) > _COVER_NOTE or "?" in mail.text or is_request(fold(mail.text)):
        return mail
    return replace(mail, text=forwarded.text, quoted="")


def _weigh_signs(mail: MailToRead) -> Audience | None:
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
    if signs - is_personal < 2:
        return None
    # A portal's notice about an order has several of the weak signs.
    is_note = not any(strong) and not pitches and len(mail.text) <= _SHORT_NOTE
    is_work = is_note and is_about_business(mail.subject, mail.text)
    return Audience.PERSON if is_work else Audience.CROWD
