"""Finds the Matter that a topic continues when no thread leads to one."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta

from lore_pipelines.matters import reasons
from lore_pipelines.matters.enums import to_term
from lore_pipelines.matters.routing.facts import Mail
from lore_pipelines.matters.routing.strands import OPENERS, Strand, Wording
from lore_pipelines.text.reasons import Reason

RECENT = timedelta(days=45)
_STILL_OPEN = timedelta(days=180)
_PRELUDE = timedelta(days=7)
FRESH = timedelta(days=14)
_ALIKE, _SAME, _MARGIN = 0.2, 0.6, 0.15


@dataclass(frozen=True)
class Match:
    strand: Strand
    likeness: float

    @property
    def rationale(self) -> Reason:
        explain = reasons.SAME_TOPIC if self.likeness >= _ALIKE else reasons.CONTINUES
        strand = self.strand
        return explain(project=strand.project_code, matter=strand.name, type=to_term(strand.matter_type))


def find_matches(mail: Mail, matter_type: str, wording: Wording, strands: Iterable[Strand]) -> list[Match]:
    """One match, none, or the confirmed Matters between which only a person can choose."""
    matches = [Match(strand, wording.compare(strand.wording)) for strand in strands]
    matches = [match for match in matches if _may_continue(match, mail, matter_type)]

    def score(match: Match) -> float:
        return max(match.likeness, 0) + 2 * _MARGIN * (match.strand.matter_type == matter_type)

    matches.sort(key=lambda match: (-score(match), match.strand.measure_gap(mail.sent_at)))
    close = [match for match in matches if score(matches[0]) - score(match) < _MARGIN]
    return [match for match in close if match.strand.matter] or close[:1]


def _may_continue(match: Match, mail: Mail, matter_type: str) -> bool:
    strand, gap = match.strand, match.strand.measure_gap(mail.sent_at)
    if strand.span and mail.sent_at < strand.span[0] - _PRELUDE:
        return False
    if strand.matter_type == matter_type and matter_type in OPENERS:
        # Customers start these, so a colleague is writing about the one that is open.
        if mail.is_internal:
            return gap <= RECENT
        is_reminder = not strand.span or (matter_type == "rfq" and gap <= FRESH)
        return gap <= RECENT and match.likeness >= (0 if is_reminder else _ALIKE)
    if gap > (_STILL_OPEN if strand.matter else RECENT):
        return False
    if strand.matter_type == matter_type:
        return match.likeness >= (0 if gap <= RECENT else _ALIKE)
    if matter_type == "quotation_feedback" and strand.matter_type == "rfq":
        return match.likeness >= 0
    if gap > RECENT or not strand.covers(matter_type):
        return False
    return match.likeness >= (_ALIKE if strand.is_kin(matter_type) else _SAME)
