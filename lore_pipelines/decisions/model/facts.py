"""Weighs a model's reading of a message against what the change did.

The facts are kept out of the model's input, so they apply to every backend and make no stored answer stale.
"""

import math
from collections import Counter
from collections.abc import Sequence

from lore_pipelines.decisions.git.history import Commit
from lore_pipelines.decisions.parsers.paths import Role, changes_dependencies, classify_path
from lore_pipelines.decisions.parsers.rationale import names_swap

LOCAL_THRESHOLD = 0.8
"""The weighed probability that the local model needs. benchmarks/commit_reasons.py scores other values."""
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


def weigh_change(probability: float, title: str, commits: Sequence[Commit]) -> float:
    """Returns the probability that a change is a decision, given the one that its message alone has."""
    if names_swap(title) and any(map(changes_dependencies, commits)):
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
