"""Rates how soon a Review Item needs attention."""

from collections.abc import Iterable, Sequence
from datetime import date

from lore_pipelines.matters.enums import ReviewPriority
from lore_pipelines.matters.routing.facts import Mail

_SOON_DAYS = 3


def rate_urgency(mails: Sequence[Mail], deadline: date | None) -> ReviewPriority:
    """Returns high or normal. Days count from the latest mail, so that an item does not change overnight."""
    last = max(mail.reading.sent_on or mail.sent_at.date() for mail in mails)
    owed = [request for mail in mails for request in mail.owed]
    is_soon = deadline is not None and 0 <= (deadline - last).days <= _SOON_DAYS
    is_pressing = any(each.is_urgent or (each.due and (each.due - last).days <= _SOON_DAYS) for each in owed)
    return ReviewPriority.HIGH if is_soon or is_pressing else ReviewPriority.NORMAL


def is_immediate(mails: Iterable[Mail]) -> bool:
    """Tells whether the user owes something on the day that it was asked, or urgently with no date."""
    return any(
        each.due == mail.reading.sent_on if each.due else each.is_urgent
        for mail in mails
        for each in mail.owed
    )
