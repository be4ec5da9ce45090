"""Builds each mail's Classification Decision, which says where the mail went and why."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from lore_pipelines.matters import reasons
from lore_pipelines.matters.enums import CorrectionStatus, Outcome
from lore_pipelines.matters.routing.facts import Facts, Mail, Snapshot
from lore_pipelines.matters.routing.filters import LOW_CONFIDENCE, NOT_BUSINESS, Dismissal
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
class _Result:
    outcome: Outcome
    signal: str
    rationale: Reason
    status: CorrectionStatus = CorrectionStatus.UNREVIEWED
    change_set_id: int | None = None
    matter_type: str | None = None
    """The type of the Matter that the mail goes to."""


def list_decisions(
    facts: Facts,
    proposals: Mapping[int, Proposal],
    questions: Sequence[Question],
    dismissals: Mapping[str, Dismissal],
) -> Iterator[Decision]:
    """Yields a decision for each mail. `proposals` is keyed by the ID of each stored change set."""
    proposed: defaultdict[str, list[tuple[int, Entry]]] = defaultdict(list)
    for set_id, proposal in proposals.items():
        for entry in proposal.entries:
            proposed[entry.mail.id].append((set_id, entry))
    asked = {mail.id: question for question in questions for mail in question.mail}
    for mail in facts.mail:
        if mail.id in proposed and mail.id not in facts.snapshot.links:
            set_id, entry = proposed[mail.id][0]
            rationale = join(dict.fromkeys(entry.rationale for _, entry in proposed[mail.id]), SENTENCES)
            matter_type = proposals[set_id].target.matter_type
            result = _Result(
                Outcome.LINKED, entry.signal, rationale, change_set_id=set_id, matter_type=matter_type
            )
        elif question := asked.get(mail.id):
            signal = "visual_evidence" if mail.needs_viewing else question.status.value
            result = _Result(Outcome.INTAKE, signal, question.reason)
        elif earlier := _find_earlier_decision(mail, facts.snapshot):
            result = earlier
        elif mail.id in facts.snapshot.declined and mail.id not in dismissals:
            result = _Result(Outcome.IRRELEVANT, "turned_down", reasons.LINK_REJECTED())
        else:
            dismissal = dismissals.get(mail.id, NOT_BUSINESS)
            result = _Result(Outcome.IRRELEVANT, dismissal.signal, dismissal.rationale)
            if not dismissal.is_business:
                mail = replace(mail, reading=replace(mail.reading, topics=()))
        yield _to_decision(mail, result, facts.snapshot)


def _find_earlier_decision(mail: Mail, snapshot: Snapshot) -> _Result | None:
    settlement = snapshot.settlements.get(mail.id)
    set_id = settlement.change_set_id if settlement else None
    if codes := snapshot.links.get(mail.id):
        rationale = reasons.USER_LINKED(matters=join(codes, ALL_OF))
        matter_type = snapshot.matters[codes[0]].matter_type
        return _Result(
            Outcome.LINKED, "confirmed_link", rationale, CorrectionStatus.CONFIRMED, set_id, matter_type
        )
    if settlement:
        rationale = reasons.LINK_REJECTED() if set_id else reasons.ARCHIVED()
        return _Result(Outcome.IRRELEVANT, "turned_down", rationale, CorrectionStatus.REJECTED, set_id)
    return None


def _to_decision(mail: Mail, result: _Result, snapshot: Snapshot) -> Decision:
    reading, signal = mail.reading, mail.hint.signal
    is_corrected = mail.id in snapshot.edits or signal is Signal.CORRECTION
    by_project = signal or (Signal.THREAD if mail.project_code else None)
    if mail.id in snapshot.links:
        by_project = None
    # A reply such as "Noted, thanks" has no clear type of its own, so it takes its Matter's type.
    is_typed = reading.matter_type and (reading.confidence >= LOW_CONFIDENCE or mail.id in snapshot.edits)
    return Decision(
        communication_id=mail.id,
        outcome=result.outcome,
        project_code=mail.project_code,
        matter_type=reading.matter_type if is_typed else result.matter_type or reading.matter_type,
        deadline=reading.deadline,
        confidence=reading.confidence,
        rationale=result.rationale,
        evidence=reading.topics[0].evidence if reading.topics else "",
        signals=f"project_{by_project} {result.signal}" if by_project else result.signal,
        model_name=reading.model_id,
        prompt_version=reading.task_version,
        correction_status=CorrectionStatus.CORRECTED if is_corrected else result.status,
        change_set_id=result.change_set_id,
    )
