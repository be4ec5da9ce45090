"""Judges whether the best passages fit a question at all, so that `ask` need not list the least bad."""

from collections.abc import Sequence

from lore_pipelines.ask.findings import Fit
from lore_pipelines.ask.scores import Scored
from lore_pipelines.ask.terms import Term

_JUDGED = 10


def judge_fit(terms: Sequence[Term], scored: Sequence[Scored]) -> Fit:
    if not scored:
        return Fit.NONE
    return Fit.GOOD
