"""How much an edit means for the line that it touched."""

from collections.abc import Sequence
from dataclasses import dataclass

from lore_pipelines.decisions.tracing.changes import Change

DECISIVE = 1.0
"""The force from which an edit, rather than what came before it, explains a line."""


@dataclass(frozen=True)
class Verdict:
    change: Change
    force: float = 0
    """How far the edit goes towards `DECISIVE`."""


def add_up(verdicts: Sequence[Verdict]) -> Verdict:
    changes = {verdict.change for verdict in verdicts}
    change = next(each for each in (Change.CHANGED, Change.RENAMED, Change.REWORDED) if each in changes)
    return Verdict(change, sum(verdict.force for verdict in verdicts))
