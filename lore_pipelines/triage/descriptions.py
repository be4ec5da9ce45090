"""Describes triage results in English, for both the terminal and the Markdown reports."""

from collections import defaultdict
from collections.abc import Iterator

from lore_pipelines.triage import reasons
from lore_pipelines.triage.enums import Actionability, Basis, Claim, PatternKind
from lore_pipelines.triage.next_step import name_missing
from lore_pipelines.triage.queries import ItemTriage, Nearby, Related
from lore_pipelines.triage.records import TriageItem

PATTERN_NAMES = {
    PatternKind.SAME_BUG: "Same bug, many reports",
    PatternKind.COMPETING_PRS: "Competing pull requests",
    PatternKind.FEATURE_CREEP: "Feature creep",
    PatternKind.XY_PROBLEM: "XY problem",
}
RELATION_NAMES = {
    "fixes": "Fixes",
    "fixed_by": "Addressed by",
    "duplicate_of": "Duplicate of",
    "duplicated_by": "Duplicated by",
    "duplicate_with": "Has the same original as",
    "competes_with": "Competes with",
    "blocks": "Blocks",
    "blocked_by": "Blocked by",
    "shares_root_cause": "Shares a root cause with",
    "mentions": "Mentions",
    "mentioned_by": "Mentioned by",
}
GRAVE_HEADING = "Severity unknown, but they speak of serious harm"
_SIMILAR = 0.3


def humanize(value: str) -> str:
    return value.replace("_", " ")


def name_kind(row: TriageItem) -> str | None:
    """Returns what an item is listed and counted as. Upkeep is neither a bug nor a feature."""
    return "upkeep" if row.upkeep else row.item_type


def explain_rank(row: TriageItem) -> str:
    against = "; ".join(each.text for each in row.reasons if each.points < 0)
    raising = [each.text for each in row.reasons if each.points > 0]
    # The points that an item starts with explain its place only if it has no others.
    telling = [text for text in raising if text not in (reasons.UNRATED(), reasons.UPKEEP())]
    in_favour = "; ".join(telling or raising)
    return f"{in_favour}; but {against}" if against else in_favour


def quote_harm(row: TriageItem) -> str:
    return next((each.quote for each in row.evidence if each.claim is Claim.SEVERITY), "")


def explain_relation(related: Related) -> str:
    return f"{related.fit} fit: {related.detail}" if related.fit else related.detail


def list_related(triage: ItemTriage) -> list[Related]:
    """Returns every duplicate, and then the other relationships."""
    return list(dict.fromkeys((*triage.duplicates, *triage.relationships)))


def list_similar(triage: ItemTriage) -> list[Nearby]:
    """Returns the candidates that a person should look at, though Lore does not call them duplicates."""
    similar = [each for each in triage.candidates if each.likeness >= _SIMILAR and not each.is_duplicate]
    return sorted(similar, key=lambda each: -each.likeness)


def list_findings(row: TriageItem) -> Iterator[tuple[str, str, str]]:
    """Yields each finding's name, its value, and any evidence that says more than the value does."""
    quotes = defaultdict(list)
    for each in row.evidence:
        quotes[each.claim].append(each.quote)
    is_predicted = row.type_basis in (Basis.MODEL, Basis.PROJECT)
    findings: list[tuple[Claim, str | None]] = [
        (Claim.TYPE, f"{row.item_type} ({row.confidence:.0%} sure)" if is_predicted else row.item_type),
        (Claim.NEED, row.need),
        *([(Claim.ATTEMPTED_SOLUTION, row.attempted_solution)] if row.attempted_solution else []),
        (Claim.SEVERITY, row.severity),
        (Claim.TONE, row.tone),
        (Claim.ACTIONABILITY, row.actionability and humanize(row.actionability)),
    ]
    if row.change:
        fields = vars(row.change) | {"edge_cases": " ".join(row.change.edge_cases)}
        findings += [(Claim(name), value) for name, value in fields.items()]
    for claim, value in findings:
        field = "item_type" if claim is Claim.TYPE else claim
        shown = ["set by a person"] if field in row.corrected else []
        shown += [quote for quote in quotes[claim] if quote not in (value or "")]
        yield humanize(claim).capitalize(), value or "unknown", " / ".join(shown)
    by_person = "set by a person" if "upkeep" in row.corrected else ""
    yield "Upkeep", "yes" if row.upkeep else "no", row.upkeep_evidence or by_person
    # Work on an actionable item can start without these details, so they are not called missing.
    if row.missing and row.actionability is not Actionability.ACTIONABLE:
        yield "Missing", name_missing(row.missing), ""
