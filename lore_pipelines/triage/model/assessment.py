"""Builds the local solver's answer for a submission, once the probabilities of its types are known."""

from collections.abc import Mapping

from lore_pipelines.tracker.records import EntityType
from lore_pipelines.triage.cues import Cues
from lore_pipelines.triage.enums import Actionability, Claim
from lore_pipelines.triage.model import issues
from lore_pipelines.triage.model.merge_requests import summarise_change
from lore_pipelines.triage.model.passages import Passages, Sentence, find_first
from lore_pipelines.triage.model.schema import IntentReading, Quotation, Submission, TypeProbabilities


def assess(
    submission: Submission, passages: Passages, cues: Cues, probabilities: TypeProbabilities
) -> IntentReading:
    """Takes the likeliest type, and fills in the rest of the answer from the submission's cues."""
    item_type = max(probabilities, key=probabilities.__getitem__)
    need = issues.find_need(passages, item_type)
    severity, severity_evidence = issues.assess_severity(passages, item_type)
    tone, tone_evidence = issues.assess_tone(passages)
    answer = IntentReading(
        item_type=item_type,
        confidence=round(min(probabilities[item_type], 1), 3),
        need=need.quote,
        severity=severity,
        tone=tone,
        evidence=_cite(
            {
                Claim.TYPE: find_first(passages.opening, item_type) or passages.title,
                Claim.NEED: need,
                Claim.SEVERITY: severity_evidence,
                Claim.TONE: tone_evidence,
            }
        ),
    )
    if submission.entity_type is EntityType.MR:
        return _add_change(answer, submission, passages, cues)
    readiness = issues.assess_readiness(submission, passages, item_type)
    attempt = issues.find_attempted_solution(passages, item_type)
    cited = _cite({Claim.ACTIONABILITY: readiness.sentence, Claim.ATTEMPTED_SOLUTION: attempt})
    return answer.model_copy(
        update={
            "actionability": readiness.actionability,
            "missing": readiness.missing,
            "attempted_solution": _quote(attempt),
            "evidence": (*answer.evidence, *cited),
        }
    )


def _add_change(
    answer: IntentReading, submission: Submission, passages: Passages, cues: Cues
) -> IntentReading:
    change, blocker = summarise_change(submission, passages, cues), issues.find_blocker(passages)
    cited = _cite(
        {
            Claim.ACTIONABILITY: blocker,
            Claim.PROBLEM: change.problem,
            Claim.ROOT_CAUSE: change.root_cause,
            Claim.APPROACH: change.approach,
            Claim.TESTS: change.tests[1],
            Claim.SCOPE: change.scope[1],
        }
    )
    cases = [Quotation(claim=Claim.EDGE_CASES, quote=each.quote) for each in change.edge_cases]
    return answer.model_copy(
        update={
            "actionability": Actionability.BLOCKED if blocker else Actionability.ACTIONABLE,
            "problem": _quote(change.problem),
            "root_cause": _quote(change.root_cause),
            "approach": _quote(change.approach),
            "edge_cases": tuple(each.quote for each in cases),
            "tests": change.tests[0],
            "scope": change.scope[0],
            "evidence": (*answer.evidence, *cited, *cases),
        }
    )


def _quote(source: Sentence | str | None) -> str:
    return source.quote if isinstance(source, Sentence) else source or ""


def _cite(sources: Mapping[Claim, Sentence | str | None]) -> tuple[Quotation, ...]:
    return tuple(
        Quotation(claim=claim, quote=_quote(each)) for claim, each in sources.items() if _quote(each)
    )
