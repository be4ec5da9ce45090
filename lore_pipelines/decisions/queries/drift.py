"""Finds drift: decisions that nobody ended, although the code has moved away from them."""

from collections.abc import Iterable
from dataclasses import dataclass

from lore_pipelines.decisions import reasons
from lore_pipelines.decisions.graph import Decision
from lore_pipelines.decisions.parsers.paths import Role, classify_path
from lore_pipelines.text.reasons import Reason


@dataclass(frozen=True)
class Drift:
    id: str
    title: str
    kind: str
    """`eroding`, `code_gone` or `code_partly_gone`."""
    reason: Reason
    files: tuple[str, ...]
    """The exceptions, or the files that are gone."""


def find_drift(decisions: Iterable[Decision]) -> tuple[Drift, ...]:
    """Returns the drift, starting with conventions and documents, which people are likeliest to rely on."""
    found = []
    unended = (decision for decision in decisions if decision.is_unended)
    for decision in sorted(unended, key=lambda d: (not d.adherence, not d.documents, -d.confidence, d.id)):
        kept, gone, adherence = decision.affects.files, decision.affects.removed_files, decision.adherence
        if adherence and adherence.erosion:
            found.append(Drift(decision.id, decision.title, "eroding", adherence.erosion, adherence.examples))
        elif decision.review and decision.surviving_share is not None and not decision.anchors:
            found.append(
                Drift(decision.id, decision.title, "code_gone", reasons.LINES_GONE(), (*gone, *kept))
            )
        elif decision.anchors or (decision.is_mined and Role.PRODUCT not in map(classify_path, gone)):
            continue
        elif gone and not kept and decision.kind.tier < 3:
            found.append(Drift(decision.id, decision.title, "code_gone", reasons.ALL_CODE_GONE(), gone))
        elif gone and (decision.documents or decision.review):
            reason = reasons.PATHS_GONE(count=len(gone), total=len(gone) + len(kept))
            found.append(Drift(decision.id, decision.title, "code_partly_gone", reason, gone))
    return tuple(found)
