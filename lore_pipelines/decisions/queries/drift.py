"""Decisions that are still in force while the code has moved on."""

from collections.abc import Iterable
from dataclasses import dataclass

from lore_pipelines.decisions.graph import Decision


@dataclass(frozen=True)
class Drift:
    id: str
    title: str
    kind: str
    """`eroding`, `code_gone` or `code_partly_gone`."""
    reason: str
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
            found.append(Drift(decision.id, decision.title, "code_gone", "all of its code is gone", gone))
        elif gone and (decision.documents or decision.review):
            reason = (
                f"{len(gone)} of its {len(gone) + len(kept)} paths {'is' if len(gone) == 1 else 'are'} gone"
            )
            found.append(Drift(decision.id, decision.title, "code_partly_gone", reason, gone))
    return tuple(found)
