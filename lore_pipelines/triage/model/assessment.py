"""Puts the local reading of a submission together, for a type that is given."""

from collections.abc import Mapping

from lore_pipelines.tracker.records import EntityType
from lore_pipelines.triage.cues import Cues
from lore_pipelines.triage.enums import Actionability, Claim
from lore_pipelines.triage.model import issues
from lore_pipelines.triage.model.merge_requests import read_lesson
from lore_pipelines.triage.model.passages import Passages, Sentence, find_first
from lore_pipelines.triage.model.schema import IntentReading, Quotation, Submission, TypeOdds


def assess(submission: Submission, passages: Passages, cues: Cues, odds: TypeOdds) -> IntentReading:
    item_type = max(odds, key=odds.__getitem__)
    need = issues.find_need(passages, item_type)
    severity, harm = issues.assess_severity(passages, item_type)
    tone, mood = issues.assess_tone(passages)
    reading = IntentReading(
        item_type=item_type,
        confidence=round(min(odds[item_type], 1), 3),
        need=need.quote,
        severity=severity,
        tone=tone,
        evidence=_cite(
            {
                Claim.TYPE: find_first(passages.opening, item_type) or passages.title,
                Claim.NEED: need,
                Claim.SEVERITY: harm,
                Claim.TONE: mood,
            }
        ),
    )
    if submission.entity_type is EntityType.MR:
        return _add_lesson(reading, submission, passages, cues)
    readiness = issues.assess_readiness(submission, passages, item_type)
    attempt = issues.find_attempted_solution(passages, item_type)
    cited = _cite({Claim.ACTIONABILITY: readiness.sentence, Claim.ATTEMPTED_SOLUTION: attempt})
    return reading.model_copy(
        update={
            "actionability": readiness.actionability,
            "missing": readiness.missing,
            "attempted_solution": _quote(attempt),
            "evidence": (*reading.evidence, *cited),
        }
    )


def _add_lesson(
    reading: IntentReading, submission: Submission, passages: Passages, cues: Cues
) -> IntentReading:
    lesson, obstruction = read_lesson(submission, passages, cues), issues.find_obstruction(passages)
    cited = _cite(
        {
            Claim.ACTIONABILITY: obstruction,
            Claim.PROBLEM: lesson.problem,
            Claim.ROOT_CAUSE: lesson.root_cause,
            Claim.APPROACH: lesson.approach,
            Claim.TESTS: lesson.tests[1],
            Claim.SCOPE: lesson.scope[1],
        }
    )
    cases = [Quotation(claim=Claim.EDGE_CASES, quote=each.quote) for each in lesson.edge_cases]
    return reading.model_copy(
        update={
            "actionability": Actionability.BLOCKED if obstruction else Actionability.ACTIONABLE,
            "problem": _quote(lesson.problem),
            "root_cause": _quote(lesson.root_cause),
            "approach": _quote(lesson.approach),
            "edge_cases": tuple(each.quote for each in cases),
            "tests": lesson.tests[0],
            "scope": lesson.scope[0],
            "evidence": (*reading.evidence, *cited, *cases),
        }
    )


def _quote(source: Sentence | str | None) -> str:
    return source.quote if isinstance(source, Sentence) else source or ""


def _cite(sources: Mapping[Claim, Sentence | str | None]) -> tuple[Quotation, ...]:
    return tuple(
        Quotation(claim=claim, quote=_quote(each)) for claim, each in sources.items() if _quote(each)
    )
