"""Decisions that are still in force while the code has moved on."""

from collections.abc import Iterable
from dataclasses import dataclass

from lore_pipelines.decisions import reasons
from lore_pipelines.decisions.graph import Decision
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
    """Conventions and documents first, since those are what people still go by."""
    found = []
    for decision in sorted(decisions, key=lambda d: (not d.adherence, not d.documents, -d.confidence, d.id)):
        kept, gone = decision.affects.files, decision.affects.removed_files
        if not decision.is_in_force:
            continue
        if decision.adherence and decision.adherence.erosion:
            found.append(
                Drift(
                    decision.id,
                    decision.title,
                    "eroding",
                    decision.adherence.erosion,
                    decision.adherence.examples,
                )
            )
        elif gone and not kept and decision.kind.tier < 3:
            found.append(Drift(decision.id, decision.title, "code_gone", reasons.ALL_CODE_GONE(), gone))
        elif gone and (decision.documents or decision.review):
            reason = reasons.PATHS_GONE(count=len(gone), total=len(gone) + len(kept))
            found.append(Drift(decision.id, decision.title, "code_partly_gone", reason, gone))
    return tuple(found)
