"""Weighs how much a newcomer needs a decision: by its discussion, its reach and its surviving code."""

from math import log2

import pyarrow as pa

from lore_pipelines.decisions.graph import Decision, DecisionType
from lore_pipelines.decisions.parsers.paths import Role, classify_path
from lore_pipelines.decisions.records import ITEMS, Attention

_FEWEST_NOTES = 6


def measure_attention(items: pa.Table) -> list[Attention]:
    """Returns how much each change or thread was discussed, from the rows of `decision_items`.

    The level rises by one when the notes double, so that one more comment seldom changes the graph.
    """
    rows = ITEMS.to_tuples(items, ["ref", "notes", "issues", "commits"])
    notes = {ref: count for ref, count, _, _ in rows}
    levels = dict[str, int]()
    for ref, count, issues, commits in rows:
        if level := ((count + sum(notes.get(issue, 0) for issue in issues)) // _FEWEST_NOTES).bit_length():
            levels |= dict.fromkeys([f"discussion:{ref}", *(f"commit:{sha}" for sha in commits)], level)
    return [Attention(*each) for each in sorted(levels.items())]


def weigh(decision: Decision, attention: int) -> float:
    """Returns 0 for a decision that is not in force or that nobody stated, and up to about 20 otherwise."""
    if not decision.is_in_force or decision.kind.tier > 2:
        return 0.0
    files = {*decision.affects.files, *(span.path for span in decision.anchors)}
    product = [path for path in files if classify_path(path) in (Role.PRODUCT, Role.MANIFEST)]
    lines = sum(span.last_line - span.first_line + 1 for span in decision.anchors)
    points = (
        1.0 * min(attention, 5)
        + 0.8 * min(log2(1 + len(product)), 3)
        + 1.0 * min(len(decision.affects.decisions), 2)
        + 0.4 * min(log2(1 + lines), 6)
        + 2.5 * bool(decision.context)
        + 1.0 * bool(decision.alternatives or decision.trade_offs)
        + 0.7 * (decision.type in (DecisionType.ARCHITECTURAL, DecisionType.CONSTRAINT))
        + 9.0 * bool(decision.documents or decision.review)
        + 3.0 * (not decision.is_mined)
    )
    is_aside = files and not product and decision.is_mined
    survival = 1 if decision.surviving_share is None else 0.6 + 0.4 * decision.surviving_share
    return round(points * survival * (0.5 if is_aside else 1), 1)
