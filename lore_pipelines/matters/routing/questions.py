"""Turns the mail that could not be placed into Intake's questions, one for each thread."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from lore_pipelines.matters import reasons
from lore_pipelines.matters.enums import IntakeStatus, ReviewPriority, ReviewType
from lore_pipelines.matters.routing.deadlines import GivenDeadline, find_given_for_mail
from lore_pipelines.matters.routing.facts import Facts, Mail
from lore_pipelines.matters.routing.filters import LOW_CONFIDENCE
from lore_pipelines.matters.routing.priority import rate_urgency
from lore_pipelines.matters.routing.router import UnplacedMail
from lore_pipelines.matters.routing.titles import title_mail
from lore_pipelines.text.codes import to_key
from lore_pipelines.text.reasons import ONE_OF, Reason, join


@dataclass(frozen=True)
class Question:
    status: IntakeStatus
    review_type: ReviewType | None
    """The type of its Review Item, or None for Intake only, if nothing shows that it concerns the user."""
    reason: Reason
    mail: Sequence[Mail]
    projects: Sequence[str]
    matters: Sequence[str]
    given: GivenDeadline | None
    title: str

    @property
    def deadline(self) -> date | None:
        """The earliest date that the user still owes, or else the latest mail's date that is no request's.

        A date that a person has given overrules the mail that was there at the time.
        """
        given = self.given
        newer = [mail for mail in self.mail if not given or mail.sent_at > given.holds_until]
        if owed := [each.due for mail in newer for each in mail.owed if each.due]:
            return min(owed)
        asked = {each.due for mail in self.mail for each in mail.requests if each.reading.is_sure}
        days = (mail.reading.deadline for mail in reversed(newer))
        return next((day for day in days if day and day not in asked), given.edit.day if given else None)

    @property
    def priority(self) -> ReviewPriority:
        if any(
            mail.reading.matter_type == "quality_issue" for mail in self.mail if mail.asks_user or mail.owed
        ):
            return ReviewPriority.HIGH
        is_work = self.deadline or any(
            mail.asks_user or mail.owed or mail.needs_viewing for mail in self.mail
        )
        return rate_urgency(self.mail, self.deadline) if is_work else ReviewPriority.LOW


def list_questions(unplaced: Iterable[UnplacedMail], facts: Facts) -> list[Question]:
    threads = defaultdict(list)
    for each in unplaced:
        threads[each.mail.thread, each.mail.project_code, each.mail.hint.ambiguous_codes].append(each)
    return [_build_question(group, facts) for group in threads.values()]


def _build_question(unplaced: Sequence[UnplacedMail], facts: Facts) -> Question:
    mail = [each.mail for each in unplaced]
    matters = list(dict.fromkeys(code for each in unplaced for code in each.matters))
    status, review_type, reason = _classify_question(mail, matters, facts)
    if any(each.needs_viewing for each in mail) and review_type is not ReviewType.AMBIGUOUS_PROJECT:
        review_type = ReviewType.VISUAL_REVIEW
        reason = reasons.PICTURES()
    # If the mail names an unknown code, suggesting similar Projects would only mislead.
    is_named = any(each.hint.unknown_codes for each in mail)
    likely = () if is_named else (candidate.code for each in mail for candidate in each.hint.candidates)
    projects = list(dict.fromkeys((*mail[0].hint.ambiguous_codes, *likely)))
    given = find_given_for_mail(mail, facts.snapshot)
    title = title_mail(mail[0], facts.snapshot.projects.get(mail[0].project_code or ""))
    return Question(
        status, review_type, reason, mail, [] if mail[0].project_code else projects, matters, given, title
    )


def _classify_question(
    mail: Sequence[Mail], matters: Sequence[str], facts: Facts
) -> tuple[IntakeStatus, ReviewType | None, Reason]:
    if mail[0].project_code:
        reason = reasons.SEVERAL_MATTERS(matters=join(matters, ONE_OF)) if matters else reasons.UNCLEAR()
        return IntakeStatus.NEEDS_MATTER, ReviewType.NEEDS_MATTER, reason
    if several := mail[0].hint.ambiguous_codes:
        reason = reasons.SEVERAL_PROJECTS(codes=", ".join(several))
        return IntakeStatus.NEEDS_PROJECT, ReviewType.AMBIGUOUS_PROJECT, reason
    codes = sorted({code for each in mail for code in each.hint.unknown_codes})
    if logged := [code for code in codes if to_key(code) in facts.candidates]:
        reason = reasons.IN_WORK_LOG(codes=", ".join(logged))
        return IntakeStatus.NEEDS_RESPONSIBILITY, ReviewType.NEEDS_MATTER, reason
    if codes:
        reason = reasons.UNKNOWN_PROJECT(codes=", ".join(codes))
        return IntakeStatus.NEEDS_PROJECT, ReviewType.NEEDS_MATTER, reason
    is_asked = any(each.asks_user and each.reading.confidence >= LOW_CONFIDENCE for each in mail)
    is_pressing = any(request.due or request.is_urgent for each in mail for request in each.owed)
    is_mine = is_asked or is_pressing or any(each.marked_relevant for each in mail)
    return IntakeStatus.NEEDS_PROJECT, ReviewType.NEEDS_MATTER if is_mine else None, reasons.NO_PROJECT()
