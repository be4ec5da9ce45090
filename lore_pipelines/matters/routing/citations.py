"""Words a reason that cites who wrote a mail, and when."""

from lore_pipelines.matters import reasons
from lore_pipelines.matters.routing.facts import Mail
from lore_pipelines.text.reasons import Reason


def cite_mail(wordings: reasons.MailWordings, mail: Mail) -> Reason:
    sender, day = mail.reading.sender, mail.reading.sent_on
    if mail.is_own:
        return wordings.by_user(day=day) if day else wordings.by_user_undated()
    return wordings.by_sender(sender=sender, day=day) if day else wordings.by_sender_undated(sender=sender)


def cite_request(mail: Mail) -> Reason:
    sender, day = mail.reading.sender, mail.reading.sent_on
    return reasons.REQUESTED(sender=sender, day=day) if day else reasons.REQUESTED_UNDATED(sender=sender)
