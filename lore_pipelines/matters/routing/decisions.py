"""The Classification Decision for each mail: where it went, and why."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from lore_pipelines.matters import reasons
from lore_pipelines.matters.enums import CorrectionStatus, Outcome
from lore_pipelines.matters.routing.facts import Decided, Facts, Mail
from lore_pipelines.matters.routing.filters import NOT_BUSINESS, UNSURE, Dismissal
from lore_pipelines.matters.routing.proposals import Proposal
from lore_pipelines.matters.routing.questions import Question
from lore_pipelines.matters.routing.targets import Entry
from lore_pipelines.projects.records import Signal
from lore_pipelines.text.reasons import ALL_OF, SENTENCES, Reason, join


@dataclass(frozen=True, slots=True)
class Decision:
    communication_id: str
    outcome: Outcome
    project_code: str | None
    matter_type: str | None
    deadline: date | None
    confidence: float
    rationale: Reason
    evidence: str
    signals: str
    model_name: str
    prompt_version: int
    correction_status: CorrectionStatus
    change_set_id: int | None


@dataclass(frozen=True, slots=True)
class _Verdict:
    outcome: Outcome
    signal: str
    rationale: Reason
    status: CorrectionStatus = CorrectionStatus.UNREVIEWED
    change_set_id: int | None = None
    matter_type: str | None = None
    """That of the Matter that it goes to."""
    is_business: bool = True


def decide(
    facts: Facts,
    proposals: Mapping[int, Proposal],
    questions: Sequence[Question],
    dismissals: Mapping[str, Dismissal],
) -> Iterator[Decision]:
    """`proposals` are by the ID of their stored set."""
    proposed: defaultdict[str, list[tuple[int, Entry]]] = defaultdict(list)
    for set_id, proposal in proposals.items():
        for entry in proposal.entries:
            proposed[entry.mail.id].append((set_id, entry))
    asked = {mail.id: question for question in questions for mail in question.mail}
    for mail in facts.mail:
        if mail.id in proposed and mail.id not in facts.decided.links:
            set_id, entry = proposed[mail.id][0]
            rationale = join(dict.fromkeys(entry.rationale for _, entry in proposed[mail.id]), SENTENCES)
            matter_type = proposals[set_id].strand.matter_type
            verdict = _Verdict(
                Outcome.LINKED, entry.signal, rationale, change_set_id=set_id, matter_type=matter_type
            )
        elif question := asked.get(mail.id):
            signal = "visual_evidence" if mail.needs_eyes else question.status.value
            verdict = _Verdict(Outcome.INTAKE, signal, question.reason)
        elif recalled := _recall(mail, facts.decided):
            verdict = recalled
        else:
            dismissal = dismissals.get(mail.id, NOT_BUSINESS)
            verdict = _Verdict(
                Outcome.IRRELEVANT, dismissal.signal, dismissal.rationale, is_business=dismissal.is_business
            )
        yield _record(mail, verdict, facts.decided)


def _recall(mail: Mail, decided: Decided) -> _Verdict | None:
    settlement = decided.settlements.get(mail.id)
    set_id = settlement.change_set_id if settlement else None
    if codes := decided.links.get(mail.id):
        rationale = reasons.USER_LINKED(matters=join(codes, ALL_OF))
        matter_type = decided.matters[codes[0]].matter_type
        return _Verdict(
            Outcome.LINKED, "confirmed_link", rationale, CorrectionStatus.CONFIRMED, set_id, matter_type
        )
    if settlement:
        rationale = reasons.LINK_REJECTED() if set_id else reasons.ARCHIVED()
        return _Verdict(Outcome.IRRELEVANT, "turned_down", rationale, CorrectionStatus.REJECTED, set_id)
    return None


def _record(mail: Mail, verdict: _Verdict, decided: Decided) -> Decision:
    reading, signal = mail.reading, mail.hint.signal
    if not verdict.is_business:
        reading = replace(reading, topics=())
    is_corrected = mail.id in decided.edits or signal is Signal.CORRECTION
    by_project = signal or (Signal.THREAD if mail.project_code else None)
    if mail.id in decided.links:
        by_project = None
    # "Noted, thanks" shows no type of its own, so it has its Matter's.
    is_typed = reading.matter_type and (reading.confidence >= UNSURE or mail.id in decided.edits)
    return Decision(
        communication_id=mail.id,
        outcome=verdict.outcome,
        project_code=mail.project_code,
        matter_type=reading.matter_type if is_typed else verdict.matter_type or reading.matter_type,
        deadline=reading.deadline,
        confidence=reading.confidence,
        rationale=verdict.rationale,
        evidence=reading.topics[0].evidence if reading.topics else "",
        signals=f"project_{by_project} {verdict.signal}" if by_project else verdict.signal,
        model_name=reading.model_id,
        prompt_version=reading.task_version,
        correction_status=CorrectionStatus.CORRECTED if is_corrected else verdict.status,
        change_set_id=verdict.change_set_id,
    )
