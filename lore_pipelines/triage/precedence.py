"""One item's values: a person's correction, else a maintainer's label, else the model's reading."""

from dataclasses import replace

from lore_pipelines.tracker.records import TrackerItem
from lore_pipelines.triage.corrections import Correction
from lore_pipelines.triage.enums import Actionability, Basis, Claim, ItemType, Severity, Standing
from lore_pipelines.triage.history import Activity
from lore_pipelines.triage.labels import Labelled, LabelReading
from lore_pipelines.triage.records import UNKNOWN, Evidence, Intent, TriageItem

_CLAIMS = {
    "item_type": Claim.TYPE,
    "severity": Claim.SEVERITY,
    "tone": Claim.TONE,
    "actionability": Claim.ACTIONABILITY,
}


def settle_item(
    item: TrackerItem,
    intent: Intent | None,
    labels: LabelReading,
    correction: Correction,
    activity: Activity,
    standing: Standing,
    blocker_id: str | None,
) -> TriageItem:
    row = _describe(item, intent, activity, standing)
    if blocker_id:
        row = _overrule(row, "actionability", Actionability.BLOCKED, f"blocked by {blocker_id}")
    severity = labels.severity
    stated_type = correction.item_type or (labels.item_type.value if labels.item_type else None)
    if not severity and labels.security and stated_type is ItemType.BUG:
        severity = Labelled(Severity.CRITICAL, labels.security)
    elif not severity and labels.security and row.severity is Severity.LOW:
        severity = Labelled(Severity.MEDIUM, labels.security)
    for name, labelled in [
        ("item_type", labels.item_type),
        ("severity", severity),
        ("actionability", labels.actionability),
    ]:
        if labelled:
            row = _overrule(row, name, labelled.value, f"label: {labelled.label}")
    for name, value in correction.given.items():
        row = _overrule(row, name, value, None)
    if correction.item_type or labels.item_type:
        row = replace(row, type_basis=Basis.PERSON if correction.item_type else Basis.TRACKER, confidence=1.0)
    return replace(row, corrected=tuple(correction.given))


def inherit(pull: TriageItem, issue: TriageItem) -> TriageItem:
    """What a merge request does not say itself may be in the issue that it fixes."""
    if pull.change and pull.change.problem == UNKNOWN:
        cited = Evidence(Claim.PROBLEM, f"fixes #{issue.iid}")
        pull = replace(
            pull, change=replace(pull.change, problem=issue.title), evidence=(*pull.evidence, cited)
        )
    return _inherit_type(pull, issue)


def _inherit_type(pull: TriageItem, issue: TriageItem) -> TriageItem:
    """A merge request is a bug fix if it fixes a bug, whatever its own words suggest."""
    is_work = issue.item_type in (ItemType.BUG, ItemType.FEATURE, ItemType.META)
    if pull.type_basis is not Basis.MODEL or not is_work or not issue.item_type:
        return pull
    quote = f"fixes #{issue.iid}"
    has_own_severity = "severity" in pull.corrected or any(
        each.claim is Claim.SEVERITY for each in pull.evidence
    )
    if issue.severity and not has_own_severity:
        pull = _overrule(pull, "severity", issue.severity, quote)
    return replace(_overrule(pull, "item_type", issue.item_type, quote), confidence=issue.confidence)


def _overrule(row: TriageItem, name: str, value: str, quote: str | None) -> TriageItem:
    """The words that spoke for another value go."""
    claim, agrees = _CLAIMS[name], getattr(row, name) == value
    kept = [each for each in row.evidence if agrees or each.claim is not claim]
    evidence = (*([Evidence(claim, quote)] if quote else []), *kept)
    return replace(row, **{name: value}, evidence=evidence)  # type: ignore[arg-type]


def _describe(item: TrackerItem, intent: Intent | None, activity: Activity, standing: Standing) -> TriageItem:
    return TriageItem(
        id=item.id,
        project=item.project,
        entity_type=item.entity_type,
        iid=item.iid,
        title=item.title,
        state=item.state,
        url=item.url,
        author=item.author,
        standing=standing,
        active_at=activity.active_at,
        item_type=intent.item_type if intent else None,
        type_basis=intent.type_basis if intent else None,
        confidence=intent.confidence if intent else None,
        severity=intent.severity if intent else None,
        tone=intent.tone if intent else None,
        actionability=intent.actionability if intent else None,
        corrected=(),
        need=intent.need if intent else None,
        attempted_solution=intent.attempted_solution if intent else None,
        missing=intent.missing if intent else (),
        change=intent.change if intent else None,
        evidence=intent.evidence if intent else (),
        model_id=intent.model_id if intent else None,
    )
