"""The reasons for which a mail makes no work."""

from dataclasses import dataclass

from lore_pipelines.matters import reasons
from lore_pipelines.matters.routing.facts import Facts, Mail
from lore_pipelines.projects.project import Responsibility
from lore_pipelines.text.reasons import Reason

UNSURE, SURE = 0.5, 0.7
"""Below the first, a reading goes to Intake. From the second, it may outweigh a thread."""


@dataclass(frozen=True)
class Dismissal:
    signal: str
    rationale: Reason
    is_business: bool = True
    """If so, it keeps the type and the deadline that were read, though it makes no work."""


_BEYOND_DOUBT = 0.95
NOT_BUSINESS = Dismissal("reading", reasons.NOT_BUSINESS(), is_business=False)
_AUTOMATED = Dismissal("automated", reasons.AUTOMATED(), is_business=False)


def screen(mail: Mail, facts: Facts) -> Dismissal | None:
    """What keeps a mail out even of its own thread's Matter."""
    if mail.is_vouched:
        return None
    reading, since = mail.reading, facts.config.active_since
    if (edit := facts.decided.edits.get(mail.id)) and edit.relevant is False:
        return Dismissal("correction", reasons.MARKED_IRRELEVANT())
    if reading.sender in facts.decided.ignored_senders and mail.id not in facts.decided.edits:
        return Dismissal("rule", reasons.IGNORED_SENDER(sender=reading.sender), is_business=False)
    if since and (reading.sent_on or mail.sent_at.date()) < since:
        return Dismissal("active_since", reasons.TOO_OLD(day=since))
    if reading.automated and not reading.relevant:
        return _AUTOMATED
    return None


def screen_loose(mail: Mail, facts: Facts, is_turned_down: bool) -> Dismissal | None:
    """What keeps out a mail that no thread ties to a Matter."""
    if mail.is_vouched:
        return None
    reading = mail.reading
    projects = (mail.project_code,) if mail.project_code else mail.hint.ambiguous_codes
    is_named = projects or mail.hint.unknown_codes
    # A customer's portal names a Project or leaves no doubt; an advertisement only sounds like business.
    is_plain = reading.confidence >= _BEYOND_DOUBT and not reading.from_list
    if reading.automated and not (is_named or is_plain):
        return _AUTOMATED
    # A missed complaint costs more than a needless question.
    is_doubtful = projects and reading.confidence < (UNSURE if mail.is_own else SURE)
    if not (reading.relevant or mail.needs_eyes or is_doubtful):
        return NOT_BUSINESS
    if is_turned_down and (mail.is_own or not (reading.deadline or mail.needs_eyes)):
        return Dismissal("turned_down", reasons.THREAD_REJECTED())
    if projects and facts.active.isdisjoint(projects) and not mail.asks_user:
        project = facts.decided.projects[projects[0]]
        if project.responsibility is Responsibility.OBSERVED:
            return Dismissal("observed", reasons.OBSERVED(project=project.code))
        return Dismissal("not_delegated", reasons.NOT_DELEGATED(project=project.code))
    return None
