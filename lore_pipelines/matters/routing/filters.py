"""The filters that keep a mail from making work."""

from dataclasses import dataclass

from lore_pipelines.matters import reasons
from lore_pipelines.matters.enums import RequestKind, RequestState
from lore_pipelines.matters.model.cues import fold
from lore_pipelines.matters.requests.phrases import has_phrase
from lore_pipelines.matters.routing.facts import Facts, Mail
from lore_pipelines.projects.records import Responsibility
from lore_pipelines.text.reasons import Reason

LOW_CONFIDENCE, HIGH_CONFIDENCE = 0.5, 0.7
"""A reading below the low confidence goes to Intake. One at the high confidence may outweigh its thread."""


@dataclass(frozen=True)
class Dismissal:
    signal: str
    rationale: Reason
    is_business: bool = True
    """If true, the mail's decision keeps the type and the deadline that were read."""


_CERTAIN = 0.95
NOT_BUSINESS = Dismissal("reading", reasons.NOT_BUSINESS(), is_business=False)
CALLED_OFF = Dismissal("called_off", reasons.CALLED_OFF())
NO_DATE = Dismissal("active_since", reasons.NO_DATE())
_AUTOMATED = Dismissal("automated", reasons.AUTOMATED(), is_business=False)


def filter_mail(mail: Mail, facts: Facts) -> Dismissal | None:
    """Returns the reason to dismiss a mail even if its thread has a Matter, or None to keep it."""
    if mail.marked_relevant:
        return None
    reading, since = mail.reading, facts.config.active_since
    if (edit := facts.snapshot.edits.get(mail.id)) and edit.relevant is False:
        return Dismissal("correction", reasons.MARKED_IRRELEVANT())
    if reading.sender in facts.snapshot.ignored_senders and mail.id not in facts.snapshot.edits:
        return Dismissal("rule", reasons.IGNORED_SENDER(sender=reading.sender), is_business=False)
    if since and not reading.sent_at:
        return NO_DATE
    if since and mail.day < since:
        return Dismissal("active_since", reasons.TOO_OLD(day=since))
    if reading.automated and not reading.relevant:
        return _AUTOMATED
    return None


def filter_unthreaded(mail: Mail, facts: Facts, is_rejected: bool) -> Dismissal | None:
    """Returns the reason to dismiss a mail whose thread has no Matter, or None to keep it."""
    if mail.marked_relevant:
        return None
    reading = mail.reading
    projects = (mail.project_code,) if mail.project_code else mail.hint.ambiguous_codes
    is_named = projects or mail.hint.unknown_codes
    # Automated mail from a customer's portal names a Project or reads as certain. An advertisement does not.
    is_certain = reading.confidence >= _CERTAIN and not reading.from_list
    if reading.automated and not (is_named or is_certain or any(each.due for each in mail.owed)):
        return _AUTOMATED
    # An unsure "irrelevant" in a Project is kept, as a missed complaint costs more than a needless question.
    is_doubtful = projects and reading.confidence < (LOW_CONFIDENCE if mail.is_own else HIGH_CONFIDENCE)
    is_revived = is_rejected and _needs_attention(mail)
    if not (reading.relevant or mail.needs_viewing or is_doubtful or is_revived):
        return NOT_BUSINESS
    if is_rejected and not is_revived:
        return Dismissal("turned_down", reasons.THREAD_REJECTED())
    if projects and facts.active.isdisjoint(projects) and not mail.asks_user:
        project = facts.snapshot.projects[projects[0]]
        if project.responsibility is Responsibility.OBSERVED:
            return Dismissal("observed", reasons.OBSERVED(project=project.code))
        return Dismissal("not_delegated", reasons.NOT_DELEGATED(project=project.code))
    return None


def filter_new_matter(mail: Mail, facts: Facts) -> Dismissal | None:
    """Returns the reason why a mail starts no Matter, if nothing is left of what it asked of the user."""
    mine = [each for each in mail.requests if each.is_mine]
    if mail.marked_relevant:
        return None
    if not mine:
        return CALLED_OFF if any(each.event for each in mail.reading.remarks) else None
    left = [each for each in mine if (mail.id, each.quote) not in facts.snapshot.disowned]
    if not left:
        return Dismissal("not_mine", reasons.NOT_MINE())
    is_off = (
        e.reading.kind is RequestKind.MEETING and e.latest.state is RequestState.WITHDRAWN for e in left
    )
    return CALLED_OFF if all(is_off) else None


def is_only_copied(mail: Mail, facts: Facts) -> bool:
    """Tells whether the user is in Cc, and all that the mail surely asks is asked of others."""
    sure = [each for each in mail.requests if each.reading.is_sure]
    is_copied = not mail.is_own and set(facts.config.addresses).isdisjoint(mail.reading.to)
    return is_copied and bool(sure) and not (mail.marked_relevant or any(each.is_mine for each in sure))


def _needs_attention(mail: Mail) -> bool:
    """Tells whether somebody else's mail names a date, asks for something or reports trouble."""
    reading = mail.reading
    if mail.is_own:
        return False
    if reading.deadline or mail.needs_viewing or mail.owed or reading.asks_recipient:
        return True
    if any(topic.matter_type == "quality_issue" for topic in reading.topics):
        return True
    quotes = [each.quote for each in reading.requests] + [each.quote for each in reading.remarks]
    said = (reading.summary, *(topic.evidence for topic in reading.topics), *quotes)
    # A reply repeats the subject, so trouble that is named there is no news.
    return any(has_phrase("trouble", fold(each)) for each in said if each.rstrip("…") not in reading.subject)
