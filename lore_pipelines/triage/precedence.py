"""Decides an item's values: a person's correction outranks a label, which outranks the model's answer."""

from collections.abc import Sequence
from dataclasses import replace

from lore_pipelines.tracker.records import TrackerItem
from lore_pipelines.triage.corrections import Correction
from lore_pipelines.triage.enums import Actionability, Basis, Claim, ItemType, Missing, Severity, Standing
from lore_pipelines.triage.history import History
from lore_pipelines.triage.labels import Labelled, LabelMeanings
from lore_pipelines.triage.records import UNKNOWN, Evidence, Intent, TriageItem

_CLAIMS = {
    "item_type": Claim.TYPE,
    "severity": Claim.SEVERITY,
    "tone": Claim.TONE,
    "actionability": Claim.ACTIONABILITY,
}


def apply_precedence(
    row: TriageItem, labels: LabelMeanings, correction: Correction, blocker_id: str | None
) -> TriageItem:
    """Overrides the model's values with an open blocker, then with the labels, then with the correction."""
    is_terse = row.actionability is Actionability.NEEDS_INFO and Missing.ANSWER not in row.missing
    if is_terse and row.standing is Standing.MAINTAINER:
        # A maintainer's short note is a reminder, and there is nobody else to ask.
        row = replace(_override(row, "actionability", Actionability.ACTIONABLE, None), missing=())
    if blocker_id:
        row = _override(row, "actionability", Actionability.BLOCKED, f"blocked by {blocker_id}")
    severity = labels.severity
    stated_type = correction.item_type or (labels.item_type.value if labels.item_type else None)
    if not severity and labels.security and stated_type is ItemType.BUG:
        severity = Labelled(Severity.CRITICAL, labels.security)
    elif not severity and labels.security and not row.upkeep and row.severity in (None, Severity.LOW):
        severity = Labelled(Severity.MEDIUM, labels.security)
    from_labels = {"item_type": labels.item_type, "severity": severity, "actionability": labels.actionability}
    for name, labelled in from_labels.items():
        if labelled:
            row = _override(row, name, labelled.value, f"label: {labelled.label}")
    for name, value in correction.given.items():
        if isinstance(value, bool):
            row = replace(row, upkeep=value, upkeep_evidence=None)
        else:
            row = _override(row, name, value, None)
    if correction.item_type or labels.item_type:
        row = replace(row, type_basis=Basis.PERSON if correction.item_type else Basis.TRACKER, confidence=1.0)
    return replace(row, corrected=tuple(correction.given))


def inherit_from_issue(pull: TriageItem, issue: TriageItem) -> TriageItem:
    """Fills in a merge request's problem, type and severity from the issue that it fixes."""
    quote = f"fixes #{issue.iid}"
    if pull.change and pull.change.problem == UNKNOWN:
        evidence = (*pull.evidence, Evidence(Claim.PROBLEM, quote))
        pull = replace(pull, change=replace(pull.change, problem=issue.title), evidence=evidence)
    # A merge request that fixes a bug is a bug fix, whatever its own words suggest to the model.
    is_work = issue.item_type in (ItemType.BUG, ItemType.FEATURE, ItemType.META)
    if pull.type_basis is not Basis.MODEL or not is_work or not issue.item_type:
        return pull
    is_quoted = pull.severity and any(each.claim is Claim.SEVERITY for each in pull.evidence)
    if issue.severity and not is_quoted and "severity" not in pull.corrected:
        pull = _override(pull, "severity", issue.severity, quote)
    return replace(_override(pull, "item_type", issue.item_type, quote), confidence=issue.confidence)


def inherit_upkeep(pull: TriageItem, issues: Sequence[TriageItem]) -> TriageItem:
    """Makes a merge request upkeep if all the issues that it fixes are."""
    if pull.upkeep or "upkeep" in pull.corrected or not all(each.upkeep for each in issues):
        return pull
    return replace(pull, upkeep=True, upkeep_evidence=f"fixes #{issues[0].iid}")


def _override(row: TriageItem, name: str, value: str, quote: str | None) -> TriageItem:
    """Sets a field, and drops the evidence that supported a different value."""
    claim, agrees = _CLAIMS[name], getattr(row, name) == value
    kept = [each for each in row.evidence if agrees or each.claim is not claim]
    evidence = (*([Evidence(claim, quote)] if quote else []), *kept)
    return replace(row, **{name: value}, evidence=evidence)  # type: ignore[arg-type]


def make_row(item: TrackerItem, intent: Intent | None, history: History, upkeep: str | None) -> TriageItem:
    """Makes an item's row from the model's answer and the evidence of upkeep. Either may be missing."""
    return TriageItem(
        id=item.id,
        project=item.project,
        entity_type=item.entity_type,
        iid=item.iid,
        title=item.title,
        state=item.state,
        url=item.url,
        author=item.author,
        standing=history.assess_standing(item),
        active_at=history.activities[item.id].active_at,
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
        upkeep=upkeep is not None,
        upkeep_evidence=upkeep,
    )
