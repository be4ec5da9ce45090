"""Keeps only those severities of the `local` backend that are better than a guess.

Against a project's own priorities, the shipped cues beat the commonest answer only when a title calls the
fault slight. `benchmarks/triage.py severity` measures that.
"""

from lore_pipelines.triage.cues import Cues
from lore_pipelines.triage.enums import Claim, Severity
from lore_pipelines.triage.model.passages import Sentence
from lore_pipelines.triage.model.schema import IntentReading, Quotation

_SEVERITY_CUES = frozenset({"security", "critical", "high", "workaround", "low"})


def vouch_for_severity(
    reading: IntentReading, title: str, user_cues: Cues
) -> tuple[Severity | None, tuple[Quotation, ...]]:
    """Returns a local answer's severity, or None for unknown, and the evidence that is left.

    Words about lost data or a vulnerability stay as evidence, so that a person can judge them.
    """
    quote = next((each.quote for each in reading.evidence if each.claim is Claim.SEVERITY), None)
    is_slight = reading.severity is Severity.LOW and quote == Sentence(title, frozenset()).quote
    if quote and (is_slight or user_cues.find(quote) & _SEVERITY_CUES):
        return reading.severity, reading.evidence
    is_grave = reading.severity is Severity.CRITICAL
    return None, tuple(each for each in reading.evidence if is_grave or each.claim is not Claim.SEVERITY)
