"""Weighs a model's reading of a message against what the change did.

The facts are kept out of the model's input, so they apply to every backend and make no stored answer stale.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence

from lore_pipelines.decisions.git.history import Commit
from lore_pipelines.decisions.model.schema import MinedDecision
from lore_pipelines.decisions.parsers.messages import to_keywords
from lore_pipelines.decisions.parsers.paths import Role, changes_dependencies, classify_path
from lore_pipelines.decisions.parsers.rationale import names_swap, takes_sides

LOCAL_THRESHOLD = 0.8
"""The weighed probability that the local model needs. benchmarks/commit_reasons.py scores other values."""
_LANDMARK = 0.98
"""What it needs for a change that neither gives a reason nor takes a side, such as a large new feature."""
HOSTED_THRESHOLD = 0.5
"""A hosted model has already ruled out what it took for routine work."""

_NEW_DEPENDENCY = 0.8
"""One library took the place of another. That is a decision, however much the message reads like a repair."""
_WIDE_CHANGE_FILES = 4
# Changes of the log odds, rounded from a logistic regression on the labelled changes.
_ONLY_SUPPORT = -1.0
_WITH_MANIFEST = 1.3
_WIDE = 1.2
_WITH_MANUAL = 0.9
_REPAIR = re.compile(
    r"(?i)\b(?:fix(?:e[sd]|ing)?|repair|correct)\b(?!:? (?:issue )?(?:#|gh-|http))|修复|重构"
    r"|(?:^|: )(?:refactor|simplify|clarify|tidy|encapsulate|extract|(?:abstract|factor) out)\b|\bhelpers?\b"
)
"""Marks the title of a repair or a tidying."""


def is_worth_knowing(
    decision: MinedDecision, title: str, commits: Sequence[Commit], threshold: float = LOCAL_THRESHOLD
) -> bool:
    """Tells whether the local model's answer is sure enough, and tells a reader what was decided."""
    probability = weigh_change(decision.confidence, title, commits)
    is_sided = takes_sides(title) or bool(decision.alternatives)
    if _swaps_dependency(title, commits):
        return probability >= threshold
    if _REPAIR.search(title) and not is_sided:
        return False
    # Without a reason there is only the title, and one such as "Transport API" names just a topic.
    is_landmark = probability >= _LANDMARK and len(to_keywords(title)) > 2
    return probability >= threshold and bool(decision.reasons or is_sided or is_landmark)


def _swaps_dependency(title: str, commits: Sequence[Commit]) -> bool:
    return names_swap(title) and any(map(changes_dependencies, commits))


def weigh_change(probability: float, title: str, commits: Sequence[Commit]) -> float:
    """Returns the probability that a change is a decision, given the one that its message alone has."""
    if _swaps_dependency(title, commits):
        probability = max(probability, _NEW_DEPENDENCY)
    roles = Counter(map(classify_path, {change.path for commit in commits for change in commit.changes}))
    if roles[Role.PRODUCT]:
        shift = (
            _WITH_MANIFEST * bool(roles[Role.MANIFEST])
            + _WIDE * (roles[Role.PRODUCT] >= _WIDE_CHANGE_FILES)
            + _WITH_MANUAL * bool(roles[Role.MANUAL])
        )
    else:
        # An empty commit is made only for its message, so nothing speaks against it.
        shift = _ONLY_SUPPORT if roles and not roles[Role.MANIFEST] else 0
    odds = probability * math.exp(shift)
    return round(odds / (odds + 1 - probability), 3)
